//! Which edges explain why a node is alive, and the shortest routes along them.
//!
//! A weak edge, or the runtime's bookkeeping, is a last resort: it explains only
//! what no firm route reaches. An excluded edge explains nothing.

use super::fallible::{OutOfMemory, reserved};
use super::storage::{NONE, Storage};

#[derive(Debug)]
pub(super) struct Routes {
    /// For each node, the last edge of a shortest route to it, or `NONE`.
    pub(super) arrivals: Vec<u32>,
    /// For each node, whether only a last resort reaches it. Empty if that is true of none.
    is_stranded: Vec<bool>,
}

impl Storage {
    #[inline]
    pub(super) fn is_excluded(&self, edge: u32) -> bool {
        self.excluded.get(edge as usize) == Some(&true)
    }

    #[inline]
    pub(super) fn is_firm(&self, edge: u32) -> bool {
        !self.tags[edge as usize].is_last_resort() && !self.is_excluded(edge)
    }
}

impl Routes {
    pub(super) fn of(storage: &Storage) -> Result<Self, OutOfMemory> {
        let mut routes = Self { arrivals: storage.per_node(NONE)?, is_stranded: Vec::new() };
        let mut queue = reserved(routes.arrivals.len())?;
        queue.push(0);
        routes.spread(storage, &mut queue, |edge| storage.is_firm(edge));
        if queue.len() < routes.arrivals.len() {
            routes.is_stranded = storage.per_node(true)?;
            queue.iter().for_each(|&node| routes.is_stranded[node as usize] = false);
            routes.spread(storage, &mut queue, |edge| !storage.is_excluded(edge));
        }
        Ok(routes)
    }

    /// Searches breadth first from all of `queue`, and adds what it reaches.
    fn spread(&mut self, storage: &Storage, queue: &mut Vec<u32>, is_usable: impl Fn(u32) -> bool) {
        let mut next = 0;
        while let Some(&source) = queue.get(next).filter(|_| queue.len() < self.arrivals.len()) {
            next += 1;
            for edge in storage.edges(source) {
                let target = storage.targets[edge as usize];
                if is_usable(edge) && self.arrivals[target as usize] == NONE {
                    self.arrivals[target as usize] = edge;
                    queue.push(target);
                }
            }
        }
    }

    #[inline]
    pub(super) fn explains(&self, storage: &Storage, source: u32, edge: u32) -> bool {
        let is_stranded = |node: u32| self.is_stranded.get(node as usize) == Some(&true);
        if is_stranded(storage.targets[edge as usize]) {
            // What is out of reach holds nothing that is within it.
            let is_reached = |node: u32| node == 0 || self.arrivals[node as usize] != NONE;
            !storage.is_excluded(edge) && (is_reached(source) || !is_reached(storage.targets[edge as usize]))
        } else {
            storage.is_firm(edge) && !is_stranded(source)
        }
    }
}
