//! From return addresses to functions, files and lines.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;

use super::hooks::{self, Role};
use super::table::Stacks;
use super::unwind::CUT;
use crate::profile::{Frame, Profile, TOP};

/// It is held around the lock of the `backtrace` crate, so that a child can tell whether that is stuck.
static NAMING: Mutex<()> = Mutex::new(());
static IS_STUCK: AtomicBool = AtomicBool::new(false);

#[cfg(unix)]
pub(super) fn give_up_if_locked() {
    IS_STUCK.fetch_or(matches!(NAMING.try_lock(), Err(std::sync::TryLockError::WouldBlock)), Relaxed);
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
    } else if IS_STUCK.load(Relaxed) {
        return vec![Frame::default()];
    }
    let (mut frames, mut is_known, _naming) = (Vec::new(), false, NAMING.lock());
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
