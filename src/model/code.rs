//! What a program's own files tell of its code.

/// What is known of an address at which a function begins. Symbols are as the linker spells them.
#[derive(Clone, Copy, Debug)]
pub struct CodeAt<'c> {
    /// The symbol of that very address.
    pub symbol: Option<&'c str>,
    /// That of the nearest function before it, in the same file.
    pub before: Option<&'c str>,
    /// That of the nearest function after it.
    pub after: Option<&'c str>,
    /// The file and line, if debug information has a row that begins there.
    pub line: Option<(&'c str, u32)>,
}

/// Looks up code. It may read files.
pub trait CodeNames {
    /// `None` if the address is in no file that can be read.
    fn code_at(&mut self, address: u64) -> Option<CodeAt<'_>>;
}
