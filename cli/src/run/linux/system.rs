//! The system calls that std lacks. Crates that wrap them cannot pass a real-time signal on.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_long, c_uint};
use std::fs::File;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;
use std::{io, ptr};

pub(super) use libc::{pid_t as Id, user_regs_struct as Registers};

fn checked(result: impl Into<c_long>) -> io::Result<c_long> {
    Some(result.into()).filter(|&result| result >= 0).ok_or_else(io::Error::last_os_error)
}

/// The requests of `ptrace` that take a number, and so touch none of our memory.
#[derive(Clone, Copy, Debug)]
pub(super) enum Trace {
    Seize,
    Interrupt,
    SetOptions(c_int),
    UntilSystemCall,
    Continue,
    /// With a signal to deliver, or 0.
    Detach(c_int),
}

pub(super) fn trace(thread: Id, request: Trace) -> io::Result<()> {
    let (request, number): (c_uint, c_int) = match request {
        Trace::Seize => (libc::PTRACE_SEIZE, 0),
        Trace::Interrupt => (libc::PTRACE_INTERRUPT, 0),
        Trace::SetOptions(options) => (libc::PTRACE_SETOPTIONS, options),
        Trace::UntilSystemCall => (libc::PTRACE_SYSCALL, 0),
        Trace::Continue => (libc::PTRACE_CONT, 0),
        Trace::Detach(signal) => (libc::PTRACE_DETACH, signal),
    };
    // SAFETY: none of these takes a pointer.
    checked(unsafe { libc::ptrace(request, thread, 0usize, c_long::from(number)) }).map(drop)
}

pub(super) fn registers(thread: Id) -> io::Result<Registers> {
    let mut registers = MaybeUninit::<Registers>::uninit();
    // SAFETY: on success the kernel has written all of them.
    unsafe {
        checked(libc::ptrace(libc::PTRACE_GETREGS, thread, 0usize, registers.as_mut_ptr()))
            .map(|_| registers.assume_init())
    }
}

pub(super) fn set_registers(thread: Id, registers: &Registers) -> io::Result<()> {
    // SAFETY: the kernel only reads them.
    checked(unsafe { libc::ptrace(libc::PTRACE_SETREGS, thread, 0usize, ptr::from_ref(registers)) }).map(drop)
}

/// For a thread that has stopped because it made one.
pub(super) fn new_process_of(thread: Id) -> io::Result<Id> {
    let mut id: libc::c_ulong = 0;
    // SAFETY: the kernel writes one word.
    checked(unsafe { libc::ptrace(libc::PTRACE_GETEVENTMSG, thread, 0usize, &raw mut id) }).map(|_| id as Id)
}

/// The next child or traced thread that has ended or stopped, and its status. It does not wait.
pub(super) fn next_change() -> Option<(Id, c_int)> {
    let mut status = 0;
    // SAFETY: the kernel writes only `status`.
    let id = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::WNOHANG | libc::WUNTRACED) };
    (id > 0).then_some((id, status))
}

pub(super) fn send(process: Id, signal: c_int) {
    // SAFETY: it touches no memory.
    unsafe { libc::kill(process, signal) };
}

#[derive(Clone, Copy)]
pub(super) struct Signals(libc::sigset_t);

/// A signal that was sent to us.
pub(super) struct Received {
    pub(super) signal: c_int,
    /// `None` if the kernel sent it, as it does for the terminal's keys.
    pub(super) sender: Option<Id>,
}

impl Signals {
    pub(super) fn of(signals: impl IntoIterator<Item = c_int>) -> Self {
        let mut set = MaybeUninit::uninit();
        // SAFETY: the first call initialises the set.
        unsafe {
            libc::sigemptyset(set.as_mut_ptr());
            signals.into_iter().for_each(|signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
            Self(set.assume_init())
        }
    }

    /// Makes these the signals that this thread blocks, and returns those that it blocked before.
    pub(super) fn block_only(self) -> Self {
        let mut before = self.0;
        // SAFETY: both sets are initialised.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, &mut before) };
        Self(before)
    }

    pub(super) fn block_only_in(self, command: &mut Command) {
        let block = move || {
            self.block_only();
            Ok(())
        };
        // SAFETY: setting the mask is one system call, which a forked child may make.
        unsafe { command.pre_exec(block) };
    }

    /// They must be blocked.
    pub(super) fn wait(self, most: Duration) -> Option<Received> {
        let timeout = libc::timespec { tv_sec: most.as_secs() as _, tv_nsec: most.subsec_nanos().into() };
        let mut information = MaybeUninit::<libc::siginfo_t>::zeroed();
        // SAFETY: the record is initialised, and has a sender's id if a process sent the signal.
        unsafe {
            let signal =
                checked(libc::sigtimedwait(&self.0, information.as_mut_ptr(), &timeout)).ok()? as c_int;
            let information = information.assume_init();
            Some(Received { signal, sender: (information.si_code <= 0).then(|| information.si_pid()) })
        }
    }
}

/// Whether it was ignored.
pub(super) fn restore_default(signal: c_int) -> bool {
    // SAFETY: it installs no handler.
    unsafe { libc::signal(signal, libc::SIG_DFL) == libc::SIG_IGN }
}

static WAS_BROKEN_PIPE_IGNORED: AtomicBool = AtomicBool::new(false);

/// Rust ignores SIGPIPE before `main`, so only the loader can call this early enough.
#[used]
#[unsafe(link_section = ".init_array")]
static NOTE_BROKEN_PIPE: extern "C" fn() = {
    extern "C" fn note() {
        WAS_BROKEN_PIPE_IGNORED.store(restore_default(libc::SIGPIPE), Relaxed);
    }
    note
};

pub(super) fn was_broken_pipe_ignored() -> bool {
    WAS_BROKEN_PIPE_IGNORED.load(Relaxed)
}

/// If so, a terminal that hangs up tells only us.
pub(super) fn leads_session() -> bool {
    // SAFETY: it touches no memory.
    unsafe { libc::getsid(0) == std::process::id() as Id }
}

pub(super) fn ignore_in(command: &mut Command, signal: c_int) {
    // SAFETY: it is one system call, and installs no handler.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, libc::SIG_IGN);
            Ok(())
        })
    };
}

/// Ends us as a signal ended the program, so that whoever waits for us sees the same. It leaves no core of ours.
pub(super) fn die_like(status: ExitStatus) {
    let Some(signal) = status.signal() else { return };
    // SAFETY: it touches no memory.
    unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong) };
    restore_default(signal);
    Signals::of([]).block_only();
    send(std::process::id() as Id, signal);
}

/// A file that is on no disk, and that programs we start do not inherit.
pub(super) fn file_in_memory(name: &CStr) -> io::Result<File> {
    // SAFETY: the name ends in NUL, and the new descriptor is ours alone.
    unsafe {
        checked(libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC))
            .map(|file| File::from_raw_fd(file as c_int))
    }
}

/// So that a pipe ends when the program closes it.
pub(super) fn give_up_input_and_output() -> io::Result<()> {
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    // SAFETY: the standard streams stay open, on another file.
    [0, 1]
        .into_iter()
        .try_for_each(|stream| checked(unsafe { libc::dup2(nothing.as_raw_fd(), stream) }).map(drop))
}
