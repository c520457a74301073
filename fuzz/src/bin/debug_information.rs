//! The heap of a stopped program, whose debug information is damaged. Each four bytes of input change one byte of it.
//!
//! `HEAPWALK_FUZZED` names the program. Its debug information is in a file of that name with `.debug` added.
#![no_main]

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use heapwalk::toolkit::native::{Inspector, LIBRARY, PRELOADED_NAME, Preloaded, Thread};
use object::{Object, ObjectSection};

struct Subject {
    id: u32,
    registry: u64,
    thread: Thread,
    /// Where heapwalk looks for the debug information.
    by_build_id: PathBuf,
    whole: Vec<u8>,
    /// The offset of each byte of DWARF in `whole`.
    offsets: Vec<usize>,
}

static SUBJECT: LazyLock<Subject> = LazyLock::new(|| {
    let program = env::var("HEAPWALK_FUZZED").unwrap();
    let folder = PathBuf::from(env::var("HEAPWALK_DEBUG_DIRS").unwrap());
    let whole = fs::read(format!("{program}.debug")).unwrap();
    let file = object::File::parse(&*whole).unwrap();
    let dwarf = file.sections().filter(|section| section.name().unwrap().starts_with(".debug_"));
    let ranges = dwarf.filter_map(|section| section.file_range());
    let offsets = ranges.flat_map(|(start, length)| start as usize..(start + length) as usize).collect();
    let id: String = file.build_id().unwrap().unwrap().iter().map(|byte| format!("{byte:02x}")).collect();
    let by_build_id = folder.join(format!(".build-id/{}/{}.debug", &id[..2], &id[2..]));
    fs::create_dir_all(by_build_id.parent().unwrap()).unwrap();

    let library = folder.join(PRELOADED_NAME);
    fs::write(&library, LIBRARY).unwrap();
    // The kernel hangs up on a stopped group once its parent is gone.
    let id = Command::new(program).env("LD_PRELOAD", library).process_group(0).spawn().unwrap().id();
    let process = PathBuf::from(format!("/proc/{id}"));
    while !fs::read_to_string(process.join("stat")).unwrap().contains(") T ") {}
    let registry = Preloaded::find(&process).unwrap().unwrap().registry();

    // It ends with the stack pointer and the instruction pointer.
    let call = fs::read_to_string(process.join("syscall")).unwrap();
    let mut last = call.split_whitespace().rev().map(|word| u64::from_str_radix(&word[2..], 16).unwrap());
    let mut registers = [None; 17];
    (registers[16], registers[7]) = (last.next(), last.next());
    Subject { id, registry, thread: Thread::new("main".into(), registers, None), by_build_id, whole, offsets }
});

libfuzzer_sys::fuzz_target!(|changes: &[u8]| {
    let Subject { id, registry, thread, by_build_id, whole, offsets } = &*SUBJECT;
    let mut damaged = whole.clone();
    for change in changes.chunks_exact(4) {
        let place = u32::from_le_bytes([change[0], change[1], change[2], 0]) as usize;
        damaged[offsets[place % offsets.len()]] = change[3];
    }
    fs::write(by_build_id, damaged).unwrap();
    let graph = Inspector::default().capture(*id, *registry, std::slice::from_ref(thread)).unwrap();
    let census = graph.census();
    assert_eq!(census.iter().map(|row| row.bytes()).sum::<u64>(), graph.size().bytes());
    // Or this would explore a program whose types are never read.
    assert!(
        changes.len() >= 4
            || census
                .iter()
                .any(|row| row.type_name().contains("Polygon") || row.type_name().contains("Part"))
    );
});
