//! Makes the program fork, as a debugger would. It runs no code for that, and the copy never runs at all.

use std::collections::HashSet;
use std::io;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use heapwalk::toolkit::native::{Preloaded, Thread, Word};

use super::children::{Children, Stop, has_ended};
use super::system::{self, Id, Registers, Trace, trace};

/// How long the other threads are kept waiting for one that does not stop.
const PATIENCE: Duration = Duration::from_millis(500);
/// The kernel's own code for a call that is made again, unless a signal's handler runs.
const RESTART_UNLESS_HANDLED: i64 = -514;

/// A stopped copy of the program. It is killed when this is dropped.
pub(super) struct FrozenCopy {
    pub(super) id: Id,
    pub(super) registry: u64,
    pub(super) threads: Vec<Thread>,
}

impl Drop for FrozenCopy {
    fn drop(&mut self) {
        system::send(self.id, libc::SIGKILL);
    }
}

struct Stopped {
    id: Id,
    stop: Stop,
    registers: Registers,
}

/// All threads of the program. They go on when this is dropped.
struct Pause(Vec<Stopped>);

impl Drop for Pause {
    fn drop(&mut self) {
        self.0.iter().for_each(|thread| _ = thread.stop.release(thread.id));
    }
}

/// The first thread need not be one.
pub(super) fn living_thread_of(program: Id) -> Option<Id> {
    Some(program)
        .filter(|&id| !has_ended(id))
        .or_else(|| threads_of(program).into_iter().find(|&id| !has_ended(id)))
}

fn threads_of(program: Id) -> Vec<Id> {
    let folders = std::fs::read_dir(format!("/proc/{program}/task")).into_iter().flatten().flatten();
    folders.filter_map(|folder| folder.file_name().to_str()?.parse().ok()).collect()
}

/// A stop ends some calls with EINTR, though no signal came. These registers make the thread go on waiting.
#[allow(non_upper_case_globals)]
fn still_waiting(registers: Registers, preloaded: &Preloaded) -> Option<Registers> {
    use libc::*;
    if registers.rax as i64 != -i64::from(EINTR) {
        return None;
    }
    let has_timeout = match registers.orig_rax as i64 {
        SYS_epoll_wait | SYS_epoll_pwait => registers.r10 as i32 >= 0,
        SYS_epoll_pwait2 | SYS_semtimedop => registers.r10 != 0,
        SYS_rt_sigtimedwait => registers.rdx != 0,
        SYS_read | SYS_readv | SYS_recvfrom | SYS_recvmsg | SYS_accept | SYS_accept4 | SYS_connect => false,
        SYS_write | SYS_writev | SYS_sendto | SYS_sendmsg | SYS_semop => false,
        _ => return None,
    };
    let again = Registers { rax: RESTART_UNLESS_HANDLED as u64, ..registers };
    if !has_timeout {
        return Some(again);
    }
    // It would wait for all of that again. In its place comes a call that gives 0, and the library waits for the rest.
    preloaded
        .keeps_deadline(registers.fs_base)
        .then_some(Registers { orig_rax: SYS_sched_yield as u64, ..again })
}

impl Pause {
    /// Returns whether all have stopped. A thread may start another until it does.
    fn stop_all(&mut self, children: &mut Children, preloaded: &Preloaded) -> Result<bool> {
        let (mut seen, deadline) = (HashSet::new(), Instant::now() + PATIENCE);
        loop {
            let mut new = threads_of(children.program);
            new.retain(|&id| seen.insert(id));
            if new.is_empty() {
                return Ok(true);
            }
            let (mut stopping, mut refusal) = (Vec::new(), None);
            for id in new {
                // One that was too slow for the last try is seized already.
                let seized = trace(id, Trace::Seize);
                match trace(id, Trace::Interrupt) {
                    Ok(()) => stopping.push(id),
                    Err(_) if has_ended(id) => {}
                    Err(error) => refusal = Some(seized.err().unwrap_or(error)),
                }
            }
            let mut have_all_stopped = true;
            for id in stopping {
                let Some(stop) = children.wait_for(id, Some(deadline)) else {
                    have_all_stopped &= has_ended(id);
                    continue;
                };
                let Ok(mut registers) = system::registers(id) else { continue };
                if let Some(waiting) = still_waiting(registers, preloaded) {
                    registers = waiting;
                    _ = system::set_registers(id, &registers);
                }
                self.0.push(Stopped { id, stop, registers });
            }
            if let Some(error) = refusal {
                bail!(
                    "the system does not let us stop it with ptrace ({error}); a debugger or a sandbox can be the cause"
                );
            }
            if !have_all_stopped {
                return Ok(false);
            }
        }
    }
}

impl Stopped {
    /// `None` if a signal came first.
    fn fork(&mut self, instruction: u64, children: &mut Children) -> io::Result<Option<Id>> {
        // The copy is our child, so the program gets no SIGCHLD. With the files shared, it keeps no socket open.
        let flags = (libc::CLONE_PARENT | libc::CLONE_FILES) as u64;
        let call = Registers {
            rip: instruction,
            rax: libc::SYS_clone as u64,
            orig_rax: u64::MAX,
            rdi: flags,
            rsi: 0,
            ..self.registers
        };
        trace(
            self.id,
            Trace::SetOptions(
                libc::PTRACE_O_TRACESYSGOOD | libc::PTRACE_O_TRACECLONE | libc::PTRACE_O_TRACEFORK,
            ),
        )?;
        system::set_registers(self.id, &call)?;

        // From here on, only the thread's death can make a request fail.
        let (mut copy, mut stops_at_call) = (None, 0);
        while stops_at_call < 2 && !matches!(self.stop, Stop::Signal(_) | Stop::Suspended) {
            trace(self.id, Trace::UntilSystemCall)?;
            self.stop = children.wait_for(self.id, None).ok_or(io::ErrorKind::NotFound)?;
            stops_at_call += usize::from(self.stop == Stop::AtSystemCall);
            if self.stop == Stop::Forked {
                copy = Some(system::new_process_of(self.id)?);
            }
        }
        let result = system::registers(self.id)?.rax as i64;
        system::set_registers(self.id, &self.registers)?;
        if self.stop == Stop::AtSystemCall {
            // The kernel restarts the thread's own call only on its way out of a stop such as the first.
            trace(self.id, Trace::Interrupt).and_then(|()| trace(self.id, Trace::Continue))?;
            self.stop = children.wait_for(self.id, None).ok_or(io::ErrorKind::NotFound)?;
        }
        match result {
            -511..0 if stops_at_call == 2 => Err(io::Error::from_raw_os_error(-result as i32)),
            _ => Ok(copy),
        }
    }
}

fn thread_of(program: Id, id: Id, r: &Registers) -> Thread {
    let name = std::fs::read_to_string(format!("/proc/{program}/task/{id}/comm")).unwrap_or_default();
    let registers = [
        r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12, r.r13,
        r.r14, r.r15, r.rip,
    ];
    Thread::new(
        if id == program { "main" } else { name.trim_end() }.to_owned(),
        registers.map(Some),
        Some(r.fs_base),
    )
}

/// `None` if this is a bad moment, and a later one may do. With `insists`, a block that is being moved is no reason to wait.
pub(super) fn copy_of_program(
    children: &mut Children,
    preloaded: &Preloaded,
    insists: bool,
) -> Result<Option<FrozenCopy>> {
    let mut pause = Pause(Vec::new());
    let have_all_stopped = pause.stop_all(children, preloaded);
    // This fails if the program has ended or called `exec` meanwhile.
    let is_steady = preloaded.get(Word::Moving).is_ok_and(|blocks| blocks == 0 || insists);
    let ready = pause.0.iter_mut().filter(|thread| thread.stop == Stop::Interrupted);
    // One that waits in a system call is in no sequence that a stop would restart.
    let forker = ready.max_by_key(|thread| thread.registers.orig_rax as i64 >= 0);
    let (true, true, Some(forker)) = (have_all_stopped?, is_steady, forker) else {
        return Ok(None);
    };
    let id = match forker.fork(preloaded.system_call(), children) {
        Ok(Some(id)) => id,
        Err(error) if !has_ended(forker.id) => return Err(error).context("it cannot fork"),
        _ => return Ok(None),
    };
    let registers = Vec::from_iter(pause.0.iter().map(|thread| (thread.id, thread.registers)));
    drop(pause);

    let threads =
        registers.iter().map(|(id, registers)| thread_of(children.program, *id, registers)).collect();
    let copy = FrozenCopy { id, registry: preloaded.registry(), threads };
    children.wait_for(id, None).context("its copy was killed")?;
    trace(id, Trace::SetOptions(libc::PTRACE_O_EXITKILL))?;
    // If memory runs out, the kernel should end the copy and not the program.
    _ = std::fs::write(format!("/proc/{id}/oom_score_adj"), "1000");
    Ok(Some(copy))
}
