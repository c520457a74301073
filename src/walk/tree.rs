//! A bounded copy of the closures near one, for people to read.

use std::fmt;

use hashbrown::HashMap;

use super::closure::{Closure, Cursor, gap_at};
use super::listing::Target;
use super::{Pointer, Root, Walker};
use crate::memory::{Address, Memory};
use crate::model::{Counted, Gap, Kind, Runtime, SkipReason};

const EXCERPT_BYTES: usize = 64;

/// The closures near one, in depth-first order. It never reads the heap again.
#[derive(Clone, Debug)]
pub struct Tree(Vec<Branch>);

/// One line of a [`Tree`]: a pointer, and what it leads to.
#[derive(Clone, Debug)]
pub struct Branch {
    depth: usize,
    label: String,
    shown: Shown,
}

/// What a [`Branch`] leads to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shown {
    /// A closure. The deeper branches that follow are its pointers.
    #[non_exhaustive]
    Closure {
        /// The name of its type or constructor.
        type_name: String,
        /// What sort of thing it is.
        kind: Kind,
        /// Its own size.
        bytes: u64,
        /// Whether it lies outside the collected heap.
        is_static: bool,
        /// The length of its payload.
        payload_length: u64,
        /// The first 64 bytes of its payload.
        excerpt: Vec<u8>,
    },
    /// The closure of the branch with this index.
    Again(usize),
    /// Something that is not followed.
    Skipped(SkipReason),
    /// Something that could not be read.
    Gap(Gap),
    /// A closure below the deepest level, or all that was left when the tree was full.
    Cut,
}

impl Branch {
    /// How many pointers lie between it and the top.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The field that holds the pointer. Empty at the top, and where a cut
    /// stands for all the remaining fields.
    pub fn label(&self) -> &str {
        &self.label
    }

    /// What it leads to.
    pub fn shown(&self) -> &Shown {
        &self.shown
    }
}

impl Tree {
    /// Its branches, the top first.
    pub fn branches(&self) -> &[Branch] {
        &self.0
    }
}

impl<R: Runtime> Walker<R> {
    /// Copies a closure and those up to `max_depth` pointers
    /// below it, stopping after `max_branches`. Statics are entered, and skip
    /// rules do not apply.
    pub fn tree<'r>(&self, root: impl Into<Root<'r>>, max_depth: usize, max_branches: usize) -> Tree {
        let memory = self.source.open();
        let mut grower = Grower {
            walker: self,
            memory: &memory,
            cache: R::Cache::default(),
            branches: Vec::new(),
            open: Vec::new(),
            seen: HashMap::new(),
            max_depth,
            max_branches,
        };
        grower.add(Pointer { label: String::new(), target: self.target_of(root.into()), skip_reason: None });
        while let Some((closure, cursor)) = grower.open.last_mut() {
            let is_full = grower.branches.len() >= max_branches;
            match if is_full { None } else { closure.next_pointer(&memory, cursor, max_branches as u64) } {
                Some(Ok(pointer)) => grower.add(pointer),
                Some(Err(gap)) => grower.push(String::new(), Shown::Gap(gap)),
                None => {
                    if closure.has_more(cursor) {
                        grower.push(String::new(), Shown::Cut);
                    }
                    grower.open.pop();
                }
            }
        }
        Tree(grower.branches)
    }
}

struct Grower<'w, R: Runtime> {
    walker: &'w Walker<R>,
    memory: &'w Memory,
    cache: R::Cache,
    branches: Vec<Branch>,
    /// The closures from the top to the current one.
    open: Vec<(Closure<'w, R>, Cursor)>,
    seen: HashMap<Address, usize>,
    max_depth: usize,
    max_branches: usize,
}

impl<'w, R: Runtime> Grower<'w, R> {
    fn push(&mut self, label: String, shown: Shown) {
        self.branches.push(Branch { depth: self.open.len(), label, shown });
    }

    fn add(&mut self, Pointer { label, target, skip_reason }: Pointer) {
        if let Some(reason) = skip_reason {
            self.push(label, Shown::Skipped(reason));
        } else if let Some(&index) = self.seen.get(&target.address) {
            self.push(label, Shown::Again(index));
        } else if self.open.len() > self.max_depth {
            self.push(label, Shown::Cut);
        } else {
            match self.copy(target) {
                // An interior pointer to a closure that was shown.
                Ok((closure, _)) if self.seen.contains_key(&closure.address()) => {
                    self.push(label, Shown::Again(self.seen[&closure.address()]));
                }
                Ok((closure, shown)) => {
                    self.seen.insert(closure.address(), self.branches.len());
                    self.push(label, shown);
                    self.open.push((closure, Cursor::default()));
                }
                Err(gap) => self.push(label, Shown::Gap(gap)),
            }
        }
    }

    fn copy(&mut self, target: Target) -> Result<(Closure<'w, R>, Shown), Gap> {
        let room_left = self.max_branches.saturating_sub(self.branches.len());
        let closure = self
            .walker
            .decode(&mut self.cache, self.memory, target, room_left)
            .map_err(|fault| gap_at(target.address, fault))?;
        let room = &mut [0; EXCERPT_BYTES][..if closure.is_registered_range() { 0 } else { EXCERPT_BYTES }];
        let shown = Shown::Closure {
            type_name: closure.type_name().to_owned(),
            kind: closure.kind(),
            bytes: closure.bytes(),
            is_static: closure.is_static(),
            payload_length: closure.payload_length(),
            excerpt: closure.payload_through(self.memory, 0, room)?.to_vec(),
        };
        Ok((closure, shown))
    }
}

impl fmt::Display for Tree {
    /// A line for each branch. A closure that is shown again has a number.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut is_shared = vec![false; self.0.len()];
        for branch in &self.0 {
            if let Shown::Again(index) = branch.shown {
                is_shared[index] = true;
            }
        }
        for (index, Branch { depth, label, shown }) in self.0.iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            (0..*depth).try_for_each(|_| f.write_str("  "))?;
            write!(f, "{label}{}", if label.is_empty() { "" } else { ": " })?;
            match shown {
                Shown::Closure { type_name, bytes, is_static, .. } => {
                    if is_shared[index] {
                        write!(f, "#{index} = ")?;
                    }
                    write!(
                        f,
                        "{type_name}, {}",
                        Counted(*bytes, if *is_static { "static byte" } else { "byte" })
                    )?;
                }
                Shown::Again(index) => write!(f, "#{index}")?,
                Shown::Skipped(reason) => write!(f, "({reason})")?,
                Shown::Gap(gap) => write!(f, "({gap})")?,
                Shown::Cut => f.write_str("...")?,
            }
        }
        Ok(())
    }
}
