//! Knowing a shared block again, when it lies behind locks that other threads use.
//!
//! An address tells a block only while the block is sure to live. For one that was found
//! behind a lock, that ends with the guard: another thread may then free it, and a new block
//! may get its address. To keep it alive by a handle of our own would change what the host
//! gets from `Arc::get_mut`. So a mark *expires* with its guard.
//!
//! If every handle to a block lay behind one lock, that lock owned it as it owns a `Box`.
//! If another lock then wholly owns something at that address that looks different, it is a
//! new block. Any other meeting with an expired mark leaves a doubt, and the walk begins
//! again with more [`Care`].

use crate::graph::fallible::TryVec;
use crate::memory::Address;
use crate::model::GapReason;
use crate::walk::marks::Marks;

const ALIGNMENT: u64 = align_of::<usize>() as u64;

/// What a walk does to be sure of its marks. Each step costs the host more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Care {
    /// A block with one owner is not marked until a handle has been found behind a lock.
    #[default]
    Least,
    /// Every block is marked, since its one handle may be cloned into a lock.
    MarkAll,
    /// A guard is kept to the end if it keeps a block alive that has owners elsewhere.
    KeepSomeGuards,
    /// A guard is kept to the end if it keeps any shared block alive. No mark expires.
    KeepAllGuards,
}

/// What is known of the block that a handle leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sighting {
    /// It is new, and has no other handle.
    Only,
    First,
    Again,
}

/// How far the sums of [`Locks`] had come when a lock was taken.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// How many marks are waiting to expire.
    logged: usize,
    /// Each handle that is still to be found adds a hash of its block's address. So if it is
    /// the same after a lock as before, all handles to the blocks behind it were there.
    unfound: u64,
    /// How many blocks were found where one had been wholly owned.
    reuses: usize,
}

#[derive(Debug, Default)]
struct Sets {
    /// Blocks that a guard still keeps alive.
    held: Marks,
    /// Those of them that will expire, in the order found.
    log: Vec<Address>,
    /// Expired blocks whose handles all lay behind one lock.
    wholly_owned: Marks,
    /// The other expired blocks.
    partly_owned: Marks,
    /// A bit near each block, chosen by how it looked. A chance match only costs a new walk.
    looks: Marks,
}

/// Guards must be released in the reverse order of their taking.
#[derive(Debug, Default)]
pub(super) struct Locks {
    care: Care,
    /// What a new walk needs, once this one has a doubt.
    pub(super) needed_care: Option<Care>,
    /// Whether handles must go through [`see`](Self::see).
    pub(super) is_watching: bool,
    /// Whether a block with one owner was passed without a mark.
    pub(super) has_unmarked: bool,
    guards: usize,
    progress: Progress,
    sets: Option<Box<Sets>>,
}

/// Not linear, or the regular distances between blocks would cancel.
#[inline]
pub(super) fn hash(number: u64) -> u64 {
    let mixed = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) | 1
}

/// An address whose mark lies in the same chunk.
fn near(address: Address, digest: u64) -> Address {
    Address::new(address.get() & !0xffff | hash(address.get() ^ digest) >> 48 & !(ALIGNMENT - 1))
}

impl Locks {
    #[inline]
    pub(super) fn new(care: Care) -> Self {
        Self { care, is_watching: care > Care::Least, ..Self::default() }
    }

    #[inline]
    pub(super) fn enter(&mut self) -> Progress {
        self.guards += 1;
        self.is_watching = true;
        self.progress
    }

    /// All behind a lock has been walked. Returns whether any marks may have to [expire](Self::expire).
    #[inline]
    pub(super) fn leave(&mut self) -> bool {
        self.guards -= 1;
        self.is_watching = self.guards > 0 || self.care > Care::Least || self.sets.is_some();
        self.sets.is_some()
    }

    /// Returns whether the guard must be kept instead.
    pub(super) fn expire(&mut self, before: Progress, is_kept_anyway: bool) -> Result<bool, GapReason> {
        let has_marks = self.progress.logged > before.logged;
        let owns_wholly = self.progress.unfound == before.unfound;
        if !owns_wholly && self.progress.reuses != before.reuses {
            self.doubt();
        } else if !owns_wholly && has_marks && self.has_unmarked {
            self.needed_care = self.needed_care.max(Some(Care::MarkAll));
        }
        let is_needed = self.care == Care::KeepAllGuards || self.care == Care::KeepSomeGuards && !owns_wholly;
        let is_kept = is_kept_anyway || has_marks && is_needed;
        if let Some(sets) = self.sets.as_deref_mut().filter(|_| has_marks) {
            self.progress.logged = before.logged;
            let expired = if owns_wholly { &mut sets.wholly_owned } else { &mut sets.partly_owned };
            for address in sets.log.drain(before.logged..).filter(|_| !is_kept) {
                sets.held.remove(address);
                expired.insert(address)?;
            }
        }
        Ok(is_kept)
    }

    pub(super) fn scratch_bytes(&self) -> usize {
        self.sets.as_deref().map_or(0, |Sets { held, log, wholly_owned, partly_owned, looks }| {
            let marks = [held, wholly_owned, partly_owned, looks].map(Marks::bytes);
            marks.iter().sum::<usize>() + log.capacity() * size_of::<Address>()
        })
    }

    fn doubt(&mut self) {
        let next = if self.care < Care::KeepSomeGuards { Care::KeepSomeGuards } else { Care::KeepAllGuards };
        self.needed_care = Some(next).filter(|&next| next > self.care);
    }

    /// Accounts for a handle that does not make its block count.
    #[inline]
    pub(super) fn pass(&mut self, address: Address) {
        self.progress.unfound = self.progress.unfound.wrapping_sub(hash(address.get()));
    }

    #[inline]
    pub(super) fn surely_holds(&self, address: Address) -> bool {
        self.sets.as_ref().is_some_and(|sets| sets.held.surely_contains(address))
    }

    /// Accounts for a handle, if its block is quickly seen to be held.
    #[inline]
    pub(super) fn pass_if_held(&mut self, address: Address) -> bool {
        let is_held = self.surely_holds(address);
        if is_held {
            self.pass(address);
        }
        is_held
    }

    /// Whether the block just seen has only its address in common with one seen before.
    pub(super) fn was_wholly_owned(&mut self, address: Address, sighting: Option<Sighting>) -> bool {
        matches!(sighting, Some(Sighting::Only | Sighting::First))
            && self.sets.as_deref_mut().is_some_and(|sets| sets.wholly_owned.contains(address))
    }

    /// Accounts for one of the `handles` to a block. `None` if no lock has to do with it.
    ///
    /// `look` gives a digest of its contents.
    /// Where owners are counted, every handle must stay where it was found, and not only the first.
    #[inline]
    pub(super) fn see(
        &mut self,
        address: Address,
        handles: usize,
        look: impl FnOnce() -> u64,
        counts_owners: bool,
    ) -> Result<Option<Sighting>, GapReason> {
        let is_inside = self.guards > 0;
        if is_inside && self.sets.is_none() {
            self.make_sets()?;
        }
        let Some(sets) = self.sets.as_deref_mut() else { return Ok(None) };
        let holds = |marks: &mut Marks| !marks.is_unused() && marks.contains(address);
        let is_only = handles == 1 && self.care < Care::KeepAllGuards;
        if !is_only && holds(&mut sets.held) {
            if is_inside && counts_owners {
                sets.log.try_push(address)?;
                self.progress.logged = sets.log.len();
            }
            self.pass(address);
            return Ok(Some(Sighting::Again));
        }
        let is_reused = match is_inside && is_only {
            true => !sets.wholly_owned.insert(address)?,
            false => holds(&mut sets.wholly_owned),
        };
        let looks_new = is_inside && sets.looks.insert(near(address, look()))?;
        let is_doubtful = holds(&mut sets.partly_owned) || is_reused && !looks_new;
        if is_inside && !is_only {
            sets.log.try_push(address)?;
            self.progress.logged = sets.log.len();
            sets.held.insert(address)?;
            let others = hash(address.get()).wrapping_mul(handles.wrapping_sub(1) as u64);
            self.progress.unfound = self.progress.unfound.wrapping_add(others);
            self.progress.reuses += usize::from(is_reused);
        }
        if is_doubtful {
            self.doubt();
        }
        Ok(is_inside.then_some(if is_only { Sighting::Only } else { Sighting::First }))
    }

    #[cold]
    fn make_sets(&mut self) -> Result<(), GapReason> {
        self.sets = Some(super::deferred::boxed(Sets::default()).map_err(|_| GapReason::OutOfMemory)?);
        Ok(())
    }
}
