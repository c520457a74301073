//! What the system says of a process. Nothing here allocates, since memory may be short.

use std::fs::File;
use std::io::{Cursor, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

/// The unit of a process's start in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// One run of a program. Two are equal only if they are the same run, though the system reuses ids.
#[derive(Clone, Copy, Debug, Default)]
pub struct Process {
    pub(super) id: u32,
    /// Since the machine started, or 0. It tells runs apart, since the clock may be set while one lasts.
    pub(super) start_ticks: u64,
    pub(super) start_microseconds: u64,
}

impl PartialEq for Process {
    fn eq(&self, other: &Self) -> bool {
        (self.id, self.start_ticks) == (other.id, other.start_ticks)
    }
}

impl Eq for Process {}

impl Process {
    /// The system's number for it.
    pub fn id(&self) -> u32 {
        self.id
    }

    /// When it started. Only Linux tells.
    pub fn start(&self) -> Option<SystemTime> {
        time_of(self.start_microseconds)
    }
}

pub(super) fn microseconds_of(time: Option<SystemTime>) -> u64 {
    let since_1970 = time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
    since_1970.map_or(0, |time| time.as_micros() as u64)
}

pub(super) fn time_of(microseconds: u64) -> Option<SystemTime> {
    SystemTime::UNIX_EPOCH.checked_add(Duration::from_micros(microseconds)).filter(|_| microseconds > 0)
}

/// The process with this id.
pub fn process_with_id(id: u32) -> Process {
    described(id, id)
}

pub(super) fn this_process() -> Process {
    // In a namespace of ids, `/proc` may know it by another.
    described(std::process::id(), "self")
}

fn described(id: u32, folder: impl std::fmt::Display) -> Process {
    // The second field is the program's name, which may hold anything.
    let start = |stat: &str| stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok();
    let start_ticks: u64 = read_proc(format_args!("{folder}/stat"), start).unwrap_or(0);
    let uptime = |text: &str| Duration::try_from_secs_f64(text.split(' ').next()?.parse().ok()?).ok();
    let start = read_proc("uptime", uptime).filter(|_| start_ticks > 0).and_then(|uptime| {
        let since_boot = Duration::from_millis(start_ticks.saturating_mul(TICK.as_millis() as u64));
        SystemTime::now().checked_sub(uptime.saturating_sub(since_boot))
    });
    Process { id, start_ticks, start_microseconds: microseconds_of(start) }
}

/// The resident set of the process that has this folder in `/proc`.
pub fn resident_bytes(folder: impl std::fmt::Display) -> Option<u64> {
    read_proc(format_args!("{folder}/status"), |status| number_after(status, "VmRSS:")?.checked_mul(1024))
}

/// The first number on the line whose first word is `key`.
pub(crate) fn number_after(text: &str, key: &str) -> Option<u64> {
    let mut lines = text.lines().map(str::split_whitespace);
    lines.find_map(|mut words| {
        words.next().filter(|&word| word == key).and_then(|_| words.next()?.parse().ok())
    })
}

pub(crate) fn read_proc<T>(file: impl std::fmt::Display, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let mut path = Cursor::new([0; 64]);
    write!(path, "/proc/{file}").ok().filter(|()| cfg!(target_os = "linux"))?;
    let path = std::str::from_utf8(&path.get_ref()[..path.position() as usize]).ok()?;
    read_short(Path::new(path), parse)
}

/// Parses the start of one of the kernel's files.
pub(crate) fn read_short<T>(path: &Path, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let mut bytes = [0; 4096];
    let length = File::open(path).ok()?.read(&mut bytes).ok()?;
    // A program's name need not be UTF-8.
    bytes[..length].iter_mut().filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'?');
    parse(std::str::from_utf8(&bytes[..length]).ok()?)
}
