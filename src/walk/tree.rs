//! A bounded copy of the objects near one, for people to read.

use std::fmt;

use hashbrown::HashMap;

use super::pointer_list::Target;
use super::view::{Closure, Cursor, gap_at};
use super::{Pointer, Root, Walker};
use crate::graph::fallible::{OutOfMemory, TryMap, TryVec, collected, copied};
use crate::memory::{Address, Memory};
use crate::model::{Counted, Gap, GapReason, Kind, Runtime, SkipReason};

const EXCERPT_BYTES: usize = 64;

/// The objects near one, in depth-first order. It never reads the heap again.
#[derive(Clone, Debug)]
pub struct Tree(Vec<Branch>);

/// All of a tree for which there was no memory.
static OUT_OF_MEMORY: [Branch; 1] = [Branch {
    depth: 0,
    label: String::new(),
    shown: Shown::Gap(Gap::anywhere(GapReason::OutOfMemory)),
    is_shown_again: false,
}];

/// One line of a [`Tree`]: a pointer, and what it leads to.
#[derive(Clone, Debug)]
pub struct Branch {
    depth: usize,
    label: String,
    shown: Shown,
    is_shown_again: bool,
}

/// What a [`Branch`] leads to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shown {
    /// An object. The deeper branches that follow are its pointers.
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
    /// The object of the branch with this index.
    Again(usize),
    /// Something that is not followed.
    Skipped(SkipReason),
    /// Something that could not be read.
    Gap(Gap),
    /// An object below the deepest level, or all that was left when the tree was full.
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
        if self.0.is_empty() { &OUT_OF_MEMORY } else { &self.0 }
    }
}

impl<R: Runtime> Walker<R> {
    /// Copies an object and those up to `max_depth` pointers
    /// below it, stopping after `max_branches`. Statics are entered, and skip
    /// rules do not apply. If memory runs out, the tree is one gap.
    pub fn tree<'r>(&self, root: impl Into<Root<'r>>, max_depth: usize, max_branches: usize) -> Tree {
        let memory = self.source.open();
        let grower = Grower {
            walker: self,
            memory: &memory,
            cache: R::Cache::default(),
            branches: Vec::new(),
            open: Vec::new(),
            seen: HashMap::new(),
            max_depth,
            max_branches,
        };
        let branches = grower.grow(self.target_of(root.into())).ok();
        Tree(branches.filter(|_| !memory.has_lost_text()).unwrap_or_default())
    }
}

struct Grower<'w, R: Runtime> {
    walker: &'w Walker<R>,
    memory: &'w Memory,
    cache: R::Cache,
    branches: Vec<Branch>,
    /// The objects from the top to the current one.
    open: Vec<(Closure<'w, R>, Cursor)>,
    seen: HashMap<Address, usize>,
    max_depth: usize,
    max_branches: usize,
}

impl<'w, R: Runtime> Grower<'w, R> {
    fn grow(mut self, target: Target) -> Result<Vec<Branch>, OutOfMemory> {
        self.add(Pointer { label: String::new(), target, skip_reason: None })?;
        while let Some((object, cursor)) = self.open.last_mut() {
            let is_full = self.branches.len() >= self.max_branches;
            match if is_full {
                None
            } else {
                object.next_pointer(self.memory, cursor, self.max_branches as u64)
            } {
                Some(Ok(pointer)) => self.add(pointer)?,
                Some(Err(gap)) => self.push(String::new(), Shown::Gap(gap))?,
                None => {
                    if object.has_more(cursor) {
                        self.push(String::new(), Shown::Cut)?;
                    }
                    self.open.pop();
                }
            }
        }
        Ok(self.branches)
    }

    fn push(&mut self, label: String, shown: Shown) -> Result<(), OutOfMemory> {
        if let Shown::Again(index) = shown {
            self.branches[index].is_shown_again = true;
        }
        self.branches.try_push(Branch { depth: self.open.len(), label, shown, is_shown_again: false })
    }

    fn add(&mut self, Pointer { label, target, skip_reason }: Pointer) -> Result<(), OutOfMemory> {
        if let Some(reason) = skip_reason {
            return self.push(label, Shown::Skipped(reason));
        } else if let Some(&index) = self.seen.get(&target.address) {
            return self.push(label, Shown::Again(index));
        } else if self.open.len() > self.max_depth {
            return self.push(label, Shown::Cut);
        }
        match self.copy(target) {
            // An interior pointer to an object that was shown.
            Ok((object, _)) if self.seen.contains_key(&object.address()) => {
                self.push(label, Shown::Again(self.seen[&object.address()]))
            }
            Ok((object, shown)) => {
                self.seen.with_room()?.insert(object.address(), self.branches.len());
                self.push(label, shown)?;
                self.open.try_push((object, Cursor::default()))
            }
            Err(gap) => self.push(label, Shown::Gap(gap)),
        }
    }

    fn copy(&mut self, target: Target) -> Result<(Closure<'w, R>, Shown), Gap> {
        let room_left = self.max_branches.saturating_sub(self.branches.len());
        let object = self
            .walker
            .decode(&mut self.cache, self.memory, target, room_left)
            .map_err(|fault| gap_at(target.address, fault))?;
        let room = &mut [0; EXCERPT_BYTES][..if object.is_registered_range() { 0 } else { EXCERPT_BYTES }];
        let no_memory = |_| gap_at(target.address, GapReason::OutOfMemory.into());
        let shown = Shown::Closure {
            type_name: copied(object.type_name()).map_err(no_memory)?,
            kind: object.kind(),
            bytes: object.bytes(),
            is_static: object.is_static(),
            payload_length: object.payload_length(),
            excerpt: collected(object.payload_through(self.memory, 0, room)?.iter().copied())
                .map_err(no_memory)?,
        };
        Ok((object, shown))
    }
}

impl fmt::Display for Tree {
    /// A line for each branch. An object that is shown again has a number.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Branch { depth, label, shown, is_shown_again }) in self.branches().iter().enumerate() {
            f.write_str(if index == 0 { "" } else { "\n" })?;
            (0..*depth).try_for_each(|_| f.write_str("  "))?;
            write!(f, "{label}{}", if label.is_empty() { "" } else { ": " })?;
            match shown {
                Shown::Closure { type_name, bytes, is_static, .. } => {
                    if *is_shown_again {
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
