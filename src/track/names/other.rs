//! Names addresses with the `backtrace` crate, where programs are not read as on Linux.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::SourceFrame;
use crate::graph::fallible::OutOfMemory;

/// That crate has a global lock, which a thread of the parent may have held. So a child has no names.
pub(in crate::track) static IS_CHILD: AtomicBool = AtomicBool::new(false);

/// Names addresses in this process.
#[derive(Debug)]
pub struct Resolver(Vec<SourceFrame>);

impl Resolver {
    /// It knows the code that is loaded now.
    pub fn new() -> Result<Self, OutOfMemory> {
        Ok(Self(Vec::new()))
    }

    /// The calls that the instruction at `address` lies in, the innermost first.
    pub fn frames(&mut self, address: usize) -> Result<&[SourceFrame], OutOfMemory> {
        self.0.clear();
        if !IS_CHILD.load(Relaxed) {
            // It takes a return address, and looks at the byte before.
            backtrace::resolve(std::ptr::without_provenance_mut(address.wrapping_add(1)), |symbol| {
                self.0.push(SourceFrame {
                    function: symbol.name().map_or(String::new(), |name| format!("{name:#}")),
                    file: symbol.filename().map(|file| file.to_string_lossy().into()).unwrap_or_default(),
                    line: symbol.lineno().unwrap_or(0),
                });
            });
        }
        Ok(&self.0)
    }
}
