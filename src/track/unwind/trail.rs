//! A thread's last stack. The next one mostly differs only in its innermost frames.

use super::{CUT, DEEPEST, Fingerprint};

/// Its frames begin with the outermost. New ones are gathered from the far end, and then moved down.
pub(super) struct Trail {
    returns: [usize; DEEPEST],
    /// Where on the stack each return address lay, or 0 if that is not known.
    places: [usize; DEEPEST],
    kept: usize,
    first_new: usize,
    /// Of the frames that are kept.
    fingerprint: Fingerprint,
}

impl Trail {
    pub(super) const fn new() -> Self {
        Self {
            returns: [0; DEEPEST],
            places: [0; DEEPEST],
            kept: 0,
            first_new: DEEPEST,
            fingerprint: Fingerprint(0),
        }
    }

    pub(super) fn clear(&mut self) {
        (self.kept, self.first_new, self.fingerprint) = (0, DEEPEST, Fingerprint(0));
    }

    /// Adds the caller of the last new frame. Returns whether there is room for another.
    #[inline(always)]
    pub(super) fn add_outer(&mut self, place: usize, address: usize) -> bool {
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

    /// Whether the frames from the return address at `place` outwards are those that are kept. It forgets those
    /// that cannot be. `read` is only given places of return addresses in frames that are still there.
    #[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
    #[inline(always)]
    pub(super) fn goes_on_from(&mut self, place: usize, read: impl Fn(usize) -> usize) -> bool {
        let innermost = |trail: &Self| Some(trail.places[trail.kept.checked_sub(1)? % DEEPEST]);
        while innermost(self).is_some_and(|kept| kept < place) {
            self.forget_innermost();
        }
        if innermost(self) != Some(place) {
            return false;
        }
        let mut kept = self.places[..self.kept].iter().zip(&self.returns[..self.kept]);
        let Some(changed) = kept.rposition(|(&place, &address)| read(place) != address) else { return true };
        while self.kept > changed {
            self.forget_innermost();
        }
        false
    }

    #[cfg(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu"))]
    #[inline(always)]
    fn forget_innermost(&mut self) {
        self.kept -= 1;
        self.fingerprint = self.fingerprint.without(self.kept, self.returns[self.kept % DEEPEST]);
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
