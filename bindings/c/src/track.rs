//! The table of live blocks, for a runtime with its own allocator.

use std::ffi::c_void;
use std::fs::File;

use heapwalk::track;

use crate::arguments::Text;
use crate::boundary::{Error, Status, call};
use crate::files::written;

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_track_start(sample_bytes: usize) {
    track::start_sampling(sample_bytes);
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_track_stop() {
    track::stop();
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_track_clear() {
    track::clear();
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_track_allocated(block: *const c_void, bytes: usize) {
    track::allocated(block, bytes);
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_track_freed(block: *const c_void) {
    track::freed(block);
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_track_write(path: Text<'_>) -> Status {
    call(|| {
        let (path, profile) = (path.path()?, track::profile());
        written(path, File::create(path).and_then(|file| profile.write_pprof(file)))?;
        let lost = || {
            Error(Status::Internal, "the profile was written, but some blocks could not be recorded".into())
        };
        profile.is_complete().then_some(()).ok_or_else(lost)
    })
}
