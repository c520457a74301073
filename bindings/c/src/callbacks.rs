//! A table's calls into C, and the calls that come back from them.

use std::ffi::{CStr, c_char, c_void};

use heapwalk::table::{Report, Type};
use heapwalk::{Address, Fault, GapReason, Memory};

use crate::arguments::Text;
use crate::boundary::{Error, Result, Status, call, required};
use crate::codes::{KINDS, ROLES, code, decode};
use crate::read::lending;

#[derive(Debug)]
#[repr(C)]
pub struct CDescription {
    struct_size: usize,
    bytes: u64,
    kind: u32,
    is_static: bool,
    name: *const c_char,
}

// C may return any number, so these do not say `Status`.
pub type Describe = unsafe extern "C" fn(*mut c_void, *const c_void, &mut CDescription) -> i32;
pub type Pointers = unsafe extern "C" fn(*mut c_void, *const c_void, &mut Report<'_>) -> i32;
pub type FieldName = unsafe extern "C" fn(*mut c_void, u32) -> *const c_char;
pub type Label = unsafe extern "C" fn(*mut c_void, *const c_void, *mut u8, usize);

fn outcome(status: i32) -> std::result::Result<(), Fault> {
    let is = |known: Status| status == known as i32;
    if is(Status::Ok) || is(Status::Enough) {
        Ok(())
    } else if is(Status::Unreadable) {
        Err(GapReason::Unreadable.into())
    } else if is(Status::Unsupported) {
        Err(GapReason::UnknownSize.into())
    } else {
        Err(GapReason::UnknownHeader.into())
    }
}

/// The first argument of one type's callbacks, as a number that threads can share.
#[derive(Clone, Copy, Debug)]
pub struct Context(Address);

fn pointer(address: Address) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address.get() as usize)
}

impl Context {
    /// # Safety
    /// Each callback that it is used with keeps the header's rules: any thread that
    /// walks may call it with this pointer and any address, and it returns.
    pub unsafe fn new(context: *mut c_void) -> Self {
        Self(context.into())
    }

    pub fn label(self, callback: Label, memory: &Memory, object: Address) -> String {
        // More than 80 characters of any width, so that a cut shows.
        let mut label = [0; 400];
        // SAFETY: see `new`. The buffer has the room that it is said to have.
        lending(memory, || unsafe {
            callback(pointer(self.0), pointer(object), label.as_mut_ptr(), label.len())
        });
        memory.text_of_bytes(label.split(|&byte| byte == 0).next().unwrap_or_default())
    }

    pub fn describing(self, found: Type, callback: Describe) -> Type {
        found.describe_with(move |memory, object, description| {
            let mut shown = CDescription {
                struct_size: size_of::<CDescription>(),
                bytes: description.bytes,
                kind: code(KINDS, description.kind),
                is_static: description.is_static,
                name: pointer(description.name).cast(),
            };
            // SAFETY: the promise that `new` asks for.
            outcome(lending(memory, || unsafe { callback(pointer(self.0), pointer(object), &mut shown) }))?;
            description.kind = *KINDS.get(shown.kind as usize).ok_or(GapReason::UnknownHeader)?;
            (description.bytes, description.is_static) = (shown.bytes, shown.is_static);
            description.name = shown.name.into();
            Ok(())
        })
    }

    pub fn reporting_pointers(self, found: Type, callback: Pointers) -> Type {
        found.pointers_with(move |memory, object, report| {
            // SAFETY: the promise that `new` asks for.
            outcome(lending(memory, || unsafe { callback(pointer(self.0), pointer(object), report) }))
        })
    }

    pub fn naming(self, found: Type, callback: FieldName) -> Type {
        // SAFETY: the promise that `new` asks for, and the header says that a name is a C string.
        found.field_names_from_memory(move |memory, number| unsafe {
            let name = lending(memory, || callback(pointer(self.0), number));
            (!name.is_null()).then(|| memory.text_of_bytes(CStr::from_ptr(name).to_bytes()))
        })
    }
}

/// A callback may ignore the status, so a refused report also leaves a gap.
fn reporting(report: Option<&mut Report<'_>>, work: impl FnOnce(&mut Report<'_>) -> Result<()>) -> Status {
    call(|| {
        let report = required(report, "report")?;
        work(report).inspect_err(|_| report.hidden())?;
        if report.has_enough() { Err(Error(Status::Enough, "a budget has run out".into())) } else { Ok(()) }
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_report_field(
    report: Option<&mut Report<'_>>,
    number: u32,
    word: u64,
    role: u32,
    target: Text<'_>,
) -> Status {
    reporting(report, |report| {
        report.field(number, word, decode(ROLES, role.into(), "role")?, target.optional("target")?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_report_element(
    report: Option<&mut Report<'_>>,
    index: u64,
    word: u64,
    role: u32,
    target: Text<'_>,
) -> Status {
    reporting(report, |report| {
        report.element(index, word, decode(ROLES, role.into(), "role")?, target.optional("target")?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_report_buffer(
    report: Option<&mut Report<'_>>,
    number: u32,
    start: *const c_void,
    bytes: u64,
) -> Status {
    reporting(report, |report| {
        report.buffer(number, start.into(), bytes);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn heapwalk_report_external(
    report: Option<&mut Report<'_>>,
    start: *const c_void,
    bytes: u64,
) -> Status {
    reporting(report, |report| {
        report.external(start.into(), Some(bytes).filter(|&bytes| bytes != u64::MAX));
        Ok(())
    })
}
