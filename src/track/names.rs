//! From return addresses to functions, files and lines.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hashbrown::HashMap;

use super::hooks::{self, Role};
use super::table::Stacks;
use super::unwind::CUT;
use crate::profile::{Frame, Profile, TOP};

/// It is held around the lock of the `backtrace` crate, so that a fork can wait for both.
pub(super) fn lock() -> MutexGuard<'static, ()> {
    static NAMING: Mutex<()> = Mutex::new(());
    NAMING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A profile with these stacks and no metric, and the call of each.
pub(super) fn named(stacks: &Stacks, wanted: impl IntoIterator<Item = u32>) -> (Profile, HashMap<u32, u32>) {
    hooks::in_role(Role::Report, || {
        let (mut profile, mut known, mut calls) = (Profile::default(), HashMap::new(), HashMap::new());
        for stack in wanted {
            calls.entry(stack).or_insert_with(|| {
                let call = stacks.returns(stack).iter().rev().fold(TOP, |caller, &address| {
                    let frames = known.entry(address).or_insert_with(|| frames_at(address, &mut profile));
                    frames.iter().rev().fold(caller, |caller, &frame| profile.call(caller, frame))
                });
                if call == TOP { profile.call(TOP, Frame::default()) } else { call }
            });
        }
        (profile, calls)
    })
}

/// The innermost comes first. Ours are left out.
fn frames_at(address: usize, profile: &mut Profile) -> Vec<Frame> {
    if address == CUT {
        return vec![profile.named("(more callers)")];
    }
    let (mut frames, mut is_known, _naming) = (Vec::new(), false, lock());
    backtrace::resolve(std::ptr::without_provenance_mut(address), |symbol| {
        let name = symbol.name().map_or(String::new(), |name| format!("{name:#}"));
        let file = symbol.filename().map(|file| file.to_string_lossy()).unwrap_or_default();
        if !is_ours(&name, &file) {
            let (file, line) = (profile.names.intern(&file), symbol.lineno().unwrap_or(0));
            frames.push(Frame { file, line, ..profile.named(&name) });
        }
        is_known = true;
    });
    if is_known { frames } else { vec![Frame::default()] }
}

/// With line tables alone, an inlined function has only its last name, so the file must tell.
fn is_ours(name: &str, file: &str) -> bool {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    ["heapwalk::", "<heapwalk::", "heapwalk_track_", "backtrace::backtrace::"]
        .iter()
        .any(|start| name.starts_with(start))
        || std::path::Path::new(file).starts_with(folder)
        || file.contains("/backtrace-0.3")
}
