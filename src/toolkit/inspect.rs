//! More questions for a graph than the API has.

use crate::graph::fallible::OrPanic;
use crate::graph::{
    CensusRow, Edge, EdgeTag, Graph, Leaks, Names, Node, Outline, Path, Properties, Suspect, Type,
};

/// More methods of a [`Graph`].
pub trait GraphParts {
    /// How its source means its numbers and edges.
    fn properties(&self) -> Properties;

    /// The texts that its types and tags refer to.
    fn names(&self) -> &Names;

    /// Its types, in the order of their ids.
    fn types(&self) -> &[Type];

    /// By a node's id, a number that it shares with those of its type in the same field of like owners.
    fn places(&self) -> Vec<u32>;

    /// From now on, retained sizes include external bytes.
    fn retain_external_bytes(&mut self);

    /// Whether only a sample of its blocks have their allocation stacks.
    fn has_sampled_stacks(&self) -> bool;

    /// The node that retains the most, of those that come from this line.
    fn heaviest_from(&self, file: &str, line: u32) -> Option<Node<'_>>;

    /// Makes bookkeeping of the edges for which `is_bookkeeping` holds. It is given each
    /// edge but those to the roots, in order and with its source.
    fn mark_bookkeeping(&mut self, is_bookkeeping: impl FnMut(Node<'_>, Edge<'_>) -> bool);
}

impl GraphParts for Graph {
    fn properties(&self) -> Properties {
        self.own_properties()
    }

    fn names(&self) -> &Names {
        self.all_names()
    }

    fn types(&self) -> &[Type] {
        self.all_types()
    }

    fn places(&self) -> Vec<u32> {
        Outline::new(false).and_then(|mut outline| outline.tally(self)).or_panic().1
    }

    fn retain_external_bytes(&mut self) {
        self.add_external_bytes_to_retained();
    }

    fn has_sampled_stacks(&self) -> bool {
        let Properties { is_of_whole_process, stacks_are_sampled, .. } = self.own_properties();
        is_of_whole_process || stacks_are_sampled || self.unreached().is_some_and(|rest| rest.is_estimate)
    }

    fn heaviest_from(&self, file: &str, line: u32) -> Option<Node<'_>> {
        self.heaviest_of_line(file, line)
    }

    fn mark_bookkeeping(&mut self, is_bookkeeping: impl FnMut(Node<'_>, Edge<'_>) -> bool) {
        self.demote_edges(is_bookkeeping);
    }
}

/// More methods of a [`Node`].
pub trait NodeParts<'g>: Sized {
    /// Its type's place among [all types](GraphParts::types).
    fn type_id(self) -> u32;

    /// Where it is kept, in the program's own names, going by a path to it: `Shop.orders[].note`.
    /// With `is_one_of_many`, it ends in an element: `Shop.orders[]`.
    fn place(self, path: &Path<'g>, is_one_of_many: bool) -> String;

    /// Itself, and all that the roots reach only through it.
    fn retained_nodes(self) -> Vec<Self>;
}

impl<'g> NodeParts<'g> for Node<'g> {
    fn type_id(self) -> u32 {
        self.shape().type_id
    }

    fn place(self, path: &Path<'g>, is_one_of_many: bool) -> String {
        self.own_place(path, is_one_of_many)
    }

    fn retained_nodes(self) -> Vec<Self> {
        self.all_retained()
    }
}

/// What has a type: a [`Node`] or a [`CensusRow`].
pub trait TypeParts<'g> {
    /// All that is known of the type.
    fn own_type(&self) -> &'g Type;
}

impl<'g> TypeParts<'g> for Node<'g> {
    fn own_type(&self) -> &'g Type {
        self.type_record()
    }
}

impl<'g> TypeParts<'g> for CensusRow<'g> {
    fn own_type(&self) -> &'g Type {
        self.type_record()
    }
}

/// More methods of an [`Edge`].
pub trait EdgeParts<'g> {
    /// The path to its source, and then itself.
    fn path(self) -> Path<'g>;

    /// Its place among all edges, which are in the order of their sources.
    fn index(self) -> u32;

    /// What it was built with.
    fn tag(self) -> EdgeTag;
}

impl<'g> EdgeParts<'g> for Edge<'g> {
    fn path(self) -> Path<'g> {
        self.own_path()
    }

    #[inline]
    fn index(self) -> u32 {
        self.place()
    }

    #[inline]
    fn tag(self) -> EdgeTag {
        self.own_tag()
    }
}

/// More methods of a [`Suspect`].
pub trait SuspectParts<'g> {
    /// One of the outermost things that grew, and whether there are more and more of those.
    fn head(&self) -> (Node<'g>, bool);
}

impl<'g> SuspectParts<'g> for Suspect<'g> {
    fn head(&self) -> (Node<'g>, bool) {
        self.own_head()
    }
}

/// More methods of [`Leaks`].
pub trait LeaksParts {
    /// As [`Leaks::suspects`], and more graphs can be added afterwards. `None` if none has been added.
    fn suspects_so_far<'g>(&mut self, last: &'g Graph) -> Option<Vec<Suspect<'g>>>;
}

impl LeaksParts for Leaks {
    fn suspects_so_far<'g>(&mut self, last: &'g Graph) -> Option<Vec<Suspect<'g>>> {
        (!self.is_empty()).then(|| self.try_suspects(last).or_panic())
    }
}
