//! The steps that find the pointers in one value.

use std::sync::Arc;

use super::{Liveness, Route};
use crate::native::debug::{Form, Type, TypeId};

/// How firmly a pointer holds its target, the firmest first. A block belongs to those that hold it most firmly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::native) enum Hold {
    /// A `Box`, an `Arc`, a `unique_ptr`, a container.
    Owner,
    /// An owner in a variable of a function, from which it may have been moved.
    Variable,
    /// A pointer of C or C++.
    Pointer,
    /// Such a pointer that is itself a variable of a function.
    Cursor,
    /// A raw pointer of Rust, or any pointer in a union or in memory that may be uninitialised.
    Doubtful,
    Borrow,
    /// A word that no type explains, with the address of a block.
    Word,
    /// Likewise, with an address within one.
    InteriorWord,
    /// A word on a stack or in a register, which may be left over.
    StackWord,
    /// A word in what should be a number, or in mapped memory. It counts only for a block that nothing else reaches.
    Hidden,
    /// It keeps nothing alive.
    Weak,
}

impl Hold {
    pub(in crate::native) const COUNT: usize = Self::Weak as usize + 1;
    pub(in crate::native) const ALL: [Self; Self::COUNT] = {
        use Hold::*;
        [Owner, Variable, Pointer, Cursor, Doubtful, Borrow, Word, InteriorWord, StackWord, Hidden, Weak]
    };

    pub(in crate::native) fn is_guess(self) -> bool {
        matches!(self, Self::Doubtful | Self::Word | Self::InteriorWord | Self::StackWord | Self::Hidden)
    }
}

pub(in crate::native) type Steps = Arc<[Step]>;

#[derive(Debug)]
pub(in crate::native) struct Plan {
    pub(in crate::native) steps: Steps,
    pub(in crate::native) bytes: u64,
    /// Whether it goes on to the end of its block.
    pub(in crate::native) is_flexible: bool,
    /// Whether nothing is known of what it holds.
    pub(in crate::native) is_unknown: bool,
    pub(in crate::native) is_rust: bool,
    pub(in crate::native) is_float: bool,
    pub(in crate::native) refinement: Refinement,
}

/// How a pointer to one type is found to lead to a larger one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::native) enum Refinement {
    None,
    /// A C++ class with virtual functions.
    ByVtable,
    /// It is this other type if its block has that size.
    BySize(TypeId),
    /// The header of a tokio task, with a table of functions at this offset.
    ByTaskFunctions(u64),
}

#[derive(Clone, Debug)]
pub(in crate::native) struct Step {
    /// The action's own offsets count from here.
    pub(in crate::native) offset: u64,
    pub(in crate::native) route: Route,
    /// No pointer that it finds holds more firmly.
    pub(in crate::native) limit: Hold,
    pub(in crate::native) action: Action,
}

#[derive(Clone, Debug)]
pub(in crate::native) enum Action {
    Pointer(Pointer),
    Buffer(Buffer),
    /// So many bytes that may hold pointers.
    Words(u64),
    /// With no count, the elements go on to the end of the block.
    Repeat {
        steps: Steps,
        each: u64,
        count: Option<u64>,
    },
    /// Elements that lie here, of which only some are live.
    Inline {
        at: u64,
        steps: Steps,
        each: u64,
        capacity: u64,
        live: Liveness,
    },
    /// The case with no value takes all others.
    Choice {
        tag: Number,
        cases: Arc<[(Option<u64>, Steps)]>,
    },
    VirtualBase {
        slot: u64,
        steps: Steps,
    },
    /// hashbrown's table, whose entries lie before its control bytes.
    Table {
        control: u64,
        mask: Number,
        entry: TypeId,
        name: TypeId,
    },
    /// `std::deque`: a list of chunks, and an element and its chunk's slot for each end.
    Chunks {
        list: u64,
        ends: [[u64; 2]; 2],
        element: TypeId,
        name: TypeId,
    },
    /// The head of a list of tokio tasks.
    Tasks {
        head: u64,
        header: TypeId,
    },
    /// `std::function`, whose manager tells what it holds.
    Callable {
        storage: u64,
        manager: u64,
    },
    Lock {
        state: Number,
        is_held: fn(u64) -> bool,
    },
    /// The value is a future of this type, and has not finished.
    Awaits(TypeId),
}

/// An unsigned number of at most 8 bytes.
#[derive(Clone, Copy, Debug)]
pub(in crate::native) struct Number {
    pub(in crate::native) offset: u64,
    pub(in crate::native) bytes: u64,
}

#[derive(Clone, Debug)]
pub(in crate::native) struct Pointer {
    pub(in crate::native) at: u64,
    pub(in crate::native) hold: Hold,
    pub(in crate::native) target: TypeId,
    pub(in crate::native) extent: Extent,
    pub(in crate::native) name: Name,
    pub(in crate::native) is_shared: bool,
    /// A number of the container's that its nodes need. Links pass it on.
    pub(in crate::native) context: Option<Number>,
    /// For a weak pointer, where its target counts its owners. With none left, it is what keeps the block.
    pub(in crate::native) owners_at: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::native) enum Extent {
    /// One value, or in C perhaps an array.
    Thin,
    /// The node of a container, which fills a block of its own. Any other target ends the container.
    Node,
    /// A slice, with its length at this offset.
    Length(u64),
    /// A trait object, with its vtable at this offset.
    Vtable(u64),
}

/// What a target is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::native) enum Name {
    OfTarget,
    Of(TypeId),
    /// As the block that points at it. The nodes of one container have one name.
    OfSource,
}

#[derive(Clone, Debug)]
pub(in crate::native) struct Buffer {
    pub(in crate::native) at: u64,
    pub(in crate::native) element: TypeId,
    pub(in crate::native) name: TypeId,
    pub(in crate::native) live: Liveness,
}

impl Plan {
    pub(super) fn of_plain(found: &Type) -> Self {
        Self {
            steps: [].into(),
            bytes: found.bytes,
            is_flexible: false,
            is_unknown: matches!(found.form, Form::Unknown),
            is_rust: found.rust_version.is_some(),
            is_float: matches!(found.form, Form::Float),
            refinement: Refinement::None,
        }
    }
}

impl Pointer {
    pub(in crate::native) fn new(at: u64, hold: Hold, target: TypeId) -> Self {
        Self {
            at,
            hold,
            target,
            extent: Extent::Thin,
            name: Name::OfTarget,
            is_shared: false,
            context: None,
            owners_at: None,
        }
    }
}

impl Step {
    pub(super) fn new(offset: u64, action: Action) -> Self {
        Self { offset, route: Route::EMPTY, limit: Hold::Owner, action }
    }

    /// Changes it, and the steps of its cases and elements.
    pub(super) fn change_all(&mut self, change: &impl Fn(&mut Action)) {
        let changed = |steps: &Steps| -> Steps {
            let mut steps = steps.to_vec();
            steps.iter_mut().for_each(|step| step.change_all(change));
            steps.into()
        };
        match &mut self.action {
            Action::Choice { cases, .. } => {
                *cases = cases.iter().map(|(value, steps)| (*value, changed(steps))).collect()
            }
            Action::Repeat { steps, .. } | Action::Inline { steps, .. } => *steps = changed(steps),
            action => change(action),
        }
    }
}
