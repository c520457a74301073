//! Keeps a watcher's series short.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use super::append::Appender;
use super::framing::{Record, file_header};
use super::scan::{Found, Scan};
use super::{Error, Summary};
use crate::graph::fallible::TryVec;

impl Appender {
    /// Drops disposable snapshots of the series at `path`, if it has more than `most`.
    ///
    /// The rest are copied to a new file, which takes the old one's place only once it is whole.
    pub fn thin(mut self, path: &Path, most: usize) -> Result<(), Error> {
        let file = &mut self.file.0;
        let (mut scan, mut disposable) = (Scan::start(file)?, Vec::new());
        while let Some(Found { record, summary, .. }) = scan.next(file)? {
            if summary.is_disposable {
                disposable.try_push((record.offset, summary)).map_err(io::Error::from)?;
            }
        }
        if disposable.len() <= most {
            return Ok(());
        }
        // With room to spare, not every snapshot costs a copy of the file.
        keep_most_telling(&mut disposable, (most - most / 4).max(2));
        let is_kept = |record: Record, summary: Summary| {
            !summary.is_disposable || disposable.binary_search_by_key(&record.offset, |kept| kept.0).is_ok()
        };

        let path = fs::canonicalize(path)?;
        let mut draft = path.clone().into_os_string();
        draft.push(".thinning");
        // What a killed process left there may be a link by now.
        _ = fs::remove_file(&draft);
        let mut copy = File::create_new(&draft)?;
        copy_series(file, &mut copy, is_kept)
            .and_then(|()| Ok(fs::rename(&draft, path)?))
            .inspect_err(|_| _ = fs::remove_file(&draft))
    }
}

fn copy_series(
    file: &mut File,
    copy: &mut File,
    is_kept: impl Fn(Record, Summary) -> bool,
) -> Result<(), Error> {
    copy.set_permissions(file.metadata()?.permissions())?;
    copy.write_all(&file_header())?;
    let mut scan = Scan::start(file)?;
    while let Some(Found { record, summary, .. }) = scan.next(file)? {
        if is_kept(record, summary) {
            file.seek(SeekFrom::Start(record.offset))?;
            io::copy(&mut Read::take(&mut *file, record.end() - record.offset), copy)?;
        }
    }
    Ok(copy.sync_data()?)
}

/// The first and the last of each run stay longest, since an earlier run may be the one that was
/// killed. Those between are spaced as evenly as can be. When only ends are left, the oldest go.
fn keep_most_telling(snapshots: &mut Vec<(u64, Summary)>, count: usize) {
    while snapshots.len() > count {
        let hole_left_by = |index: usize| {
            let is_of_run = |other: &&(u64, Summary)| other.1.process == snapshots[index].1.process;
            let before = snapshots[..index].iter().rev().find(is_of_run)?;
            let after = snapshots[index + 1..].iter().find(is_of_run)?;
            Some((after.1.microseconds.abs_diff(before.1.microseconds), index))
        };
        let between = (0..snapshots.len()).filter_map(hole_left_by).min().map(|(_, index)| index);
        let newest = snapshots[snapshots.len() - 1].1.process;
        let oldest = || snapshots.iter().position(|(_, summary)| summary.process != newest);
        snapshots.remove(between.or_else(oldest).unwrap_or(0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::snapshot::Process;

    /// The times that stay of runs with so many snapshots each, one a microsecond.
    fn kept(runs: &[u64], most: usize) -> Vec<u64> {
        let ids = (1..).zip(runs).flat_map(|(id, &count)| (0..count).map(move |_| id));
        let mut snapshots = Vec::new();
        for (microseconds, id) in (0..).zip(ids) {
            let process = Process { id, ..Process::default() };
            snapshots.push((microseconds, Summary { microseconds, process, ..Summary::default() }));
            keep_most_telling(&mut snapshots, most);
        }
        snapshots.into_iter().map(|(time, _)| time).collect()
    }

    #[test]
    fn a_long_run_keeps_its_ends_and_has_no_large_hole() {
        let times = kept(&[10_000], 16);
        assert_eq!((times.len(), times[0], times[15]), (16, 0, 9999));
        assert!(times.windows(2).all(|pair| pair[1] - pair[0] < 10_000 / 7), "{times:?}");
    }

    #[test]
    fn earlier_runs_keep_their_ends_until_those_are_all_that_is_left() {
        assert_eq!(kept(&[100, 100], 4), [0, 99, 100, 199]);
        assert_eq!(kept(&[100, 100, 100], 4), [100, 199, 200, 299]);
    }
}
