//! Names from a Haskell program's source: those of its code, and of its records' fields.

use heapwalk::ghc::{CodeNames, Ghc, RecordField};
use heapwalk::toolkit::fallible::reserved;
use heapwalk::toolkit::symbols::Resolver;

use crate::allocation::boxed;
use crate::any_walker::Change;
use crate::arguments::{Structs, Text};
use crate::boundary::{Result, Status};
use crate::walker::{Walker, change};

/// More than a walker allocates for a record or a field, apart from its name.
const FOR_A_NAME: usize = 256;

#[derive(Debug)]
#[repr(C)]
pub struct CGhcField<'a> {
    struct_size: usize,
    name: Text<'a>,
    pointers: i32,
}

#[derive(Debug)]
pub enum Naming<'a> {
    Code,
    Fields { constructor: &'a str, fields: Vec<(&'a str, Option<u32>)> },
}

impl Naming<'_> {
    pub fn most_bytes(&self) -> usize {
        let Self::Fields { constructor, fields } = self else { return 0 };
        fields.iter().map(|(name, _)| name).chain([constructor]).map(|name| FOR_A_NAME + name.len()).sum()
    }

    pub fn apply(self, ghc: &mut Ghc) {
        match self {
            Self::Code => ghc.set_symbols(open_symbols),
            Self::Fields { constructor, fields } => {
                let fields = fields
                    .into_iter()
                    .map(|(name, pointers)| RecordField { name: name.to_owned(), pointers });
                ghc.name_fields(constructor.to_owned(), fields.collect());
            }
        }
    }
}

fn open_symbols() -> Option<Box<dyn CodeNames>> {
    Some(boxed(Resolver::new().ok()?).ok()?)
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_ghc_name_code(walker: Option<&mut Walker>) -> Status {
    change(walker, || Ok(Change::HaskellNames(Naming::Code)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_ghc_name_fields<'a>(
    walker: Option<&mut Walker>,
    constructor: Text<'a>,
    fields: Structs<'a, CGhcField<'a>>,
    count: usize,
) -> Status {
    let naming = || -> Result<_> {
        // SAFETY: the header asks for an array of `count` fields.
        let given = unsafe { fields.elements(count, "fields") }?;
        let mut fields = reserved(count)?;
        for field in given.iter() {
            fields.push((field.name.required("name")?, field.pointers.try_into().ok()));
        }
        Ok(Naming::Fields { constructor: constructor.required("constructor")?, fields })
    };
    change(walker, || naming().map(Change::HaskellNames))
}
