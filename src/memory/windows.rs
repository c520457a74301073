//! What Windows tells of our own process: its memory, and where its program and libraries lie.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;

use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::ProcessStatus::{K32EnumProcessModules, K32GetModuleInformation, MODULEINFO};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::{Address, ReadError};

/// Fills `out` from equal pieces that begin at `starts`. Returns how many pieces, from the first on, were readable.
pub(super) fn read_pieces(starts: &[Address], out: &mut [u8]) -> Result<usize, ReadError> {
    let pieces = starts.iter().zip(out.chunks_mut(out.len() / starts.len()));
    let read = |(start, piece): (&Address, &mut [u8])| {
        let from = ptr::without_provenance(start.get().try_into().ok()?);
        // SAFETY: the system writes only within `piece`, and checks the other address itself.
        let is_read = unsafe {
            ReadProcessMemory(
                GetCurrentProcess(),
                from,
                piece.as_mut_ptr().cast(),
                piece.len(),
                ptr::null_mut(),
            )
        };
        (is_read != 0).then_some(())
    };
    Ok(pieces.map_while(read).count())
}

pub(super) fn image_segments() -> Vec<Range<Address>> {
    let (mut modules, mut needed) = (Vec::new(), 0);
    // Another thread may load more meanwhile.
    while {
        modules.resize(needed as usize / size_of::<usize>() + 16, ptr::null_mut());
        let room = size_of_val(&modules[..]) as u32;
        // SAFETY: it writes at most `room` bytes of handles, and the number that all would take.
        unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut needed) };
        needed > room
    } {}
    let range = |module| {
        let mut about =
            MODULEINFO { lpBaseOfDll: ptr::null_mut(), SizeOfImage: 0, EntryPoint: ptr::null_mut() };
        // SAFETY: it writes only `about`, and fails for a module that has been unloaded.
        let is_known = unsafe {
            K32GetModuleInformation(GetCurrentProcess(), module, &mut about, size_of_val(&about) as u32)
        };
        let start = Address::from(about.lpBaseOfDll);
        (is_known != 0).then(|| start..start.plus(about.SizeOfImage.into()))
    };
    modules.into_iter().take(needed as usize / size_of::<usize>()).filter_map(range).collect()
}
