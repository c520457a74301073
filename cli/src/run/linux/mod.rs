//! Watches the program until it ends.

mod children;
mod fork;
mod launch;
mod program;
mod system;
mod writer;

use std::collections::HashSet;
use std::ffi::c_int;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use children::Children;
use fork::FrozenCopy;
use heapwalk::toolkit::files::{Appender, Entry, process_with_id, resident_bytes};
use heapwalk::toolkit::native::{Preloaded, Word};
use heapwalk::toolkit::watching::{Cgroup, Schedule};
use launch::Launch;
use system::{Received, Signals};
use writer::Writer;

use super::Request;
use crate::output::warn;

/// Sent to us, it asks for a snapshot. A program that gets it too, as one of our group, ignores it by default.
const REQUEST: c_int = libc::SIGURG;
/// How often we try again, when the moment was bad for a fork.
const MOST_TRIES: u32 = 20;

/// Each is given only once.
#[derive(Default)]
struct Warnings(HashSet<String>);

impl Warnings {
    fn is_first(&mut self, topic: &str) -> bool {
        self.0.insert(topic.to_owned())
    }

    fn once(&mut self, message: &str) {
        if self.is_first(message) {
            warn(message);
        }
    }
}

struct Watch {
    children: Children,
    schedule: Schedule,
    writer: Writer,
    warnings: Warnings,
    /// The file that the program was last seen to run.
    checked: PathBuf,
}

pub(crate) fn run(request: &Request) -> Result<ExitCode> {
    let mut launch = Launch::prepare(&request.command)?;
    // Before the program starts, and not after it has run for an hour.
    Appender::open(&request.output).with_context(|| request.output.display().to_string())?;
    let faults = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE];
    let signals = Signals::of((1..=libc::SIGRTMAX()).filter(|signal| !faults.contains(signal)));
    let blocked_before = signals.block_only();
    let writer = Writer::start(request.output.clone(), request.keep)?;
    let children = Children::of(launch.start(blocked_before)?);
    _ = system::give_up_input_and_output();

    let schedule =
        Schedule::new(request.every, Instant::now()).above(request.above).within(Cgroup::of_this_process());
    let mut watch =
        Watch { children, schedule, writer, warnings: Warnings::default(), checked: PathBuf::new() };
    let status = watch.until_exit(signals);
    // What ended the program is spent, but a second Ctrl-C need not wait for the last snapshot.
    while signals.wait(Duration::ZERO).is_some() {}
    blocked_before.block_only();
    if watch.writer.finish() == Some(0) {
        warn(
            "no snapshot was taken. The last needs a program that returns from main or calls exit, and allows core dumps; for others, give --every",
        );
    }
    system::die_like(status);
    Ok(ExitCode::from(status.code().unwrap_or(1) as u8))
}

fn resident_set_of(program: system::Id) -> Option<u64> {
    resident_bytes(fork::living_thread_of(program)?)
}

impl Watch {
    fn until_exit(&mut self, signals: Signals) -> ExitStatus {
        loop {
            let suspension = self.children.tidy_up();
            if let Some(status) = self.children.exit_status {
                return status;
            }
            if suspension.is_some_and(|signal| signal != libc::SIGSTOP) {
                // The shell waits for us, and wakes us both.
                system::send(std::process::id() as system::Id, libc::SIGSTOP);
            }
            let program = self.children.program;
            if self.writer.is_idle() && self.schedule.is_due(Instant::now(), || resident_set_of(program)) {
                self.take_snapshot(false);
                // It may have taken the signal that tells of the exit.
                self.attend_to_exit();
            } else if let Some(received) = signals.wait(self.time_to_wait()) {
                self.attend_to(received);
            }
        }
    }

    fn time_to_wait(&self) -> Duration {
        // One that is overdue must wait for the writer.
        let least = if self.writer.is_idle() { Duration::ZERO } else { Duration::from_millis(20) };
        self.schedule.time_to_wait(Instant::now()).max(least)
    }

    fn attend_to(&mut self, Received { signal, sender }: Received) {
        let program = self.children.program;
        // The terminal's signals go to the whole group, and so the program has its own already.
        let is_for_program = match sender {
            None => signal == libc::SIGHUP && system::leads_session(),
            Some(sender) => sender != program && sender as u32 != std::process::id(),
        };
        match signal {
            libc::SIGCHLD => self.attend_to_exit(),
            REQUEST => self.schedule.request(),
            _ if !is_for_program => {}
            _ => {
                let mask = |name| {
                    program::status(program, name)
                        .and_then(|mask| u64::from_str_radix(&mask, 16).ok())
                        .unwrap_or(0)
                };
                let is_fatal = (mask("SigCgt") | mask("SigIgn") | mask("SigBlk")) >> (signal - 1) & 1 == 0;
                if is_fatal && [libc::SIGTERM, libc::SIGINT, libc::SIGHUP].contains(&signal) {
                    self.take_snapshot(false);
                    self.attend_to_exit();
                }
                if self.children.exit_status.is_none() {
                    system::send(program, signal);
                }
            }
        }
    }

    fn attend_to_exit(&mut self) {
        let Ok(Some(preloaded)) = self.preloaded() else { return };
        if preloaded.get(Word::IsExiting).is_ok_and(|is_exiting| is_exiting == 1) {
            self.take_snapshot(true);
            _ = preloaded.set(Word::IsExiting, 0);
        }
    }

    /// The folder in `/proc` of a thread that lives.
    fn folder(&self) -> Option<PathBuf> {
        let thread = fork::living_thread_of(self.children.program)?;
        self.children.exit_status.is_none().then(|| format!("/proc/{thread}").into())
    }

    fn preloaded(&self) -> std::io::Result<Option<Preloaded>> {
        self.folder().map_or(Ok(None), |folder| Preloaded::find(&folder))
    }

    fn take_snapshot(&mut self, is_at_exit: bool) {
        let program = self.children.program;
        let (process, resident_bytes) = (Some(process_with_id(program as u32)), resident_set_of(program));
        match self.copy() {
            Ok(copy) => self.writer.add(copy, Entry { process, resident_bytes, is_at_exit, ..Entry::now() }),
            Err(_) if self.folder().is_none() => {}
            Err(error) => self.warnings.once(&format!("no snapshot of the program: {error:#}")),
        }
    }

    fn copy(&mut self) -> Result<FrozenCopy> {
        let mut is_loaded = false;
        for attempt in 1..=MOST_TRIES {
            let folder = self.folder().context("it has ended")?;
            self.check_running(&folder)?;
            let preloaded = self.preloaded().context("its memory cannot be read")?;
            is_loaded = preloaded.is_some();
            let copy = preloaded.map(|preloaded| {
                fork::copy_of_program(&mut self.children, &preloaded, attempt > MOST_TRIES / 2)
            });
            match copy.transpose()?.flatten() {
                Some(copy) => return Ok(copy),
                None => std::thread::sleep(Duration::from_millis(attempt.into())),
            }
            self.children.tidy_up();
        }
        ensure!(
            is_loaded,
            "it has not loaded our malloc. It may have called exec without LD_PRELOAD, or as another user; run the last program itself"
        );
        bail!("it is suspended, or one of its threads does not stop")
    }

    /// It may have become another program since it was started.
    fn check_running(&mut self, folder: &Path) -> Result<()> {
        let filters = |process: &str| program::status(process, "Seccomp_filters");
        ensure!(
            filters(&self.children.program.to_string()) == filters("self"),
            "it has a seccomp filter, which might kill it for a fork; turn its sandbox off"
        );
        let running = std::fs::read_link(folder.join("exe")).unwrap_or_default();
        if running != self.checked {
            program::check(&folder.join("exe"))
                .with_context(|| format!("cannot see into {}", running.display()))?;
            if ["sh", "dash", "bash", "zsh"].iter().any(|shell| running.ends_with(shell)) {
                self.warnings.once("this is a snapshot of a shell, and not of what it starts; let the script `exec` its program");
            }
            self.checked = running;
        }
        Ok(())
    }
}
