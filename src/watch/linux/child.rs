//! The process that takes a snapshot, from its birth to its reaping.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::hint::black_box;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;
use std::{io, mem, ptr};

use super::report::Report;
use super::signals::{forget_the_hosts_handlers, with_signals_blocked};
use crate::graph::fallible::reserved;
use crate::watch::Error;
use crate::watch::job::{Job, unrecorded};

/// The host's threads come first, but a busy host must not starve it.
const NICENESS: c_int = 5;

/// It is killed and reaped when this is dropped.
pub(super) struct Child {
    id: libc::pid_t,
    report: Report,
    /// The signal that ended it, or 0, once it has been reaped.
    ended_by: Option<c_int>,
}

impl Child {
    pub(super) fn fork(job: &Job<'_>, deadline: Duration) -> Result<Self, Error> {
        let report = Report::new().map_err(Error::CannotStart)?;
        let id = with_signals_blocked(|| match copy_of_this_process() {
            0 => live(job, deadline, &report),
            id => id,
        });
        if id < 0 {
            return Err(Error::CannotStart(io::Error::from_raw_os_error(-id)));
        }
        Ok(Self { id, report, ended_by: None })
    }

    pub(super) fn id(&self) -> libc::pid_t {
        self.id
    }

    pub(super) fn report(&self) -> &Report {
        &self.report
    }

    /// `None` while it runs.
    pub(super) fn outcome(&mut self) -> Option<Result<(), Error>> {
        let signal = self.reap(libc::WNOHANG)?;
        let death = if signal == libc::SIGALRM { Error::TimedOut } else { Error::Killed(signal) };
        Some(self.report.outcome().unwrap_or(Err(death)))
    }

    /// Kills it, and gives the outcome if it had just told one.
    pub(super) fn end(&mut self) -> Option<Result<(), Error>> {
        if self.reap(libc::WNOHANG).is_none() {
            // SAFETY: it touches no memory. The id is still our child's, since that has not been reaped.
            unsafe { libc::kill(self.id, libc::SIGKILL) };
            while self.reap(0).is_none() {}
        }
        self.report.outcome()
    }

    fn reap(&mut self, flags: c_int) -> Option<c_int> {
        if self.ended_by.is_none() {
            let mut status = 0;
            // SAFETY: it writes only the status.
            self.ended_by = match unsafe { libc::waitpid(self.id, &mut status, flags | libc::__WCLONE) } {
                0 => None,
                ..0 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => None,
                _ => Some(libc::WTERMSIG(status)),
            };
        }
        self.ended_by
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// The child's id, 0 in the child, or an `errno` below 0. With no signal for its end, the host's `wait` does not see it.
fn copy_of_this_process() -> libc::pid_t {
    // SAFETY: with no flags the child shares no memory with us. To it, the other threads have only stopped for good.
    let copy = || match unsafe { libc::syscall(libc::SYS_clone, 0usize, 0usize, 0usize, 0usize, 0usize) } {
        ..0 => -io::Error::last_os_error().raw_os_error().unwrap_or(libc::ENOMEM),
        id => id as libc::pid_t,
    };
    #[cfg(feature = "track")]
    return crate::track::fork::holding_locks(copy);
    #[cfg(not(feature = "track"))]
    copy()
}

/// All of the child's life. It drops nothing of the host's, and never returns into its code.
fn live(job: &Job<'_>, deadline: Duration, report: &Report) -> ! {
    mem::forget(catch_unwind(AssertUnwindSafe(|| {
        forget_the_hosts_handlers();
        end_after(deadline);
        close_the_hosts_files();
        sleep_if_the_heap_is_torn();
        unrecorded(try_the_allocators);
        if !std::thread::panicking() {
            mem::forget(std::panic::take_hook());
            std::panic::set_hook(Box::new(|_| {}));
        }
        report.tell_ready();
        give_way();
        report.tell(&job.run());
    })));
    // SAFETY: it runs no handler, and flushes none of the host's buffers.
    unsafe { libc::_exit(0) }
}

/// Its parent may be gone by then.
fn end_after(time: Duration) {
    // SAFETY: zeros are a valid timer, which the kernel only reads.
    unsafe {
        let mut timer: libc::itimerval = mem::zeroed();
        timer.it_value.tv_sec = time.as_secs().min(i32::MAX as u64) as _;
        timer.it_value.tv_usec = time.subsec_micros().max(1) as _;
        libc::setitimer(libc::ITIMER_REAL, &timer, ptr::null_mut());
    }
}

/// Otherwise a socket that the host closes would stay open, and a lock on a file would stay taken.
fn close_the_hosts_files() {
    // SAFETY: whatever owns these descriptors is never dropped here, and no other thread can be using one.
    unsafe {
        if libc::syscall(libc::SYS_close_range, 0usize, u32::MAX as usize, 0usize) != 0 {
            (0..libc::sysconf(libc::_SC_OPEN_MAX) as c_int)
                .for_each(|descriptor| _ = libc::close(descriptor));
        }
        // What a walk prints must not land in the snapshot.
        for _ in 0..3 {
            libc::open(c"/dev/null".as_ptr(), libc::O_RDWR);
        }
    }
}

/// The kernel copies its note of where the heap ends, and only then stops other threads from moving that end.
/// If one did, `malloc` would hand out memory that is not mapped. A child that sleeps is replaced.
fn sleep_if_the_heap_is_torn() {
    // SAFETY: with 0 both calls only ask, one the C library and the other the kernel. `pause` touches no memory.
    unsafe {
        while libc::sbrk(0).addr() != libc::syscall(libc::SYS_brk, 0usize) as usize {
            libc::pause();
        }
    }
}

/// It takes more of each small size than a thread's cache holds. So it meets the locks that the walk will need,
/// and uses up the cached blocks, which may belong behind other locks.
fn try_the_allocators() {
    for bytes in (24..=1032).step_by(16).flat_map(|bytes| [bytes; 8]) {
        mem::forget(black_box(reserved::<u8>(bytes)));
        // SAFETY: the block is never used. The tracker's tables come from this allocator.
        black_box(unsafe { libc::malloc(bytes) });
    }
}

fn give_way() {
    // If memory runs out, the kernel should end the child and not the program.
    _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    // SAFETY: the calls only read the name and the limit.
    unsafe {
        libc::prctl(libc::PR_SET_NAME, c"heapwalk".as_ptr());
        libc::nice(NICENESS);
        // Unlike 0, this also stops a core that would go to a pipe.
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 1, rlim_max: 1 });
    }
}
