//! A shortest path to every node at once. `Node::path` finds the same ones, but takes as
//! long as the path is, which for thousands of nodes on a long list is too long.

use heapwalk::{Edge, Graph, Node};

/// Of a longer path, the page has so many steps from the root, and the last few.
pub(super) const FIRST_STEPS: u32 = 32;

/// Id 0 stands for the roots.
#[derive(Clone, Copy, Default)]
struct Route {
    /// How many edges it has, and 0 if there is none.
    length: u32,
    before: u32,
    /// The node where its first steps end.
    start: u32,
}

pub(super) struct Routes<'g> {
    graph: &'g Graph,
    all: Vec<Route>,
}

/// Any other edge explains only what no firm one reaches.
#[inline]
pub(super) fn is_firm(edge: Edge<'_>) -> bool {
    !edge.is_weak() && !edge.is_bookkeeping()
}

impl<'g> Routes<'g> {
    pub(super) fn of(graph: &'g Graph) -> Self {
        let mut routes = Self { graph, all: vec![Route::default(); graph.nodes().len() + 1] };
        let mut queue = Vec::with_capacity(routes.all.len());
        routes.spread(&mut queue, is_firm);
        routes.spread(&mut queue, |_| true);
        routes
    }

    /// Searches breadth first from the roots and all of `queue`, and adds what it reaches.
    fn spread(&mut self, queue: &mut Vec<u32>, is_usable: impl Fn(Edge<'g>) -> bool) {
        let graph = self.graph;
        graph.roots().filter(|&edge| is_usable(edge)).for_each(|edge| self.reach(0, edge, queue));
        let mut next = 0;
        while let Some(&source) = queue.get(next).filter(|_| queue.len() < graph.nodes().len()) {
            next += 1;
            for edge in graph.node(source.into()).into_iter().flat_map(Node::edges) {
                if is_usable(edge) {
                    self.reach(source, edge, queue);
                }
            }
        }
    }

    #[inline]
    fn reach(&mut self, before: u32, edge: Edge<'g>, queue: &mut Vec<u32>) {
        let target = edge.target().id() as u32;
        if self.all[target as usize].length == 0 {
            let Route { length, start, .. } = self.all[before as usize];
            let start = if length < FIRST_STEPS { target } else { start };
            self.all[target as usize] = Route { length: length + 1, before, start };
            queue.push(target);
        }
    }

    /// How many edges lead to it from the roots, and 0 if none do.
    pub(super) fn length(&self, node: Node<'g>) -> u32 {
        self.all[node.id() as usize].length
    }

    /// The node before it on its path, unless it is a root or has no path.
    pub(super) fn before(&self, node: Node<'g>) -> Option<Node<'g>> {
        self.graph.node(self.all[node.id() as usize].before.into())
    }

    /// The node where the first steps of its path end, if that goes on.
    pub(super) fn start(&self, node: Node<'g>) -> Option<Node<'g>> {
        self.graph.node(self.all[node.id() as usize].start.into()).filter(|&start| start != node)
    }
}
