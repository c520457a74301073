//! Where the pointers of a type lie, and what each says of its target.
//!
//! A type's fields give its [`Plan`]. Then a rule corrects that, if the type is a container
//! or a smart pointer that we know. The rules are data, in `rust.rs` and `cpp.rs`.

mod cpp;
mod fields;
mod names;
mod parts;
mod paths;
mod plan;
mod routes;
mod rule;
mod rust;
mod unsized_types;

use std::sync::Arc;

use hashbrown::HashMap;
pub(super) use names::{is_library, plain_name, variable_name};
pub(super) use plan::{Action, Buffer, Extent, Hold, Name, Number, Plan, Pointer, Refinement, Step, Steps};
pub(super) use routes::{Route, Routes};
pub(super) use rule::{Facts, Liveness};

use super::debug::{DebugInformation, TypeId};

/// Types that lie deeper within each other are scanned instead.
const DEEPEST: usize = 200;

/// All that has been learned from the program's files. It is kept from one snapshot to the next.
#[derive(Default)]
pub(super) struct Layouts {
    pub(super) debug: DebugInformation,
    pub(super) routes: Routes,
    /// By the index of the type.
    plans: Vec<Option<Arc<Plan>>>,
    /// An unsized type and what lies behind its `dyn`, to the type that they make.
    with_tail: HashMap<(TypeId, TypeId), TypeId>,
    nodes: HashMap<TypeId, parts::Node>,
    links_of_tasks: HashMap<TypeId, Option<u64>>,
    depth: usize,
}

impl Layouts {
    pub(super) fn plan(&mut self, id: TypeId) -> Arc<Plan> {
        if let Some(Some(known)) = self.plans.get(id.index()) {
            return known.clone();
        }
        let found = self.debug.get(id);
        let mut plan = Plan::of_plain(&found);
        if self.depth == DEEPEST {
            plan.steps = [Step::new(0, Action::Words(found.bytes))].into();
            return Arc::new(plan);
        }
        self.depth += 1;
        match self.nodes.get(&id) {
            Some(&node) => self.plan_of_node(id, node, &mut plan),
            None => self.add_fields(id, &found, &mut plan),
        }
        self.depth -= 1;

        self.plans.resize(self.plans.len().max(id.index() + 1), None);
        self.plans[id.index()].insert(Arc::new(plan)).clone()
    }
}
