//! Takes plumbing out of stacks. No total changes.

use super::growing::{add, list};
use super::rules::{Action, Naming};
use super::{CallTree, Frame, FrameRole, Rules, TOP};

/// It stands for a stack that has nothing but plumbing.
const ONLY_PLUMBING: &str = "(runtime)";

/// What has become of a call.
#[derive(Clone, Copy, Default)]
struct Fate {
    /// The new call that takes its weight and its callees.
    call: u32,
    /// Where its stack begins: the top, or a thread.
    base: u32,
    folds_callees: bool,
    /// `None` if it was folded.
    naming: Option<Naming>,
    /// The field of a folded frame goes to the next that stays.
    field: u32,
    /// The stack's only function. With no caller known, even a wrapper must be shown.
    alone: Option<Frame>,
}

impl CallTree {
    /// Gives the weight of each frame that `rules` fold to its nearest caller that stays.
    /// Returns for each old call the new one that has its weight.
    pub fn clean(&mut self, rules: &Rules) -> Vec<u32> {
        let verdicts = rules.verdicts(self);
        let is_heavy = list(
            (0..self.calls.len() as u32).map(|call| self.metrics.iter().any(|metric| metric.value(call) > 0)),
        );
        let old = self.take_calls();
        let (mut fates, mut moves) = (list([Fate::default()]), list([TOP]));
        for (&(caller, frame), &is_heavy) in old.iter().zip(&is_heavy).skip(1) {
            let (above, verdict, original) =
                (fates[caller as usize], verdicts[frame as usize], self.frames[frame as usize]);
            let field = if above.field == 0 { original.field } else { above.field };
            let is_outermost =
                caller == TOP || self.frames[old[caller as usize].1 as usize].role == FrameRole::Thread;
            let alone = match original.role {
                _ if is_outermost || self.is_heap => {
                    Some(original).filter(|_| verdict.action != Action::Hide)
                }
                FrameRole::Plumbing => above.alone,
                _ => None,
            };
            let folded = Fate { naming: None, field, alone, ..above };
            let fate = match verdict.action {
                _ if above.folds_callees => folded,
                Action::Keep => self.keep(above, Frame { field, ..verdict.frame }, verdict.naming),
                Action::FoldWithCallees => Fate { folds_callees: true, ..folded },
                Action::FoldWithCallers => Fate { call: above.base, ..folded },
                _ => folded,
            };
            let home = if is_heavy && fate.naming.is_none() && fate.call == fate.base {
                let frame = alone.unwrap_or_else(|| self.named(ONLY_PLUMBING));
                self.call(fate.base, frame)
            } else {
                fate.call
            };
            if self.frame(home).name != original.name && verdict.action != Action::Hide {
                self.note_folded(home, original.name);
            }
            add(&mut fates, fate);
            add(&mut moves, home);
        }
        self.move_weights(&moves);
        moves
    }

    fn keep(&mut self, above: Fate, frame: Frame, naming: Naming) -> Fate {
        let twin = self.frame(above.call);
        let is_doubled = above.naming.is_some_and(|earlier| earlier < naming)
            && twin.name == frame.name
            && (twin.file == 0 || (twin.file, twin.line) == (frame.file, frame.line));
        let call = if is_doubled {
            self.call(self.caller(above.call), Frame { field: twin.field, ..frame })
        } else {
            self.call(above.call, frame)
        };
        let base = if frame.role == FrameRole::Thread { call } else { above.base };
        Fate { call, base, naming: Some(naming), ..Fate::default() }
    }
}
