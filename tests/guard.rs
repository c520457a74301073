//! The guard inside a Rust host. Signal handlers belong to the whole process, so
//! each test runs in a child. `bindings/c/tests/guard.c` has the other hosts.
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#![allow(clippy::undocumented_unsafe_blocks)] // Plain system calls on our own child process.

#[path = "common/sources.rs"]
mod sources;

use std::hint::black_box;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, mem, ptr};

use heapwalk::{
    Address, Fault, Field, GapReason, Header, Kind, Memory, ReadError, Runtime, Source, Visitor, Walker,
};

const WILD: Address = Address::new(0x1000);
const FINISHED: &str = "the child reached its end";

/// Runs the current test again in a child, where it calls `scenario`.
fn in_child(scenario: impl FnOnce()) -> Output {
    if env::var_os("HEAPWALK_TEST_CHILD").is_some() {
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) };
        scenario();
        eprintln!("{FINISHED}");
        std::process::exit(0);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", &test, "--nocapture"]).env("HEAPWALK_TEST_CHILD", "1").output().unwrap()
}

#[track_caller]
fn survives(scenario: impl FnOnce()) {
    let output = in_child(scenario);
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.contains(FINISHED), "{}\n{errors}", output.status);
}

fn read(source: &Source, address: Address) -> Result<u64, ReadError> {
    let mut bytes = [0; 8];
    source.read(address, &mut bytes).map(|()| u64::from_ne_bytes(bytes))
}

#[track_caller]
fn assert_reads_work(source: &Source) {
    let word = 0x1234_5678_9abc_def0_u64;
    assert_eq!(read(source, (&raw const word).into()), Ok(word));
    for address in [WILD, Address::new(0), Address::new(1 << 63), Address::new(u64::MAX - 3)] {
        assert_eq!(read(source, address), Err(ReadError::Unreadable { address }));
    }
}

/// After this, a read that succeeds went through the guard.
fn deny_system_call_reads() {
    if sources::is_emulated() {
        return;
    }
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, libc::SYS_process_vm_readv as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) }, 0);
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) }, 0);
}

fn map(pages: usize, flags: i32, file: i32) -> *mut u8 {
    let start = unsafe {
        libc::mmap(ptr::null_mut(), pages * 4096, libc::PROT_READ | libc::PROT_WRITE, flags, file, 0)
    };
    assert_ne!(start, libc::MAP_FAILED);
    start.cast()
}

fn handler_of(signal: i32) -> usize {
    let mut action: libc::sigaction = unsafe { mem::zeroed() };
    unsafe { libc::sigaction(signal, ptr::null(), &mut action) };
    action.sa_sigaction
}

/// Every object is one word that points at [`WILD`]. It calls its function first.
struct Wild(fn());

impl Runtime for Wild {
    type Cache = ();

    fn header(&self, (): &mut (), memory: &Memory, address: Address) -> Result<Header, Fault> {
        Ok(Header::new(Kind::Record, memory.word(address)?, 8))
    }

    fn pointers(&self, (): &mut (), _: &Memory, _: Address, visitor: &mut impl Visitor) -> Result<(), Fault> {
        self.0();
        visitor.pointer(Field::numbered(0), WILD);
        Ok(())
    }

    fn type_name(&self, _: &Memory, _: u64) -> String {
        "Wild".into()
    }
}

fn first_gap(walker: &Walker<Wild>) -> heapwalk::Gap {
    let object = Box::new(0u64);
    walker.measure([Address::from(&raw const *object)]).gaps()[0].clone()
}

#[test]
fn the_guard_needs_no_system_call_to_read() {
    survives(|| {
        deny_system_call_reads();
        assert_reads_work(&Source::guarded());
    });
}

#[test]
fn system_calls_install_no_handler() {
    survives(|| {
        let before = [libc::SIGSEGV, libc::SIGBUS].map(handler_of);
        assert_reads_work(&Source::system_calls());
        assert_eq!(
            first_gap(&Walker::with_source(Wild(|| {}), Source::system_calls())).reason(),
            GapReason::Unreadable
        );
        Walker::new(Wild(|| {}));
        assert_eq!([libc::SIGSEGV, libc::SIGBUS].map(handler_of), before);
    });
}

#[test]
fn a_sandbox_that_denies_the_fallback_is_named() {
    survives(|| {
        deny_system_call_reads();
        let gap = first_gap(&Walker::with_source(Wild(|| {}), Source::system_calls()));
        assert_eq!(gap.reason(), GapReason::Unsupported);
        assert!(gap.to_string().starts_with("the system denies process_vm_readv (errno 1)"), "{gap}");
    });
}

#[test]
fn reads_end_exactly_at_a_protected_page() {
    survives(|| {
        let start = map(2, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1);
        let expected: Vec<u8> = (0..4096).map(|index| (index % 251) as u8).collect();
        unsafe { start.copy_from(expected.as_ptr(), 4096) };
        assert_eq!(unsafe { libc::mprotect(start.add(4096).cast(), 4096, libc::PROT_NONE) }, 0);
        for (source, length) in sources::of_this_process()
            .iter()
            .flat_map(|source| (0..40).chain([4096]).map(move |length| (source, length)))
        {
            let (from, mut out) = (Address::from(start).plus(4096 - length as u64), vec![0xFF; length + 1]);
            assert_eq!(source.read(from, &mut out[..length]), Ok(()));
            assert_eq!((&out[..length], out[length]), (&expected[4096 - length..], 0xFF));
            assert_eq!(source.read(from, &mut out), Err(ReadError::Unreadable { address: from }));
        }
    });
}

#[test]
fn a_truncated_file_raises_sigbus() {
    survives(|| {
        let file = unsafe { libc::memfd_create(c"heapwalk".as_ptr(), 0) };
        assert_eq!(unsafe { libc::ftruncate(file, 4096) }, 0);
        let address = map(1, libc::MAP_SHARED, file).into();
        assert_eq!(read(&Source::guarded(), address), Ok(0));
        assert_eq!(unsafe { libc::ftruncate(file, 0) }, 0);
        for source in sources::of_this_process() {
            assert_eq!(read(&source, address), Err(ReadError::Unreadable { address }));
        }
        deny_system_call_reads();
        assert_eq!(read(&Source::guarded(), address), Err(ReadError::Unreadable { address }));
    });
}

#[test]
fn a_stack_overflow_keeps_its_message() {
    fn descend(depth: u64) -> u64 {
        if black_box(true) { descend(black_box([depth; 64])[0] + 1) + black_box(1) } else { 0 }
    }
    let output = in_child(|| {
        assert_reads_work(&Source::guarded());
        black_box(descend(0));
    });
    assert!(String::from_utf8_lossy(&output.stderr).contains("has overflowed its stack"));
}

#[test]
fn the_hosts_own_fault_is_still_fatal() {
    let output = in_child(|| {
        assert_reads_work(&Source::guarded());
        black_box(unsafe { libc::strlen(black_box(ptr::without_provenance(WILD.get() as usize))) });
    });
    assert_eq!(output.status.signal(), Some(libc::SIGSEGV));
}

/// Rust's handler answers a signal that is not its own by restoring the default.
#[test]
fn a_signal_forwarded_in_the_middle_of_a_walk() {
    survives(|| {
        deny_system_call_reads();
        let walker = Walker::new(Wild(|| _ = unsafe { libc::raise(libc::SIGSEGV) }));
        assert_eq!(first_gap(&walker).reason(), GapReason::Unreadable);
        assert_reads_work(&Source::guarded());
    });
}

#[test]
fn blocked_signals() {
    survives(|| {
        assert_reads_work(&Source::guarded());
        for signal in [libc::SIGSEGV, libc::SIGBUS] {
            let mut blocked = unsafe { mem::zeroed() };
            unsafe { libc::sigaddset(&mut blocked, signal) };
            assert_eq!(unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, ptr::null_mut()) }, 0);
            assert_reads_work(&Source::guarded());
        }
        deny_system_call_reads();
        assert_eq!(read(&Source::guarded(), WILD), Err(ReadError::Denied { errno: libc::EPERM }));
    });
}

#[test]
fn a_forked_child_reads_its_own_memory() {
    survives(|| {
        let mut word = 1u64;
        let (address, sources) = ((&raw mut word).into(), sources::of_this_process());
        sources.iter().for_each(assert_reads_work);
        let child = unsafe { libc::fork() };
        if child == 0 {
            unsafe { ptr::with_exposed_provenance_mut::<u64>(Address::get(address) as usize).write(2) };
            let is_right =
                sources.iter().all(|source| read(source, address) == Ok(2) && read(source, WILD).is_err());
            unsafe { libc::_exit(if is_right { 0 } else { 1 }) };
        }
        let mut status = -1;
        assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
    });
}

/// The losers have no other way to read. Each round is a new process, since the race is run only once.
#[test]
fn threads_race_to_install_and_fault_together() {
    const THREADS: usize = 4;
    let race = || {
        let ready = AtomicUsize::new(0);
        std::thread::scope(|threads| {
            for _ in 0..THREADS {
                threads.spawn(|| {
                    ready.fetch_add(1, Ordering::SeqCst);
                    while ready.load(Ordering::SeqCst) < THREADS {
                        std::hint::spin_loop();
                    }
                    (0..20).for_each(|_| assert_reads_work(&Source::guarded()));
                });
            }
        });
    };
    survives(|| {
        deny_system_call_reads();
        for _ in 0..50 {
            let (child, mut status) = (unsafe { libc::fork() }, -1);
            if child == 0 {
                unsafe { libc::_exit(std::panic::catch_unwind(race).is_err().into()) };
            }
            assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
        }
    });
}

#[test]
fn system_calls_read_after_the_first_thread_has_exited() {
    survives(|| match unsafe { libc::fork() } {
        // In a forked child, this thread is the first.
        0 => {
            std::thread::spawn(|| {
                while !std::fs::read_to_string("/proc/self/stat").unwrap().contains(") Z ") {
                    std::thread::yield_now();
                }
                let word = 7u64;
                let is_read = read(&Source::system_calls(), (&raw const word).into()) == Ok(word);
                unsafe { libc::_exit((!is_read).into()) };
            });
            unsafe { libc::syscall(libc::SYS_exit, 1) };
        }
        child => {
            let mut status = 0;
            assert_eq!((unsafe { libc::waitpid(child, &mut status, 0) }, status), (child, 0));
        }
    });
}
