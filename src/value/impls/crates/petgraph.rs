use petgraph::EdgeType;
use petgraph::graph::{Edge, EdgeIndex, Graph, IndexType, Node, NodeIndex};
use petgraph::stable_graph::StableGraph;

use crate::value::impls::collections::{hidden_array, sequence};
use crate::value::impls::plain::owns_nothing;
use crate::value::{Visit, Walk};

owns_nothing!([Ix: IndexType] NodeIndex<Ix>, [Ix: IndexType] EdgeIndex<Ix>, [] petgraph::Direction);

/// Each keeps a vector of nodes and one of edges, with these weights.
macro_rules! graphs {
    ($($graph:ident: $node:ty, $edge:ty;)*) => {$(
        impl<N: Walk, E: Walk, Ty: EdgeType, Ix: IndexType> Walk for $graph<N, E, Ty, Ix> {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                visit.field_with("nodes", |visit| {
                    let block = hidden_array::<_, Node<$node, Ix>>(self, self.node_count(), self.capacity().0, visit);
                    sequence(block, self.node_weights(), visit);
                });
                visit.field_with("edges", |visit| {
                    let block = hidden_array::<_, Edge<$edge, Ix>>(self, self.edge_count(), self.capacity().1, visit);
                    sequence(block, self.edge_weights(), visit);
                });
            }
        }
    )*};
}

graphs! {
    Graph: N, E;
    StableGraph: Option<N>, Option<E>;
}
