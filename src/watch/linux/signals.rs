//! Keeps the host's signals from our threads and children, and hears the one that asks for a snapshot.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use crate::watch::Error;

/// A thread raises these itself, and the kernel kills one that has them blocked.
const FAULTS: [c_int; 7] =
    [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, libc::SIGSYS, libc::SIGABRT];
/// Its deadline, and the usual ways to end a process.
const END_A_CHILD: [c_int; 3] = [libc::SIGALRM, libc::SIGINT, libc::SIGTERM];

/// How often each signal has come.
static HEARD: [AtomicU32; 129] = [const { AtomicU32::new(0) }; 129];

/// Returns the mask from before.
fn block_all_but(signals: &[&[c_int]]) -> libc::sigset_t {
    // SAFETY: zeros are a valid set, and the calls write only these two.
    unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        signals.iter().copied().flatten().for_each(|&signal| _ = libc::sigdelset(&mut blocked, signal));
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut before);
        before
    }
}

/// A thread or a child that `work` starts has them blocked for good.
pub(in crate::watch) fn with_signals_blocked<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(libc::sigset_t);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: it only reads the set.
            unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
        }
    }
    let _restore = Restore(block_all_but(&[&FAULTS]));
    work()
}

/// For a child. No handler of the host's can run afterwards, and what is sent to all of the host's processes, such
/// as the signal that asks for a snapshot, does not end it.
pub(super) fn forget_the_hosts_handlers() {
    for signal in FAULTS.into_iter().chain(END_A_CHILD) {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    crate::memory::install_guard_anew();
    block_all_but(&[&FAULTS, &END_A_CHILD]);
}

extern "C" fn note(signal: c_int) {
    HEARD.get(signal as usize).inspect(|count| _ = count.fetch_add(1, Relaxed));
}

/// Its handler stays when it is dropped, or a late signal would end the program.
#[derive(Debug)]
pub(in crate::watch) struct Listener {
    count: &'static AtomicU32,
    heard: u32,
}

impl Listener {
    pub(in crate::watch) fn of(signal: c_int) -> Result<Self, Error> {
        let refused = |why| Error::BadSetting(format!("signal {signal} cannot ask for a snapshot: {why}"));
        let count = HEARD.get(signal as usize).filter(|_| !FAULTS.contains(&signal));
        let count = count.ok_or_else(|| refused("it cannot be caught"))?;
        let (heard, handler) = (count.load(Relaxed), note as extern "C" fn(c_int) as libc::sighandler_t);
        // SAFETY: zeros are a valid action with an empty mask, and the handler only adds to an atomic.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            if ![libc::SIG_DFL, libc::SIG_IGN, handler].contains(&action.sa_sigaction) {
                return Err(refused("the program has a handler for it"));
            }
            (action.sa_sigaction, action.sa_flags) = (handler, libc::SA_RESTART | libc::SA_ONSTACK);
            if libc::sigaction(signal, &action, ptr::null_mut()) != 0 {
                return Err(refused("it cannot be caught"));
            }
        }
        Ok(Self { count, heard })
    }

    /// Since the last call.
    pub(in crate::watch) fn has_heard(&mut self) -> bool {
        let now = self.count.load(Relaxed);
        mem::replace(&mut self.heard, now) != now
    }
}
