//! From one frame of a stack to its caller's, by `.eh_frame`.

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, RegisterRule, UnwindContext, UnwindSection, X86_64,
};
use object::{Object, ObjectSection};

use super::{DebugInformation, FileId, elf};

/// Those that are known, by DWARF's numbers. The last is the address of the code.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::native) struct Registers(pub(in crate::native) [Option<u64>; 17]);

impl Registers {
    pub(super) fn get(&self, register: gimli::Register) -> Option<u64> {
        *self.0.get(usize::from(register.0))?
    }

    pub(in crate::native) fn stack_pointer(&self) -> Option<u64> {
        self.get(X86_64::RSP)
    }

    pub(in crate::native) fn code(&self) -> Option<u64> {
        self.get(X86_64::RA)
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::native) struct Frame {
    pub(in crate::native) file: FileId,
    /// In the file's own terms, and within the instruction that is running or calling.
    pub(in crate::native) code: u64,
    pub(in crate::native) registers: Registers,
    /// Where its caller's stack pointer was, if that can be told.
    pub(in crate::native) end: Option<u64>,
}

impl DebugInformation {
    /// The registers of the caller, as far as a call keeps them.
    pub(in crate::native) fn caller_of(
        &self,
        frame: &Frame,
        mut word_at: impl FnMut(u64) -> Option<u64>,
    ) -> Option<Registers> {
        let file = &self.elf(frame.file).loaded;
        let address_of = |name| Some(file.section_by_name(name)?.address());
        let bases = BaseAddresses::default()
            .set_eh_frame(address_of(".eh_frame")?)
            .set_eh_frame_hdr(address_of(".eh_frame_hdr")?);
        let frames = EhFrame::from(elf::section(file, Some(".eh_frame")));
        let header = EhFrameHdr::from(elf::section(file, Some(".eh_frame_hdr"))).parse(&bases, 8).ok()?;
        let mut context = UnwindContext::new();
        let table = header.table()?;
        let row = table
            .unwind_info_for_address(&frames, &bases, &mut context, frame.code, EhFrame::cie_from_offset)
            .ok()?;
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else { return None };
        let end = frame.registers.get(register)?.wrapping_add_signed(offset);

        let mut caller = Registers::default();
        for register in
            [X86_64::RBX, X86_64::RBP, X86_64::R12, X86_64::R13, X86_64::R14, X86_64::R15, X86_64::RA]
        {
            caller.0[usize::from(register.0)] = match row.register(register) {
                RegisterRule::Offset(offset) => word_at(end.wrapping_add_signed(offset)),
                RegisterRule::Register(other) => frame.registers.get(other),
                RegisterRule::Undefined | RegisterRule::SameValue if register != X86_64::RA => {
                    frame.registers.get(register)
                }
                _ => None,
            };
        }
        caller.0[usize::from(X86_64::RSP.0)] = Some(end);
        Some(caller)
    }
}
