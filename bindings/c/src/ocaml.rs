//! What the OCaml package tells its walker besides the layout: its code, and names for graphs.

use std::ffi::c_void;
use std::sync::Arc;

use heapwalk::ocaml::{Clues, Code, Description, Ocaml, Value};
use heapwalk::toolkit::fallible::{OutOfMemory, shown};
use heapwalk::toolkit::symbols::Resolver;
use heapwalk::{Address, Graph, Trace};

use crate::allocation::with_reserve;
use crate::any_walker::{Change, RuntimeForC};
use crate::arguments::{Struct, Structs, Text};
use crate::boundary::{Result, Status, required};
use crate::walker::{Walker, change};

/// More than sharing a description allocates.
const FOR_A_HANDLE: usize = 1024;

pub type CodeTable = unsafe extern "C" fn(*const c_void) -> *const c_void;

#[derive(Debug)]
pub enum Setting {
    CodeTable(CodeTable),
    Description(Arc<Description>),
}

impl RuntimeForC for Ocaml {
    const HAS_FIELD_TEXTS: bool = true;

    fn set_for_ocaml(&mut self, setting: Setting) -> Result<()> {
        match setting {
            Setting::Description(description) => self.set_description(description),
            Setting::CodeTable(lookup) => self.set_code_table(move |code| {
                // SAFETY: whoever gave the function promised that it takes any address.
                let found = unsafe { lookup(code.get() as *const c_void) };
                (!found.is_null()).then(|| Address::from(found))
            }),
        }
        Ok(())
    }

    fn clues(walker: &heapwalk::Walker<Self>, trace: &Trace) -> Option<Clues> {
        walker.clues(trace)
    }
}

/// The program's files are opened only if there is code to name.
pub fn name(graph: &mut Graph, clues: Clues) {
    let mut resolver = None;
    clues.name(graph, &mut |address| -> std::result::Result<Code, OutOfMemory> {
        let resolver = match &mut resolver {
            Some(resolver) => resolver,
            missing => missing.insert(Resolver::new()?),
        };
        resolver.frames(address.get() as usize)?.last().map_or(Ok(Code::default()), |frame| {
            Ok(Code { symbol: shown(&frame.function)?, file: shown(&frame.file)?, line: frame.line })
        })
    });
}

#[derive(Debug)]
#[repr(C)]
pub struct COcamlField<'a> {
    struct_size: usize,
    type_name: Text<'a>,
    name: Text<'a>,
    shape: u32,
    tag: u32,
    target: u32,
}

#[derive(Debug)]
#[repr(C)]
pub struct COcamlValue<'a> {
    struct_size: usize,
    address: *const c_void,
    name: Text<'a>,
    shape: u32,
    stack: u32,
    is_module: bool,
}

#[derive(Debug)]
#[repr(C)]
pub struct COcamlCall<'a> {
    struct_size: usize,
    function: Text<'a>,
    file: Text<'a>,
    stack: u32,
    line: u32,
}

#[derive(Debug)]
#[repr(C)]
pub struct COcamlNames<'a> {
    struct_size: usize,
    fields: Structs<'a, COcamlField<'a>>,
    field_count: usize,
    values: Structs<'a, COcamlValue<'a>>,
    value_count: usize,
    calls: Structs<'a, COcamlCall<'a>>,
    call_count: usize,
    is_of_whole_heap: bool,
}

impl COcamlNames<'_> {
    fn description(&self) -> Result<Description> {
        // SAFETY: the header asks for arrays of these counts.
        let (fields, values, calls) = unsafe {
            (
                self.fields.elements(self.field_count, "fields")?,
                self.values.elements(self.value_count, "values")?,
                self.calls.elements(self.call_count, "calls")?,
            )
        };
        let mut description = Description::new(self.is_of_whole_heap);
        for field in fields {
            let case = (field.shape, field.tag, field.type_name.required("type_name")?);
            description.add_field(case, field.name.required("name")?, field.target)?;
        }
        for &COcamlValue { address, name, shape, stack, is_module, .. } in values {
            let name = shown(name.optional("name")?.unwrap_or_default())?;
            description.add_value(Value { address: address.into(), name, is_module, shape, stack })?;
        }
        for call in calls {
            // A source file's name need not be UTF-8, and the program did not choose to pass it.
            let [function, file] =
                [call.function, call.file].map(|text| text.required("").unwrap_or_default());
            description.add_call(call.stack, function, file, call.line)?;
        }
        Ok(description)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_ocaml_set_code_table(
    walker: Option<&mut Walker>,
    code_table: Option<CodeTable>,
) -> Status {
    change(walker, || Ok(Change::Ocaml(Setting::CodeTable(required(code_table, "code_table")?))))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_ocaml_set_names(
    walker: Option<&mut Walker>,
    names: Struct<'_, COcamlNames<'_>>,
) -> Status {
    change(walker, || {
        let description = names.get("names")?.description()?;
        with_reserve(FOR_A_HANDLE, || Ok(Change::Ocaml(Setting::Description(Arc::new(description)))))
    })
}
