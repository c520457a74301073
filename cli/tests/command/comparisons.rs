//! Series with gaps, and series that are cut off.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use heapwalk::toolkit::files::{Appender, Entry, process_with_id};
use heapwalk::{
    Address, Fault, Field, GapReason, Graph, Header, Kind, Memory, Runtime, Source, Visitor, Walker,
};
use serde_json::{Value, json};

use crate::Folder;
use crate::common::*;

/// A snapshot of so many bytes behind a lock.
fn free(bytes: usize) -> Graph {
    heapwalk::capture(&(Vec::<u8>::new(), Mutex::new(vec![0u8; bytes])))
}

/// The lock is held, and so many bytes lie beside it.
fn held(bytes: usize) -> Graph {
    let value = (vec![0u8; bytes], Mutex::new(vec![0u8; 1_000_000]));
    let _guard = value.1.lock().unwrap();
    heapwalk::capture(&value)
}

/// The closure at 8 has so many bytes. It points at one that cannot be decoded, if there is a reason.
struct Faulty(u64, Option<GapReason>);

impl Runtime for Faulty {
    type Cache = ();

    fn header(&self, _: &mut (), _: &Memory, address: Address) -> Result<Header, Fault> {
        match self.1.filter(|_| address.get() != 8) {
            Some(reason) => Err(reason.into()),
            None => Ok(Header::new(Kind::Record, 0, self.0)),
        }
    }

    fn pointers(&self, _: &mut (), _: &Memory, _: Address, visitor: &mut impl Visitor) -> Result<(), Fault> {
        self.1.inspect(|_| visitor.pointer(Field::numbered(0), Address::new(4096)));
        Ok(())
    }

    fn type_name(&self, _: &Memory, _: u64) -> String {
        "Block".to_owned()
    }
}

fn faulty(bytes: u64, reason: impl Into<Option<GapReason>>) -> Graph {
    let memory = Source::bytes(Address::new(0), vec![0; 8192]);
    Walker::with_source(Faulty(bytes, reason.into()), memory).capture([Address::new(8)])
}

fn series(folder: &Folder, graphs: impl IntoIterator<Item = Graph>) -> PathBuf {
    let path = folder.path("series.heapwalk");
    _ = std::fs::remove_file(&path);
    graphs.into_iter().for_each(|graph| heapwalk::snapshot::append(&path, &graph).unwrap());
    path
}

fn gate(file: &Path) -> i32 {
    run("leaks {} --fail-over 1000", &[file]).code
}

fn report_data(page: &Path) -> Value {
    let page = std::fs::read_to_string(page).unwrap();
    let data = page.split_once("type=\"application/json\">").unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(data).unwrap()
}

#[test]
fn too_few_complete_snapshots_give_no_verdict() {
    let folder = Folder::new();
    let (picture, page) = (folder.path("out.svg"), folder.path("out.html"));
    for graphs in [[held(0), free(1_000_000)], [free(1000), held(0)], [held(0), held(0)]] {
        let file = series(&folder, graphs);
        for words in [
            "leaks {}",
            "leaks {} --json --fail-over 1G",
            "diff {}",
            "diff {} --raw",
            "flame {} --from 0 -o {}",
            "report {} -o {}",
        ] {
            refused(words, &[&file, if words.starts_with("flame") { &picture } else { &page }], "no verdict");
        }
        let data = report_data(&page);
        assert!(data["suspects"].is_null() && data["no_verdict"].as_str().unwrap().contains("(held lock)"));
        assert!(!picture.exists());
        for typed in ["leaks", "diff 0", "snapshot 0\ndiff 1"] {
            let shell = outcome(&mut command("shell {}", &[&file]), &format!("{typed}\nsummary"));
            assert!(
                shell.code == 2 && shell.err.contains("no verdict") && shell.out.starts_with("snapshot"),
                "{shell:?}"
            );
        }
    }
}

#[test]
fn incomplete_snapshots_are_left_out_and_named() {
    let folder = Folder::new();
    let file = &[&*series(&folder, [held(0), free(1000), held(0), free(2000), free(5000), held(0)])];
    let leaks = json("leaks {}", file);
    assert_eq!(
        (&leaks["compared"], column(&leaks["left_out"], "index")),
        (&json!([1, 3, 4]), json!([0, 2, 5]))
    );
    assert_eq!((&leaks["complete"], &leaks["left_out"][0]["gaps"]), (&json!(false), &json!(["held lock"])));
    assert_eq!(column(&leaks["rows"], "retained"), json!([[1000, 2000, 5000]]));
    assert_eq!(gate(file[0]), 1);
    assert!(text("leaks {}", file).contains("from snapshot 1 to snapshot 4"));
    for words in ["diff {}", "diff {} --raw"] {
        let diff = json(words, file);
        assert_eq!(
            json!([diff["growth_bytes"], diff["compared"], diff["complete"]]),
            json!([4000, [1, 4], false])
        );
    }
    for (typed, words) in [("leaks", "leaks {}"), ("diff 0", "diff {}")] {
        assert_eq!(outcome(&mut command("shell {}", file), typed).out, text(words, file));
    }
    let backwards = outcome(&mut command("shell {} --snapshot 0", file), "diff 5");
    assert!(backwards.out.starts_with("-4,000 bytes"), "{backwards:?}");

    let (picture, page) = (folder.path("out.svg"), folder.path("out.html"));
    let flame = run("flame {} --from 0 -o {}", &[file[0], &picture]);
    assert!(
        flame.code == 0 && flame.err.contains("snapshot 0 (held lock), snapshot 5 (held lock)"),
        "{flame:?}"
    );
    let picture = std::fs::read_to_string(picture).unwrap();
    assert!(picture.contains("snapshots 1 and 4") && picture.contains("+4,000"));
    text("report {} -o {}", &[file[0], &page]);
    assert_eq!(report_data(&page)["suspects"], leaks["rows"]);
    assert_eq!(report_data(&page)["comparison"]["complete"], false);
}

#[test]
fn a_steady_heap_passes_unless_an_incomplete_end_shows_growth() {
    let folder = Folder::new();
    for (last, code) in [(held(0), 0), (held(6000), 0), (held(6001), 2)] {
        assert_eq!(gate(&series(&folder, [held(0), free(5000), free(5000), last])), code);
    }
    let whole = json("leaks {}", &[&series(&folder, [free(5000), free(5000)])]);
    assert_eq!(json!([whole["complete"], whole["rows"], whole["left_out"]]), json!([true, [], []]));
}

#[test]
fn a_long_series_is_sampled_around_its_incomplete_snapshots() {
    let folder = Folder::new();
    let file =
        series(&folder, (0..=70).map(|index| if index % 20 == 10 { held(0) } else { free(1 + index) }));
    assert_eq!(json("leaks {}", &[&file])["compared"], json!([0, 9, 19, 29, 39, 49, 59, 69]));
    assert_eq!(
        json("leaks {} --to 63 --from 1", &[&file])["compared"],
        json!([1, 9, 18, 27, 36, 45, 54, 63])
    );
    assert_eq!(json("leaks {} --to 14", &[&file])["compared"], json!([0, 2, 4, 6, 8, 11, 12, 14]));
}

#[test]
fn each_sort_of_gap_has_its_effect() {
    use GapReason::*;
    let folder = Folder::new();
    let growth = |earlier: Option<GapReason>, later: GapReason| {
        let file = series(&folder, [faulty(16, earlier), faulty(48, later)]);
        let outcome = run("leaks {} --json", &[&file]);
        let answer: Value = serde_json::from_str(&outcome.out).ok()?;
        assert_eq!(json!([answer["complete"], answer["gaps"]]), json!([false, [later.to_string()]]));
        answer["rows"][0]["growth_bytes"].as_u64()
    };
    for accident in [Locked, Unsupported, ObjectBudget, TimeBudget, ScratchBudget, OutOfMemory] {
        assert_eq!([growth(None, accident), growth(Some(accident), accident)], [None, None], "{accident}");
    }
    for fault in [Null, Misaligned, Unreadable, UnknownHeader, BadLength, Overlap] {
        assert_eq!([growth(None, fault), growth(Some(fault), fault)], [None, Some(32)], "{fault}");
    }
    assert_eq!(growth(Some(Null), Unreadable), None);
    for steady in [UnknownSize, Untracked, Guess, NoDebugInformation] {
        assert_eq!([growth(None, steady), growth(Some(steady), steady)], [Some(32); 2], "{steady}");
        for words in ["leaks {} --fail-over 1K", "top {}"] {
            let outcome = run(words, &[&folder.path("series.heapwalk")]);
            assert_eq!(
                (outcome.code, outcome.err.lines().count()),
                (0, usize::from(matches!(steady, UnknownSize | Untracked)))
            );
        }
    }
}

#[test]
fn a_cut_file_never_passes_the_gate() {
    let folder = Folder::new();
    let read = |graphs: Vec<Graph>| std::fs::read(series(&folder, graphs)).unwrap();
    let (two, three) = (read(vec![free(10), free(10)]), read(vec![free(10), free(10), free(1_000_000)]));
    let packed = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    // In the second, the bytes that can be decompressed end with a whole snapshot.
    for cut in
        [three[..three.len() - 1].to_vec(), [&packed(&two)[..], &packed(&three[two.len()..])[..12]].concat()]
    {
        let file = &[&*folder.file(cut)];
        assert_eq!(gate(file[0]), 2);
        assert_eq!(run("leaks {} --fail-over 1000 --to 1", file).code, 0);
        assert!(text("leaks {}", file).contains("cut off"));
        for words in ["leaks {}", "diff {}"] {
            let answer = json(words, file);
            assert_eq!([&answer["complete"], &answer["cut_off"]], [false, true]);
        }
    }
    let grown = read(vec![free(10), free(5000), free(5000)]);
    assert_eq!(gate(&folder.file(&grown[..grown.len() - 1])), 1);
}

#[test]
fn suspects_are_sought_before_the_program_exits() {
    let folder = Folder::new();
    let ending_after = |graphs: Vec<Graph>| {
        let path = series(&folder, graphs);
        Appender::open(&path).unwrap().append(&free(10), Entry { is_at_exit: true, ..Entry::now() }).unwrap();
        path
    };
    let brief = &[&*ending_after(vec![free(1000)])];
    assert_eq!(json("leaks {}", brief)["compared"], json!([0, 1]));
    assert!(text("leaks {}", brief).contains("lacks what it had freed by then"));
    assert_eq!(run("leaks {} --fail-over 100", brief).code, 2);
    assert_eq!(run("leaks {} --fail-over 100 --to 1", brief).code, 0);

    let while_freeing = ending_after(vec![free(1000), free(5000), free(2000), free(100)]);
    assert_eq!(json("leaks {}", &[&while_freeing])["compared"], json!([0, 1]));

    let file = &[&*ending_after(vec![free(1000), free(5000)])];
    let leaks = json("leaks {}", file);
    assert_eq!(
        json!([leaks["compared"], leaks["complete"], column(&leaks["rows"], "growth_bytes")]),
        json!([[0, 1], true, [4000]])
    );
    assert!(text("leaks {}", file).contains("Snapshot 2 was taken as the program exited"));
    assert_eq!(outcome(&mut command("shell {}", file), "leaks").out, text("leaks {}", file));
    assert_eq!(outcome(&mut command("shell {}", file), "snapshot 2\nleaks").out, "Nothing grew.\n");
    for (words, compared) in [
        ("leaks {} --to 2", json!([0, 1, 2])),
        ("leaks {} --from 1", json!([1, 2])),
        ("diff {}", json!([0, 2])),
    ] {
        assert_eq!(json(words, file)["compared"], compared);
    }
    text("report {} -o {}", &[file[0], &folder.path("out.html")]);
    assert_eq!(report_data(&folder.path("out.html"))["suspects"], leaks["rows"]);

    assert_eq!(column(&json("summary {}", file)["snapshots"], "at_exit"), json!([null, null, true]));
    let marks =
        Vec::from_iter(text("summary {}", file).lines().take(4).map(|line| line.ends_with("at exit")));
    assert_eq!(marks, [false, false, false, true]);
}

#[test]
fn two_runs_in_one_file_are_not_one_series() {
    let folder = Folder::new();
    // The ids are beyond any that the system gives.
    let of_runs = |name: &str, snapshots: &[(u32, usize)]| {
        let mut file = Appender::open(&folder.path(name)).unwrap();
        for &(run, bytes) in snapshots {
            let process = Some(process_with_id(5_000_000 + run));
            file.append(&free(bytes), Entry { process, name: "tick\x1b", ..Entry::now() }).unwrap();
        }
        folder.path(name)
    };
    let file = &[&*of_runs("restarts", &[(1, 100), (1, 9000), (2, 100), (3, 50), (2, 700), (4, 10)])];
    for (words, compared, mixes_runs) in [
        ("leaks {}", json!([2, 4]), false),
        ("diff {}", json!([2, 4]), false),
        ("leaks {} --to 1", json!([0, 1]), false),
        ("leaks {} --from 0", json!([0, 1]), false),
        ("leaks {} --from 1 --to 3", json!([1, 2, 3]), true),
        ("leaks {} --from 4", json!([4, 5]), true),
    ] {
        let answer = json(words, file);
        assert_eq!((&answer["compared"], &answer["mixes_runs"]), (&compared, &mixes_runs.into()), "{words}");
    }
    assert_eq!(json("leaks {}", file)["rows"][0]["growth_bytes"], 600);
    assert!(
        text("leaks {}", file)
            .contains("They are of one run, process 5000002; --from or --to chooses another.")
    );

    let copy = folder.path("copy.heapwalk");
    text("convert {} -o {}", &[file[0], &copy]);
    let summary = text("summary {}", &[&copy]);
    assert!(
        summary == text("summary {}", file)
            && summary.contains("From process 5000004.")
            && !summary.contains('\x1b')
    );
    let first = json("summary {}", file)["snapshots"][0].take();
    assert_eq!(json!([first["process"]["id"], first["name"]]), json!([5_000_001, "tick\x1b"]));

    let [before, after] =
        [("before", 1, 100), ("after", 2, 300)].map(|(name, run, bytes)| of_runs(name, &[(run, bytes); 2]));
    assert_eq!(json("diff {} {}", &[&before, &after])["growth_bytes"], 200);
    assert!(text("diff {} {}", &[&before, &after]).contains("not all of one run"));
}
