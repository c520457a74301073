//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use crate::export::Format;
use crate::places::NodeName;
use crate::queries::{Exclusions, Filter, Group, Order};
use crate::subject::View;

/// Finds what fills a heap, what keeps it alive, and what grows.
///
/// Its heaps are .heapwalk, MoarVM's .mvmheap, and .heapsnapshot from Node, Chrome or
/// Julia. Its profiles are from massif, xtree, DHAT, heaptrack, jemalloc, gperftools, Go, D's
/// profilegc.log, `perf script`, pprof and Instruments, or folded stacks. All may be in zstd or
/// gzip, and `-` is standard input or output. It exits with 0 on success, 1 if a check fails, and 2
/// for bad usage, a file that cannot be read, or snapshots that are too incomplete to compare.
#[derive(Debug, Parser)]
#[command(
    name = "heapwalk",
    version,
    after_help = "Examples:
  heapwalk run -o app.heapwalk --every 2s -- ./app
  heapwalk leaks app.heapwalk
  heapwalk leaks before.heapsnapshot after.heapsnapshot
  heapwalk top app.mvmheap --by retained
  heapwalk find app.mvmheap --type Ticket
  heapwalk path app.mvmheap 226
  heapwalk report app.heapwalk -o report.html
  heapwalk lines heaptrack.app.zst --metric peak_bytes
  heapwalk flame dhat.out.1234 -o flame.svg"
)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Answer in JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Run an unchanged Rust, C or C++ program, and take snapshots of its heap
    ///
    /// One is taken as the program exits, one whenever this command gets the signal URG, and some as
    /// memory nears the cgroup's limit. The program keeps its streams and its other signals, and its exit status is this command's.
    #[command(after_help = "Example:
  heapwalk run -o app.heapwalk --every 2s -- ./app --port 8080
  heapwalk leaks app.heapwalk")]
    Run {
        /// The .heapwalk file to add the snapshots to
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Take one at this interval, such as 500ms, 2s or 10min
        #[arg(long, value_name = "DURATION", value_parser = interval)]
        every: Option<Duration>,
        /// Take one when the resident set passes this, and whenever it has grown by another quarter
        #[arg(long, value_name = "BYTES", value_parser = byte_count)]
        above: Option<u64>,
        /// Keep at most so many: the first and the last of each run, and others evenly between
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=1000))]
        keep: Option<u16>,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
        command: Vec<OsString>,
    },
    #[command(flatten)]
    Ask(Box<Question>),
    /// Ask many questions of one file, also from a pipe. It takes those above, and moar-ha's
    #[command(after_help = "Examples:
  echo 'top --by retained --limit 5' | heapwalk shell app.heapwalk
  echo 'top 5 objects by count' | heapwalk shell app.mvmheap")]
    Shell {
        /// The snapshots of several files are one series
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The one to begin with, counted from 0 [default: the last]
        #[arg(long, value_name = "N")]
        snapshot: Option<usize>,
    },
    /// Show profiles beside the source, as a language server on standard input and output
    #[command(after_help = "Example, as an editor's command:\n  heapwalk lsp --metric live_bytes")]
    Lsp {
        /// The profiles to show [default: those of the editor's settings, or else those in the workspace]
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Some editors pass this
        #[arg(long, hide = true)]
        stdio: bool,
        #[command(flatten)]
        view: View,
    },
    /// Print the completions for a shell
    #[command(after_help = "Example:\n  source <(heapwalk completions bash)")]
    Completions { shell: clap_complete::Shell },
}

// What the shell can ask too.
#[derive(Debug, Subcommand)]
pub(crate) enum Question {
    /// Rank what grows, with its place and the line that allocates it
    #[command(after_help = "Examples:
  heapwalk leaks app.heapwalk --from 2
  heapwalk leaks before.heapsnapshot after.heapsnapshot --fail-over 1M
  heapwalk leaks app.heapwalk --from -3 --fail-over-percent 5 --allow App.cache
  heapwalk leaks monday.pb.gz tuesday.pb.gz wednesday.pb.gz")]
    Leaks(LeaksRequest),
    /// The totals of each snapshot, or of a profile
    #[command(after_help = "Example:\n  heapwalk summary app.mvmheap")]
    Summary {
        /// The snapshots of several files are one series
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Only this one, counted from 0
        #[arg(long, value_name = "N")]
        snapshot: Option<usize>,
    },
    /// The types that take the most, or the functions of a profile
    #[command(
        after_help = "Examples:\n  heapwalk top app.heapwalk --by retained\n  heapwalk top app.mvmheap --of frames --by count\n  heapwalk top massif.out.1234 --stacks load_orders"
    )]
    Top {
        #[command(flatten)]
        heap: Heap,
        /// What to rank by
        #[arg(long, value_enum, default_value_t, value_name = "ORDER")]
        by: Order,
        /// What to rank
        #[arg(long, value_enum, default_value_t, value_name = "GROUP")]
        of: Group,
        /// Rank the full stacks that pass this function
        #[arg(long, value_name = "FUNCTION", conflicts_with_all = ["by", "of"])]
        stacks: Option<String>,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        view: View,
    },
    /// The source lines that take the most
    #[command(after_help = "Example:\n  heapwalk lines heaptrack.app.zst --metric live_bytes")]
    Lines {
        #[command(flatten)]
        heap: Heap,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        view: View,
    },
    /// Draw a flame graph, as one SVG with zoom, search and tooltips
    #[command(after_help = "Examples:
  heapwalk flame app.heapwalk -o heap.svg
  heapwalk flame app.heapwalk --from 0 -o growth.svg
  heapwalk flame before.dhat.json after.dhat.json -o change.svg")]
    Flame {
        /// With two files, or with --from, it draws the difference
        #[arg(required = true, num_args = 1..=2, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// The picture to write
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// The earlier snapshot of a difference, counted from 0
        #[arg(long, value_name = "N")]
        from: Option<usize>,
        /// Which snapshot, counted from 0 [default: the last]
        #[arg(long, visible_alias = "to", value_name = "N")]
        snapshot: Option<usize>,
        /// Begin with the innermost frames, and hang their callers below
        #[arg(long)]
        inverted: bool,
        #[command(flatten)]
        view: View,
    },
    /// Nodes by type or name, those that retain the most first
    #[command(
        after_help = "Examples:\n  heapwalk find app.mvmheap --type 'array[uint32]'\n  heapwalk find app.heapsnapshot --name '^https?:' --regex"
    )]
    Find {
        #[command(flatten)]
        heap: Heap,
        #[command(flatten)]
        filter: Filter,
        #[command(flatten)]
        limit: Limit,
    },
    /// How many nodes have a type or name
    #[command(after_help = "Example:\n  heapwalk count app.mvmheap --repr VMArray --snapshot 0")]
    Count {
        #[command(flatten)]
        heap: Heap,
        #[command(flatten)]
        filter: Filter,
    },
    /// Spare capacity, empty collections and equal strings, by place
    #[command(after_help = "Example:\n  heapwalk waste app.heapwalk")]
    Waste {
        #[command(flatten)]
        heap: Heap,
        #[command(flatten)]
        limit: Limit,
    },
    /// One node, and what it points at
    #[command(
        after_help = "Examples:\n  heapwalk show app.mvmheap 226\n  heapwalk show app.heapwalk 'Server.sessions[]'"
    )]
    Show(Neighbours),
    /// What points at a node
    #[command(after_help = "Example:\n  heapwalk retainers app.mvmheap 226")]
    Retainers(Neighbours),
    /// A shortest path from a root to a node
    #[command(
        after_help = "Examples:\n  heapwalk path app.mvmheap 226\n  heapwalk path app.mvmheap 226 --exclude-label '$audit'"
    )]
    Path {
        #[command(flatten)]
        heap: Heap,
        /// An id as `find` gives it, or a place as `leaks` does
        node: NodeName,
        /// Show the runtime's plumbing too
        #[arg(long)]
        raw: bool,
    },
    /// How each type changed between two snapshots, or each function between two profiles
    #[command(
        after_help = "Examples:\n  heapwalk diff before.heapsnapshot after.heapsnapshot\n  heapwalk diff app.heapwalk --from 3 --to 4"
    )]
    Diff {
        #[command(flatten)]
        span: Span,
        #[command(flatten)]
        limit: Limit,
        #[command(flatten)]
        view: View,
    },
    /// Write one page to explore, from suspects and types to objects and their retainers
    #[command(after_help = "Example:\n  heapwalk report app.heapwalk -o report.html")]
    Report {
        #[command(flatten)]
        span: Span,
        /// The page to write. It needs no network
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        view: View,
    },
    /// Write a heap or a profile in another format
    #[command(
        after_help = "Examples:\n  heapwalk convert app.heapwalk -o app.heapsnapshot\n  heapwalk convert app.mvmheap -o app.heapwalk\n  heapwalk convert heaptrack.app.zst -o app.pb.gz"
    )]
    Convert {
        /// The snapshots of several files are one series
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Its name ends in .heapwalk, .heapsnapshot (for Chrome's DevTools), .folded or .pb.gz (pprof)
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// The format, whatever the output's name [default: by the name, or folded for standard output]
        #[arg(long, value_enum)]
        format: Option<Format>,
        /// Only this one, counted from 0 [default: all for a .heapwalk file, or else the last]
        #[arg(long, value_name = "N")]
        snapshot: Option<usize>,
        /// Keep the texts of strings in a .heapwalk file
        #[arg(long)]
        payloads: bool,
        #[command(flatten)]
        view: View,
    },
}

#[derive(Debug, Args)]
pub(crate) struct LeaksRequest {
    #[command(flatten)]
    pub(crate) span: Span,
    /// How many suspects to show [default: 3, or all with --json]
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// For a whole process, also show what only wavers, or grew once and stayed
    #[arg(long)]
    pub(crate) all: bool,
    /// Show the runtime's plumbing in paths
    #[arg(long)]
    pub(crate) raw: bool,
    /// For profiles, what to compare. `summary` lists theirs [default: live_bytes]
    #[arg(long, value_name = "NAME")]
    pub(crate) metric: Option<String>,
    #[command(flatten)]
    pub(crate) limits: Limits,
}

#[derive(Debug, Args)]
pub(crate) struct Heap {
    /// The file to read
    pub(crate) file: PathBuf,
    /// Which one, counted from 0 [default: the last]
    #[arg(long, value_name = "N")]
    pub(crate) snapshot: Option<usize>,
    #[command(flatten)]
    pub(crate) exclusions: Exclusions,
}

#[derive(Debug, Args)]
pub(crate) struct Neighbours {
    #[command(flatten)]
    pub(crate) heap: Heap,
    /// An id as `find` gives it, or a place as `leaks` does
    pub(crate) node: NodeName,
    #[command(flatten)]
    pub(crate) limit: Limit,
}

#[derive(Debug, Args)]
pub(crate) struct Span {
    /// The snapshots of several files are one series, in the order given
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// The earlier snapshot, counted from 0, or back from -1 for the last [default: the first]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub(crate) from: Option<isize>,
    /// The later snapshot [default: the last; for suspects, the last before the program exited]
    #[arg(long, visible_alias = "snapshot", value_name = "N", allow_negative_numbers = true)]
    pub(crate) to: Option<isize>,
}

#[derive(Debug, Args)]
#[command(next_help_heading = "A check for CI")]
#[command(group = clap::ArgGroup::new("a_limit").multiple(true))]
pub(crate) struct Limits {
    /// Exit with 1 if a suspect grew by more. K, M and G are powers of 1,024
    #[arg(long, group = "a_limit", value_name = "BYTES", value_parser = byte_count)]
    pub(crate) fail_over: Option<u64>,
    /// Exit with 1 if the whole heap grew by more
    #[arg(long, group = "a_limit", value_name = "BYTES", value_parser = byte_count)]
    pub(crate) fail_over_total: Option<u64>,
    /// Exit with 1 if the whole heap grew by more than this part of its first size
    #[arg(long, group = "a_limit", value_name = "PERCENT", value_parser = percentage)]
    pub(crate) fail_over_percent: Option<f64>,
    /// Growth at this place, and within it, counts against no limit. May be repeated
    #[arg(long, requires = "a_limit", value_name = "PLACE")]
    pub(crate) allow: Vec<String>,
}

#[derive(Clone, Copy, Debug, Args)]
pub(crate) struct Limit {
    /// How many rows to show [default: 15, or all with --json]
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
}

fn interval(text: &str) -> Result<Duration, String> {
    let interval = humantime::parse_duration(text).ok().filter(|interval| !interval.is_zero());
    interval.ok_or_else(|| "give a time above 0 with its unit, such as 500ms, 2s or 10min".to_owned())
}

fn percentage(text: &str) -> Result<f64, String> {
    let percent =
        text.trim_end_matches('%').parse().ok().filter(|percent| (0.0..f64::INFINITY).contains(percent));
    percent.ok_or_else(|| "give a percentage, such as 5 or 0.5".to_owned())
}

fn byte_count(text: &str) -> Result<u64, String> {
    let plain = text.replace(['_', ' '], "").to_ascii_uppercase();
    let (digits, unit) =
        plain.split_at(plain.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(plain.len()));
    let is_unit = |letter: &&str| {
        [format!("{letter}B"), format!("{letter}IB"), (*letter).to_owned()].iter().any(|known| known == unit)
    };
    let factor = ["", "K", "M", "G"].iter().position(is_unit).map(|power| 1 << (10 * power));
    let bytes =
        digits.parse::<u64>().ok().zip(factor).and_then(|(number, factor)| number.checked_mul(factor));
    bytes.ok_or_else(|| "give a whole number of bytes, such as 500000, 64K or 10M".to_owned())
}
