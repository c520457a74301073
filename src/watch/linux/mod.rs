//! A snapshot in a child, and the thread that looks after it.
//!
//! The child is not made by `fork`, which would run the host's handlers and send it `SIGCHLD`. So
//! the allocator's locks are as other threads left them. The child tries its allocator before the
//! call returns, and if that hangs, another child is made.

mod child;
mod report;
mod signals;

use std::time::{Duration, Instant};

use child::Child;
pub(super) use signals::{Listener, with_signals_blocked};

use super::background::OwnThread;
use super::cgroup::{Cgroup, Usage};
use super::job::Job;
use super::{Background, Error};
use crate::snapshot::process::{number_after, read_proc};

const MOST_FORKS: u32 = 50;
/// For a child that spins on a lock, and so never sleeps.
const LONGEST_START: Duration = Duration::from_secs(10);
const SHORTEST_LOOK: Duration = Duration::from_millis(1);
const LONGEST_LOOK: Duration = Duration::from_millis(10);
const STACK_BYTES: usize = 256 << 10;

pub(super) fn start(job: &Job<'_>) -> Result<Background, Error> {
    start_within(job, Cgroup::of_this_process())
}

fn start_within(job: &Job<'_>, cgroup: Option<Cgroup>) -> Result<Background, Error> {
    let (began, deadline) = (Instant::now(), job.snapshots.deadline);
    if is_memory_low(cgroup.as_ref()) {
        return Err(Error::LowMemory);
    }
    for _ in 0..MOST_FORKS {
        let mut child = Child::fork(job, deadline.saturating_sub(began.elapsed()))?;
        if gets_going(&mut child)? {
            let thread =
                OwnThread::start(STACK_BYTES, move || look_after(child, began, deadline, cgroup.as_ref()))?;
            return Ok(Background::running(thread));
        }
    }
    Err(Error::Locked)
}

/// Whether it has let go of the host's files, and can allocate. Until then it has no other reason to sleep.
fn gets_going(child: &mut Child) -> Result<bool, Error> {
    let began = Instant::now();
    while !child.report().wait_until_ready(SHORTEST_LOOK) {
        if let Some(outcome) = child.outcome() {
            return outcome.map(|()| true);
        }
        if is_asleep(child) && !child.report().wait_until_ready(Duration::ZERO) {
            return Ok(false);
        } else if began.elapsed() > LONGEST_START {
            return Err(Error::Locked);
        }
    }
    Ok(true)
}

/// It allocates nothing, unless the child has failed.
fn look_after(
    mut child: Child,
    began: Instant,
    deadline: Duration,
    cgroup: Option<&Cgroup>,
) -> Result<(), Error> {
    loop {
        if let Some(outcome) = child.outcome() {
            return outcome;
        }
        let reason = match () {
            () if began.elapsed() > deadline => Error::TimedOut,
            () if is_memory_low(cgroup) => Error::LowMemory,
            () if waits_for_a_lock(&child) => Error::Locked,
            () => {
                std::thread::sleep((began.elapsed() / 4).clamp(SHORTEST_LOOK, LONGEST_LOOK));
                continue;
            }
        };
        return child.end().unwrap_or(Err(reason));
    }
}

/// If `/proc` is that of another namespace of ids, it tells of some stranger, whose parent is not us.
fn is_asleep(child: &Child) -> bool {
    let sleeps_as_our_child = |stat: &str| {
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        Some(fields.next()? == "S" && fields.next()?.parse() == Ok(std::process::id()))
    };
    read_proc(format_args!("{}/stat", child.id()), sleeps_as_our_child) == Some(true)
}

/// It has no other thread that could wake it.
fn waits_for_a_lock(child: &Child) -> bool {
    let is_futex_without_timeout = |call: &str| {
        let mut numbers = call.split(' ');
        Some(numbers.next()?.parse() == Ok(libc::SYS_futex) && numbers.nth(3)? == "0x0")
    };
    read_proc(format_args!("{}/syscall", child.id()), is_futex_without_timeout) == Some(true)
        && is_asleep(child)
}

/// The kernel would choose the child first, but some cgroups have all their processes killed together.
fn is_memory_low(cgroup: Option<&Cgroup>) -> bool {
    let of_machine = read_proc("meminfo", |text| {
        let [limit, available] =
            ["MemTotal:", "MemAvailable:"].map(|key| Some(number_after(text, key)? << 10));
        Some(Usage { bytes: limit?.saturating_sub(available?), limit: limit? })
    });
    let mut usages = cgroup.and_then(Cgroup::usage).into_iter().chain(of_machine);
    usages.any(|Usage { bytes, limit }| limit.saturating_sub(bytes) < (limit / 32).clamp(4 << 20, 256 << 20))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::watch::Snapshots;
    use crate::watch::cgroup::tests::sample;

    #[test]
    fn a_child_is_neither_started_nor_left_running_in_a_cgroup_that_is_full() {
        let (snapshots, cgroup) = (Snapshots::to("never written"), sample("version-2-full"));
        let endless = || loop {
            std::thread::sleep(Duration::from_secs(1));
        };
        let job = Job::new(&snapshots, &endless);
        assert!(matches!(start_within(&job, cgroup.clone()), Err(Error::LowMemory)));

        let child = Child::fork(&job, snapshots.deadline).unwrap();
        let folder = format!("/proc/{}", child.id());
        assert!(matches!(
            look_after(child, Instant::now(), Duration::MAX, cgroup.as_ref()),
            Err(Error::LowMemory)
        ));
        assert!(!std::fs::exists(folder).unwrap());
    }
}
