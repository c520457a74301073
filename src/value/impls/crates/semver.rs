use semver::{BuildMetadata, Comparator, Prerelease, Version, VersionReq};

use crate::value::{Block, Visit, Walk};

const LONGEST_INLINE: usize = 8;

/// A longer text follows its length, which has seven bits in each byte.
macro_rules! identifier {
    ($($type:ty),*) => {$(
        impl Walk for $type {
            fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
                if self.len() > LONGEST_INLINE {
                    let prefix = self.len().ilog2() as usize / 7 + 1;
                    visit.leaf(Block::new::<Self>(self.as_ptr(), prefix + self.len()));
                }
            }
        }
    )*};
}

identifier!(Prerelease, BuildMetadata);

impl Walk for Version {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.field("pre", &self.pre);
        visit.field("build", &self.build);
    }
}

impl Walk for Comparator {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.field("pre", &self.pre);
    }
}

impl Walk for VersionReq {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        visit.field("comparators", &self.comparators);
    }
}
