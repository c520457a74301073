//! From an address of the code to functions, files and lines.

use addr2line::{LookupContinuation, LookupResult};

use super::{DebugInformation, FileId};

/// One frame of an allocation stack. What is not known is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::native) struct Call {
    pub(in crate::native) function: String,
    pub(in crate::native) file: String,
    pub(in crate::native) line: u32,
}

impl DebugInformation {
    /// With those that were inlined, the innermost first. There is at least one.
    pub(in crate::native) fn calls_at(&mut self, file: FileId, code: u64) -> Vec<Call> {
        let mut calls = self.calls_by_line_tables(file, code).unwrap_or_default();
        let elf = self.elf(file);
        let outermost = calls.pop().unwrap_or_default();
        let function = match elf.symbol_at(code) {
            _ if !outermost.function.is_empty() => outermost.function,
            Some(symbol) => symbol.demangled().into_owned(),
            None => format!("{}+{code:#x}", elf.path.file_name().unwrap_or_default().to_string_lossy()),
        };
        calls.push(Call { function, ..outermost });
        calls
    }

    fn calls_by_line_tables(&mut self, file: FileId, code: u64) -> Option<Vec<Call>> {
        let own = &mut self.files[file.0];
        if own.lines.is_none() {
            own.lines = addr2line::Context::from_arc_dwarf(own.dwarf.clone()).ok();
        }
        let mut lookup = own.lines.as_ref()?.find_frames(code);
        let mut frames = loop {
            lookup = match lookup {
                LookupResult::Output(frames) => break frames.ok()?,
                LookupResult::Load { load, continuation } => {
                    continuation.resume(self.units.split.get(&load.dwo_id).cloned())
                }
            };
        };
        let calls = std::iter::from_fn(|| frames.next().ok()?).map(|frame| Call {
            function: frame
                .function
                .and_then(|name| Some(name.demangle().ok()?.into_owned()))
                .unwrap_or_default(),
            file: frame.location.as_ref().and_then(|location| location.file).unwrap_or_default().to_owned(),
            line: frame.location.and_then(|location| location.line).unwrap_or(0),
        });
        Some(calls.collect())
    }
}
