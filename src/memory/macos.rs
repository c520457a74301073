//! What macOS tells of our own process: its memory, and where its program and libraries lie.
#![allow(unsafe_code)]

use std::ops::Range;

use mach2::dyld::{_dyld_get_image_header, _dyld_get_image_vmaddr_slide, _dyld_image_count};
use mach2::kern_return::KERN_SUCCESS;
use mach2::traps::mach_task_self;
use mach2::vm::mach_vm_read_overwrite;

use super::{Address, ReadError, Source, mach_o};

/// Fills `out` from equal pieces that begin at `starts`. Returns how many pieces, from the first on, were readable.
pub(super) fn read_pieces(starts: &[Address], out: &mut [u8]) -> Result<usize, ReadError> {
    let pieces = starts.iter().zip(out.chunks_mut(out.len() / starts.len()));
    let read = |(start, piece): (&Address, &mut [u8])| {
        let (to, length, mut copied) = (piece.as_mut_ptr().expose_provenance() as u64, piece.len() as u64, 0);
        // SAFETY: the kernel writes only within `piece` and `copied`, and checks the other address itself.
        let outcome =
            unsafe { mach_vm_read_overwrite(mach_task_self(), start.get(), length, to, &mut copied) };
        (outcome == KERN_SUCCESS && copied == length).then_some(())
    };
    Ok(pieces.map_while(read).count())
}

/// Another thread may unload an image meanwhile, so its header is read like any foreign memory.
pub(super) fn image_segments() -> Vec<Range<Address>> {
    let memory = Source::system_calls().open();
    // SAFETY: these only return numbers, and 0 for an index that has gone.
    let images = unsafe {
        (0.._dyld_image_count())
            .map(|index| (_dyld_get_image_header(index), _dyld_get_image_vmaddr_slide(index)))
    };
    images.flat_map(|(header, slide)| mach_o::segments(&memory, header.into(), slide as u64)).collect()
}
