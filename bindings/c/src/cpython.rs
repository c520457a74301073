//! The walker that the Python package makes.

use std::ffi::c_void;

use heapwalk::cpython::{Cpython, Interpreter};
use heapwalk::{Address, Statics};

use crate::any_walker::{Change, CountingWalker, RuntimeForC};
use crate::arguments::{Struct, Structs};
use crate::boundary::{Out, Status, call_for, required};
use crate::packages::{CEntry, FOR_AN_ENTRY};
use crate::walker::Walker;

type Visit = unsafe extern "C" fn(*const c_void, *mut c_void) -> i32;
type Line = unsafe extern "C" fn(*const c_void, u32, *mut c_void);
type Traverse = unsafe extern "C" fn(*const c_void, *const c_void, Visit, *mut c_void);
type IsTracing = unsafe extern "C" fn() -> bool;
type AllocationStack = unsafe extern "C" fn(*const c_void, Line, *mut c_void);

#[derive(Debug)]
#[repr(C)]
pub struct CInterpreter {
    struct_size: usize,
    traverse: Option<Traverse>,
    is_tracing: Option<IsTracing>,
    allocation_stack: Option<AllocationStack>,
}

struct Callbacks(Traverse, IsTracing, AllocationStack);

fn pointer(address: Address) -> *const c_void {
    address.get() as *const c_void
}

impl Interpreter for Callbacks {
    fn traverse(&self, object: Address, class: Address, mut each: &mut dyn FnMut(Address) -> bool) {
        unsafe extern "C" fn visit(target: *const c_void, each: *mut c_void) -> i32 {
            // SAFETY: it is the argument below, which outlives the call.
            let each = unsafe { &mut *each.cast::<&mut dyn FnMut(Address) -> bool>() };
            (!target.is_null() && !each(target.into())).into()
        }
        // SAFETY: the header asks that the walker be given only live objects, under the interpreter's lock.
        unsafe { self.0(pointer(object), pointer(class), visit, (&raw mut each).cast()) }
    }

    fn is_tracing(&self) -> bool {
        // SAFETY: the header asks that the walker be used only under the interpreter's lock.
        unsafe { self.1() }
    }

    fn allocation_stack(&self, block: Address, mut each: &mut dyn FnMut(Address, u32)) {
        unsafe extern "C" fn line(file: *const c_void, line: u32, each: *mut c_void) {
            // SAFETY: it is the argument below, which outlives the call.
            let each = unsafe { &mut *each.cast::<&mut dyn FnMut(Address, u32)>() };
            each(file.into(), line);
        }
        // SAFETY: as above. The block is only looked up.
        unsafe { self.2(pointer(block), line, (&raw mut each).cast()) }
    }
}

impl RuntimeForC for Cpython {
    const HAS_FIELD_TEXTS: bool = false;

    fn counting(walker: &heapwalk::Walker<Self>) -> Option<&dyn CountingWalker> {
        Some(walker)
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn heapwalk_cpython_walker_new<'a>(
    entries: Structs<'a, CEntry<'a>>,
    count: usize,
    interpreter: Struct<'a, CInterpreter>,
    is_whole_heap: bool,
    out: Out<'_, Box<Walker>>,
) -> Status {
    let cpython = || {
        let given = interpreter.get("interpreter")?;
        // SAFETY: the header asks for an array of `count` entries.
        let mut cpython = Cpython::new(&unsafe { entries.entries(count) }?)?;
        cpython.set_whole_heap(is_whole_heap);
        cpython.set_interpreter(Callbacks(
            required(given.traverse, "traverse")?,
            required(given.is_tracing, "is_tracing")?,
            required(given.allocation_stack, "allocation_stack")?,
        ));
        Ok(cpython)
    };
    call_for(out, || {
        let mut walker = Walker::new(count.saturating_mul(FOR_AN_ENTRY), cpython)?;
        // The built-in types lie in the program's image, and own their dicts.
        walker.change(Change::Statics(if is_whole_heap { Statics::Enter } else { Statics::Stop }))?;
        Ok(walker)
    })
}
