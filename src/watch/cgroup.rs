//! The limit on memory that a container or a service manager has set, in either version of cgroups.

use std::path::{Path, PathBuf};

use crate::snapshot::process::{number_after, read_short};

/// Version 1 has a number near 2⁶³ for no limit.
const NO_LIMIT: u64 = 1 << 60;

struct Version {
    mount: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The keys in `memory.stat` for caches, which the kernel drops before it kills.
    caches: &'static [&'static str],
}

const VERSION_1: Version = Version {
    mount: "sys/fs/cgroup/memory",
    limit: "memory.limit_in_bytes",
    usage: "memory.usage_in_bytes",
    caches: &["total_active_file", "total_inactive_file"],
};
const VERSION_2: Version = Version {
    mount: "sys/fs/cgroup",
    limit: "memory.max",
    usage: "memory.current",
    caches: &["active_file", "inactive_file", "slab_reclaimable"],
};

/// Of the groups that a process is in, the one with the least limit.
#[derive(Clone, Debug)]
pub struct Cgroup {
    limit: PathBuf,
    usage: PathBuf,
    statistics: PathBuf,
    caches: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Usage {
    pub(super) bytes: u64,
    pub(super) limit: u64,
}

fn number_in(file: &Path) -> Option<u64> {
    read_short(file, |text| text.trim().parse().ok())
}

impl Cgroup {
    /// `None` if no group has a limit. A program that this one starts begins in the same groups.
    pub fn of_this_process() -> Option<Self> {
        Self::under(Path::new("/")).filter(|_| cfg!(target_os = "linux"))
    }

    pub(super) fn under(root: &Path) -> Option<Self> {
        read_short(&root.join("proc/self/cgroup"), |memberships| {
            let groups =
                memberships.lines().filter_map(|line| match line.split_once(':')?.1.split_once(':')? {
                    ("", group) => Some((&VERSION_2, group)),
                    (controllers, group) => {
                        controllers.split(',').any(|name| name == "memory").then_some((&VERSION_1, group))
                    }
                });
            // A container may be told its group's path on the host, and yet have that group at the mount itself.
            let candidates = groups.flat_map(|(version, group)| {
                let upwards = Path::new(group.trim_start_matches('/')).ancestors();
                upwards.map(move |group| Self::at(&root.join(version.mount).join(group), version))
            });
            let limited = candidates.filter_map(|group| Some((group.limit()?, group)));
            limited.min_by_key(|&(limit, _)| limit).map(|(_, group)| group)
        })
    }

    fn at(folder: &Path, version: &Version) -> Self {
        Self {
            limit: folder.join(version.limit),
            usage: folder.join(version.usage),
            statistics: folder.join("memory.stat"),
            caches: version.caches,
        }
    }

    fn limit(&self) -> Option<u64> {
        number_in(&self.limit).filter(|&limit| limit < NO_LIMIT)
    }

    /// It allocates nothing. The limit is read anew, since it can be changed.
    pub(super) fn usage(&self) -> Option<Usage> {
        let (limit, all) = (self.limit()?, number_in(&self.usage)?);
        // The kernel works hard for its statistics, and far from the limit they do not matter.
        let cached = || {
            read_short(&self.statistics, |text| {
                Some(self.caches.iter().filter_map(|key| number_after(text, key)).sum())
            })
        };
        Some(Usage {
            bytes: all.saturating_sub((all > limit / 4).then(cached).flatten().unwrap_or(0)),
            limit,
        })
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::watch) fn sample(name: &str) -> Option<Cgroup> {
        Cgroup::under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/watch/cgroups").join(name))
    }

    #[test]
    fn the_least_limit_is_read_from_either_version() {
        let usage = |name| sample(name).map(|group| group.usage().unwrap());
        let mebibytes = |bytes: u64, limit: u64| Some(Usage { bytes: bytes << 20, limit: limit << 20 });
        assert_eq!(usage("version-1-container"), mebibytes(140, 256));
        assert_eq!(usage("version-2-service"), mebibytes(530, 1024));
        assert_eq!(usage("version-2-full"), mebibytes(511, 512));
        assert_eq!((usage("version-1-unlimited"), usage("no such folder")), (None, None));
    }
}
