//! A program or a library, asked about return addresses. Each is given as an offset in its file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use heapwalk::toolkit::symbols::Symbols;

/// As an ELF header names them.
const X86_64: [u8; 2] = [62, 0];
const AARCH64: [u8; 2] = [183, 0];
const MACHINE_OFFSET: u64 = 18;

pub(super) struct Binary {
    file: File,
    symbols: Symbols,
}

impl Binary {
    pub(super) fn open(path: &Path) -> Option<Self> {
        // The path comes from a profile, and opening a pipe would wait for ever.
        let file = File::open(Some(path).filter(|path| path.is_file())?).ok()?;
        Some(Self { file, symbols: Symbols::of_file(path)? })
    }

    fn bytes<const N: usize>(&mut self, offset: u64) -> Option<[u8; N]> {
        let mut bytes = [0; N];
        self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// For other processors than these two, it cannot tell, and says yes.
    pub(super) fn follows_call(&mut self, offset: u64) -> bool {
        let Some(code) = offset.checked_sub(8).and_then(|start| self.bytes::<8>(start)) else { return false };
        match self.bytes(MACHINE_OFFSET) {
            // `call` with a distance, or through a register or memory, in each length that those can have.
            Some(X86_64) => {
                let is_indirect = |length: usize| code[8 - length] == 0xff && code[9 - length] & 0x38 == 0x10;
                code[3] == 0xe8 || [2, 3, 4, 6, 7].into_iter().any(is_indirect)
            }
            // `bl`, or `blr` with or without a signed pointer.
            Some(AARCH64) => code[7] & 0xfc == 0x94 || code[7] & 0xfe == 0xd6 && code[6] == 0x3f,
            _ => true,
        }
    }

    /// The function, file and line of the call, and of those that it was inlined into. None if no call is there.
    pub(super) fn calls_before(&mut self, offset: u64) -> Vec<(String, String, u32)> {
        let frames = self.follows_call(offset).then(|| self.symbols.frames(offset - 1)).flatten();
        frames.into_iter().flatten().map(|frame| (frame.function, frame.file, frame.line)).collect()
    }
}
