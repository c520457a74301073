//! The command, on files that the tests make. Real tools' files are in `../outside`.

mod claims;
#[path = "../common.rs"]
mod common;
mod comparisons;
mod damaged_series;
mod files;
mod folded;
mod folded_names;
mod gate;
mod heap_text;
mod instruments;
mod julia;
mod lsp;
mod lsp_protocol;
mod moar;
mod perf;
mod pictures;
mod pipelines;
mod plumbing;
mod pprof;
mod profiles;
mod queries;
mod released;
mod shell;
mod suspects;
mod v8;
mod waste;

use std::path::PathBuf;

use heapwalk::Walk;

/// Files that last as long as it does.
struct Folder(tempfile::TempDir);

#[derive(Walk)]
struct Job(Vec<u8>);

#[derive(Walk)]
struct Server {
    table: Vec<u8>,
    #[expect(clippy::vec_box, reason = "each job is to be a node")]
    jobs: Vec<Box<Job>>,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn file(&self, bytes: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path("file"), bytes).unwrap();
        self.path("file")
    }

    /// Three snapshots of a server, with 10, 20 and 30 jobs of 1,024 bytes.
    fn series(&self) -> PathBuf {
        let mut server = Server { table: vec![0; 1_000_000], jobs: Vec::with_capacity(30) };
        for _ in 0..3 {
            server.jobs.extend((0..10).map(|_| Box::new(Job(vec![0; 1000]))));
            heapwalk::snapshot::append(self.path("server.heapwalk"), &heapwalk::capture(&server)).unwrap();
        }
        self.path("server.heapwalk")
    }
}

/// With any one byte changed, or cut anywhere, a file gives an answer or an error: no panic.
fn survives_damage(whole: &[u8], step: usize) {
    // scripts/fuzz takes these as seeds.
    let suite = std::thread::current().name().unwrap().split("::").next().unwrap().to_owned();
    std::fs::write(format!("{}/seed-{suite}-{}", env!("CARGO_TARGET_TMPDIR"), whole.len()), whole).unwrap();
    let folder = Folder::new();
    for offset in (0..whole.len()).step_by(step) {
        let mut changed = whole.to_vec();
        changed[offset] ^= [0x01, 0x80, 0x0f, 0xff][offset % 4];
        for bytes in [&changed[..], &whole[..offset]] {
            let outcome = common::run("report {} -o {}", &[&folder.file(bytes), &folder.path("report.html")]);
            assert!(
                outcome.code == 0 || outcome.code == 2 && outcome.err.contains("error: "),
                "{offset}: {outcome:?}"
            );
        }
    }
}
