//! Graphs in files: a series of them in a `.heapwalk` file, or one for Chrome's DevTools.
//!
//! ```
//! use heapwalk::snapshot::{self, Series};
//!
//! # let path = std::env::temp_dir().join(format!("doc-{}.heapwalk", std::process::id()));
//! let mut log = Vec::new();
//! for _ in 0..3 {
//!     log.push("x".repeat(1000));
//!     snapshot::append(&path, &heapwalk::capture(&log))?;
//! }
//!
//! let mut series = Series::open(&path)?;
//! assert_eq!(series.summaries().len(), 3);
//! assert_eq!(series.load(2)?.size().objects(), 4);
//! # std::fs::remove_file(path)?;
//! # Ok::<(), snapshot::Error>(())
//! ```
//!
//! `docs/format.md` describes the format.

#[cfg_attr(not(feature = "toolkit"), allow(unreachable_pub))]
pub(crate) mod append;
#[cfg_attr(not(feature = "toolkit"), allow(unreachable_pub))]
pub(crate) mod codes;
mod decode;
mod deflate;
mod encode;
mod export;
mod framing;
mod lock;
#[cfg_attr(not(feature = "toolkit"), allow(dead_code, unreachable_pub))]
pub(crate) mod pprof;
#[cfg_attr(not(feature = "toolkit"), allow(dead_code, unreachable_pub))]
pub(crate) mod process;
mod scan;
mod series;
mod streams;
#[cfg_attr(not(feature = "toolkit"), allow(unreachable_pub))]
pub(crate) mod summary;
#[cfg(feature = "watch")]
#[cfg_attr(not(feature = "toolkit"), allow(unreachable_pub))]
mod thinning;

pub use append::{append, append_named};
pub use export::export;
pub use process::Process;
pub use series::Series;
pub use summary::Summary;

/// Why a `.heapwalk` file could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The file is something else. It was left as it is.
    #[error("this is no .heapwalk file")]
    OtherFormat,
    /// A later heapwalk wrote the file.
    #[error("the file has format version {version}, and this heapwalk knows only up to {}", framing::VERSION)]
    NewerVersion {
        /// The file's version.
        version: u32,
    },
    /// The file was changed after it was written.
    #[error("damaged at offset {offset}: {problem}")]
    #[non_exhaustive]
    Damaged {
        /// Where the damaged part begins.
        offset: u64,
        /// What is wrong with it.
        problem: String,
    },
    /// A snapshot cannot have that name.
    #[error("a snapshot's name has at most {} bytes, and no NUL", summary::LONGEST_NAME)]
    BadName,
    /// The series is shorter.
    #[error("there is no snapshot {index}")]
    NoSuchSnapshot {
        /// The one that was asked for.
        index: usize,
    },
}
