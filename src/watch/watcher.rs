//! A thread that takes snapshots when they are due.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::background::OwnThread;
use super::cgroup::Cgroup;
use super::job::unrecorded;
use super::schedule::Schedule;
use super::system::Listener;
use super::{Background, Error, Snapshots, file_error};
use crate::model::Inert;
use crate::snapshot::append::Appender;
use crate::snapshot::process::resident_bytes;
use crate::value::Walk;

/// How many snapshots a watcher keeps, unless it is told.
pub const KEPT_BY_DEFAULT: usize = 20;
/// The last of these is written, whatever locks were taken.
const TRIES: u32 = 4;
const BETWEEN_TRIES: Duration = Duration::from_millis(20);
/// The child walks on its copy of this stack.
const STACK_BYTES: usize = 8 << 20;

/// A thread that takes snapshots: one at once, and then whenever one is due. If this is dropped, it goes on.
///
/// It writes a failure to standard error, unless the last try failed in the same way.
#[derive(Debug)]
pub struct Watcher {
    thread: OwnThread,
    is_stopped: Arc<AtomicBool>,
}

impl Watcher {
    /// Waits for a snapshot that is being taken, and takes no more. An error is the first that it met.
    pub fn stop(self) -> Result<(), Error> {
        self.is_stopped.store(true, Relaxed);
        self.thread.handle().inspect(|handle| handle.thread().unpark());
        self.thread.join()
    }
}

impl Snapshots {
    /// Watches a value until the program drops it. It takes none of the value's locks, and
    /// forks again, up to three times, if another thread held one.
    pub fn watch<T: Walk + Send + Sync + 'static>(self, value: &Arc<T>) -> Result<Watcher, Error> {
        let value = Arc::downgrade(value);
        self.start(move |snapshots| value.upgrade().map(|value| snapshots.take(&value)))
    }

    /// A watcher that calls `take` for each snapshot, on its own thread. That can take a lock first:
    ///
    /// ```no_run
    /// static NAMES: std::sync::Mutex<Vec<String>> = std::sync::Mutex::new(Vec::new());
    ///
    /// heapwalk::watch::Snapshots::to("app.heapwalk").watch_with(|snapshots| snapshots.take(&*NAMES.lock().unwrap()))?;
    /// # Ok::<(), heapwalk::watch::Error>(())
    /// ```
    pub fn watch_with(
        self,
        mut take: impl FnMut(&Self) -> Result<Background, Error> + Send + 'static,
    ) -> Result<Watcher, Error> {
        self.start(move |snapshots| Some(take(snapshots)))
    }

    /// Watches all that [`native::capture_process`](crate::native::capture_process) sees.
    ///
    /// The watcher's thread reads the forked copy. So the graph takes memory in this process, and there is no deadline.
    #[cfg(feature = "native")]
    pub fn watch_process(self) -> Result<Watcher, Error> {
        if !crate::native::knows_blocks() {
            let advice =
                "the process's blocks are not known: call `native::start`, or from C link -lheapwalk-malloc";
            return Err(Error::BadSetting(advice.to_owned()));
        }
        self.watch_with(|snapshots| {
            Ok(Background::done(super::job::Job::new(snapshots, &crate::native::capture_process).run()))
        })
    }

    /// `take` gives `None` once there is nothing left to watch.
    fn start(
        self,
        mut take: impl FnMut(&Self) -> Option<Result<Background, Error>> + Send + 'static,
    ) -> Result<Watcher, Error> {
        unrecorded(|| {
            // The program may change its folder.
            let path = std::path::absolute(&self.path).map_err(|error| file_error(&self.path, error))?;
            let mut snapshots = Self { path, keep: self.keep.or(Some(KEPT_BY_DEFAULT)), ..self };
            let (mut trigger, is_stopped) = (Trigger::new(&snapshots)?, Arc::new(AtomicBool::new(false)));
            let stop = is_stopped.clone();
            let thread = OwnThread::start(STACK_BYTES, move || {
                let mut failures = Failures::default();
                loop {
                    if trigger.is_due() {
                        let Some(outcome) = snapshots.take_unlocked(&mut take) else { break };
                        failures.note(outcome);
                    } else {
                        std::thread::park_timeout(trigger.time_to_wait());
                    }
                    if stop.load(Relaxed) {
                        break;
                    }
                }
                failures.first.map_or(Ok(()), Err)
            })?;
            Ok(Watcher { thread, is_stopped })
        })
    }

    fn take_unlocked(
        &mut self,
        take: &mut impl FnMut(&Self) -> Option<Result<Background, Error>>,
    ) -> Option<Result<(), Error>> {
        let mut tries = 1;
        loop {
            self.may_try_again = tries < TRIES;
            match take(self)?.and_then(Background::wait) {
                Err(Error::Locked) if self.may_try_again => std::thread::sleep(BETWEEN_TRIES),
                outcome => return Some(outcome),
            }
            tries += 1;
        }
    }
}

#[derive(Default)]
struct Failures {
    first: Option<Error>,
    last: Option<std::mem::Discriminant<Error>>,
}

impl Failures {
    fn note(&mut self, outcome: Result<(), Error>) {
        let before = std::mem::replace(&mut self.last, outcome.as_ref().err().map(std::mem::discriminant));
        if let Some(error) = outcome.err().filter(|_| self.last != before) {
            _ = writeln!(std::io::stderr(), "heapwalk: {}", Inert(&error));
            self.first.get_or_insert(error);
        }
    }
}

/// Tells when a snapshot of this process is due. The first is due at once.
#[derive(Debug)]
pub struct Trigger {
    schedule: Schedule,
    listener: Option<Listener>,
}

impl Trigger {
    /// It checks the settings and the file now, and not after an hour.
    pub fn new(snapshots: &Snapshots) -> Result<Self, Error> {
        snapshots.check()?;
        let listener = snapshots.signal.map(Listener::of).transpose()?;
        Appender::open(&snapshots.path).map_err(|error| file_error(&snapshots.path, error))?;
        let mut schedule = Schedule::new(Some(snapshots.every), Instant::now())
            .nearing(snapshots.memory_limit)
            .within(Cgroup::of_this_process());
        schedule.request();
        Ok(Self { schedule, listener })
    }

    /// It counts as taken then.
    pub fn is_due(&mut self) -> bool {
        if self.listener.as_mut().is_some_and(Listener::has_heard) {
            self.schedule.request();
        }
        self.schedule.is_due(Instant::now(), || resident_bytes("thread-self"))
    }

    /// Until it should be asked again.
    pub fn time_to_wait(&self) -> Duration {
        self.schedule.time_to_wait(Instant::now())
    }
}

/// Says whether the program is exiting. Its state may be freed by then, so `heapwalk leaks` passes over such snapshots.
#[cfg(feature = "toolkit")]
pub fn at_exit(snapshots: Snapshots, is_at_exit: bool) -> Snapshots {
    Snapshots { is_at_exit, ..snapshots }
}
