//! A thread's last stack. The next one mostly differs only in its innermost frames.

use super::{CUT, DEEPEST, Fingerprint};

/// Where a return address lay.
#[derive(Clone, Copy)]
#[cfg_attr(not(all(has_fast_unwinder, target_arch = "x86_64")), expect(dead_code))]
pub(super) struct Place {
    /// On the stack, or 0 if that is not known.
    pub(super) address: usize,
    /// 0, unless a frame pointer led there. Then this is where that was read, or 1 for the register.
    pub(super) frame_pointer: usize,
}

impl Place {
    pub(super) const UNKNOWN: Self = Self { address: 0, frame_pointer: 0 };
}

/// Its frames begin with the outermost. New ones are gathered from the far end, and then moved down.
pub(super) struct Trail {
    returns: [usize; DEEPEST],
    places: [Place; DEEPEST],
    kept: usize,
    first_new: usize,
    /// Of the frames that are kept.
    fingerprint: Fingerprint,
}

impl Trail {
    pub(super) const fn new() -> Self {
        let places = [Place::UNKNOWN; DEEPEST];
        Self { returns: [0; DEEPEST], places, kept: 0, first_new: DEEPEST, fingerprint: Fingerprint(0) }
    }

    pub(super) fn clear(&mut self) {
        (self.kept, self.first_new, self.fingerprint) = (0, DEEPEST, Fingerprint(0));
    }

    /// Adds the caller of the last new frame. Returns whether there is room for another.
    #[inline(always)]
    pub(super) fn add_outer(&mut self, place: Place, address: usize) -> bool {
        if self.first_new == self.kept {
            self.forget_kept();
        }
        self.first_new -= 1;
        (self.places[self.first_new % DEEPEST], self.returns[self.first_new % DEEPEST]) = (place, address);
        self.first_new > 0
    }

    #[inline]
    pub(super) fn forget_kept(&mut self) {
        (self.kept, self.fingerprint) = (0, Fingerprint(0));
    }

    /// Joins the new frames to those that are kept.
    #[inline(always)]
    pub(super) fn finish(&mut self) -> (&[usize], Fingerprint) {
        if self.first_new == 0 {
            // No stack has this return address, so none is taken to go on as one that was cut.
            self.returns[0] = CUT;
        }
        let (mut kept, mut fingerprint) = (self.kept, self.fingerprint);
        for new in self.first_new..DEEPEST {
            let (place, address) = (self.places[new], self.returns[new]);
            (self.places[kept % DEEPEST], self.returns[kept % DEEPEST]) = (place, address);
            (fingerprint, kept) = (fingerprint.with(kept, address), kept + 1);
        }
        (self.kept, self.first_new, self.fingerprint) = (kept, DEEPEST, fingerprint);
        (&self.returns[..kept], fingerprint)
    }
}

#[cfg(all(has_fast_unwinder, target_arch = "x86_64"))]
impl Trail {
    /// Whether the stack goes on as the kept frames do, from the return address at `here` outwards. It forgets
    /// those that cannot be in it. `bp` is the frame pointer there, and `read` is given no place below `here`.
    #[inline(always)]
    pub(super) fn goes_on_from(&mut self, here: Place, bp: usize, read: impl Fn(usize) -> usize) -> bool {
        let innermost = |trail: &Self| Some(trail.places[trail.kept.checked_sub(1)? % DEEPEST].address);
        while innermost(self).is_some_and(|kept| kept < here.address) {
            self.forget_innermost();
        }
        if innermost(self) != Some(here.address) {
            return false;
        }
        // With `alloca`, a return address does not tell the size of its frame, and an old one may lie within that.
        let has_moved = |&Place { address, frame_pointer }: &Place| {
            frame_pointer != 0
                && address
                    != (if frame_pointer > here.address { read(frame_pointer) } else { bp }).wrapping_add(8)
        };
        self.places[(self.kept - 1) % DEEPEST].frame_pointer = 0;
        let mut kept = self.places[..self.kept].iter().zip(&self.returns[..self.kept]);
        let changed = kept.rposition(|(place, &address)| has_moved(place) || read(place.address) != address);
        self.places[(self.kept - 1) % DEEPEST] = here;
        while changed.is_some_and(|changed| self.kept > changed) {
            self.forget_innermost();
        }
        changed.is_none()
    }

    #[inline(always)]
    fn forget_innermost(&mut self) {
        self.kept -= 1;
        self.fingerprint = self.fingerprint.without(self.kept, self.returns[self.kept % DEEPEST]);
    }
}
