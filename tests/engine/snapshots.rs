//! `.heapwalk` files.

use std::io::{Cursor, Read, Write};
use std::path::PathBuf;

use heapwalk::snapshot::{Error, Series, append};
use heapwalk::{Address, Graph, Root};
use proptest::prelude::*;

use crate::allocator::peak_of;
use crate::oracle::seeded;
use crate::toy::*;

fn fresh_path(name: &str) -> PathBuf {
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
    _ = std::fs::remove_file(&path);
    path
}

/// Has one of nearly everything that a graph can hold.
fn varied() -> Graph {
    let mut heap = Heap::new();
    let text =
        heap.words([LEAF, 0, 16].into_iter().chain([*b"a secret", *b" and so!"].map(u64::from_ne_bytes)));
    let (constant, range) = (heap.words([LEAF | STATIC, 0, 0]), heap.leaf(64));
    let (unknown, watched) = (heap.words([99, 0, 0]), heap.leaf(24));
    let weak = heap.add(WEAK, &[watched]);
    let array = heap.add(ARRAY, &[text, NIL, constant, range, Address::new(0x1000), unknown, weak]);
    let list = heap.list(10, array);
    let mut walker = heap.walker();
    walker.static_ranges().register("tábla", range, 64).unwrap();
    walker.set_follow_weak(true).set_excerpt_bytes(8).capture([Root::named("globals", list), text.into()])
}

/// All that the public functions tell of it.
fn described(graph: &Graph) -> String {
    let mut text = format!("{}\n", graph.size());
    graph.size().skips().iter().for_each(|skip| text += &format!("{skip}\n"));
    for node in graph.nodes() {
        let facts = (
            node.kind(),
            node.bytes(),
            node.spare_bytes(),
            node.retained_bytes(),
            node.is_static(),
            node.text(),
            node.location(),
        );
        text += &format!("{node:?} {facts:?}\n");
    }
    for edge in graph.roots().chain(graph.nodes().flat_map(|node| node.edges())) {
        text += &format!("{edge} to {}, {:?}\n", edge.target().id(), (edge.is_weak(), edge.is_bookkeeping()));
    }
    text
}

fn described_series(bytes: &[u8]) -> Result<String, Error> {
    let mut series = Series::new(Cursor::new(bytes))?;
    (0..series.summaries().len()).map(|index| Ok(described(&series.load(index)?))).collect()
}

#[test]
fn a_series_gives_back_what_was_put_in() {
    let path = fresh_path("whole.heapwalk");
    let graphs =
        [varied(), heapwalk::capture(&(Vec::<u64>::with_capacity(9), "borrowed")), heapwalk::capture(&())];
    graphs.iter().for_each(|graph| append(&path, graph).unwrap());
    let mut series = Series::open(&path).unwrap();
    for (index, graph) in graphs.iter().enumerate() {
        let (summary, loaded) = (series.summaries()[index], series.load(index).unwrap());
        assert_eq!((loaded.size(), described(&loaded)), (graph.size(), described(graph)));
        assert_eq!((summary.bytes(), summary.references()), (graph.size().bytes(), graph.reference_count()));
        assert_eq!((summary.gaps(), summary.time().is_some()), (graph.size().gaps().len() as u64, true));
    }
    assert!(matches!(series.load(3), Err(Error::NoSuchSnapshot { index: 3 })));
}

/// Never change these two files: users' are like them.
#[test]
fn version_1_opens() {
    let text = described_series(include_bytes!("snapshots/version-1.heapwalk")).unwrap();
    assert_eq!(text, include_str!("snapshots/version-1.txt").replace('\r', ""));
}

fn bytes_of(name: &str, graph: &Graph) -> Vec<u8> {
    let path = fresh_path(name);
    append(&path, graph).unwrap();
    std::fs::read(path).unwrap()
}

fn body_of(file: &[u8]) -> Vec<u8> {
    let mut body = Vec::new();
    flate2::read::DeflateDecoder::new(&file[80..]).read_to_end(&mut body).unwrap();
    body
}

#[test]
fn it_holds_no_payload_unless_asked() {
    let holds_secret =
        |graph| body_of(&bytes_of("secret.heapwalk", &graph)).windows(6).any(|window| window == b"secret");
    let secret = vec![String::new(), "a secret".to_owned()];
    assert!(!holds_secret(heapwalk::capture(&secret)));
    assert!(holds_secret(heapwalk::capture_with_excerpts(&secret, 8)) && holds_secret(varied()));
}

#[test]
fn after_a_cut_anywhere_the_next_append_works() {
    let (path, graph) = (fresh_path("cut.heapwalk"), heapwalk::capture(&vec![1]));
    append(&path, &graph).unwrap();
    let first_end = path.metadata().unwrap().len() as usize;
    append(&path, &varied()).unwrap();
    let whole = std::fs::read(&path).unwrap();
    for length in (0..whole.len()).filter(|length| length % 11 == 0 || length.abs_diff(first_end) < 2) {
        std::fs::write(&path, &whole[..length]).unwrap();
        assert_eq!(Series::open(&path).unwrap().cut_off_at().is_some(), length != first_end && length != 16);
        append(&path, &graph).unwrap();
        let expected = described(&graph).repeat(1 + usize::from(length >= first_end));
        assert_eq!(described_series(&std::fs::read(&path).unwrap()).unwrap(), expected);
    }
}

/// A limit on the size of files kills the writer part way, or with its signal
/// ignored fails a write as a full disk does.
#[test]
#[cfg(unix)]
fn a_kill_or_a_full_disk_loses_only_that_snapshot() {
    const CHILD: &str = "HEAPWALK_TEST_APPENDS_TO";
    if let Some(path) = std::env::var_os(CHILD) {
        let large = Vec::from_iter((0..50_000).map(|index| vec![0u8; index * 7919 % 1000]));
        assert!(matches!(append(path, &heapwalk::capture(&large)), Err(Error::Io(_))));
        return;
    }
    for (prelude, is_killed) in [("", true), ("trap '' XFSZ;", false)] {
        let path = fresh_path("killed.heapwalk");
        append(&path, &varied()).unwrap();
        let mut child = std::process::Command::new("sh");
        child
            .arg("-c")
            .arg(format!("{prelude} ulimit -c 0; ulimit -f 16; exec \"$0\" a_kill_or_a_full_disk"));
        let status = child.arg(std::env::current_exe().unwrap()).env(CHILD, &path).output().unwrap().status;
        assert_eq!(status.code(), (!is_killed).then_some(0));
        let series = Series::open(&path).unwrap();
        assert_eq!((series.summaries().len(), series.cut_off_at().is_some()), (1, is_killed));
        append(&path, &varied()).unwrap();
        let mut series = Series::open(&path).unwrap();
        assert!(series.cut_off_at().is_none() && series.load(0).is_ok() && series.load(1).is_ok());
    }
}

#[test]
#[cfg(unix)]
fn threads_take_turns() {
    let (path, graph) = (fresh_path("threads.heapwalk"), varied());
    std::thread::scope(|scope| {
        (0..8).for_each(|_| _ = scope.spawn(|| (0..3).for_each(|_| append(&path, &graph).unwrap())))
    });
    assert_eq!(described_series(&std::fs::read(&path).unwrap()).unwrap(), described(&graph).repeat(24));
}

#[test]
fn a_file_that_is_not_understood_is_left_alone() {
    let (path, whole) = (fresh_path("other.heapwalk"), bytes_of("other.heapwalk", &varied()));
    let changed = |offset: usize| [&whole[..offset], &[whole[offset] ^ 1], &whole[offset + 1..]].concat();
    for (bytes, message) in [
        (b"notes".to_vec(), "this is no .heapwalk file"),
        (changed(12), "the file has format version 3, and this heapwalk knows only up to 2"),
    ] {
        std::fs::write(&path, &bytes).unwrap();
        assert_eq!(
            (append(&path, &varied()).unwrap_err().to_string(), std::fs::read(&path).unwrap()),
            (message.to_owned(), bytes)
        );
    }
}

#[test]
fn a_changed_byte_anywhere_is_noticed_and_costs_only_its_snapshot() {
    let graphs = [1, 2, 3, 4].map(|length| heapwalk::capture(&vec![0u8; length]));
    let [first, second, third, _] = graphs.each_ref().map(|graph| bytes_of("changed.heapwalk", graph));
    let path = fresh_path("changed.heapwalk");
    let whole_ones = || {
        let mut series = Series::open(&path).unwrap();
        let (whole, damaged): (Vec<_>, Vec<_>) =
            (0..series.summaries().len()).partition(|&index| !series.is_damaged(index).unwrap());
        assert_eq!(damaged.len() + series.damaged_at().len(), 1);
        assert!(damaged.iter().all(|&index| matches!(series.load(index), Err(Error::Damaged { .. }))));
        Vec::from_iter(whole.into_iter().map(|index| series.load(index).unwrap().size().bytes()))
    };
    for offset in (16..second.len()).step_by(3) {
        let mut changed = second.clone();
        changed[offset] ^= 1;
        for bytes in
            [[&first, &changed[16..], &third[16..]].concat(), [&first, &third[16..], &changed[16..]].concat()]
        {
            std::fs::write(&path, &bytes).unwrap();
            assert_eq!(whole_ones(), [1, 3]);
            append(&path, &graphs[3]).unwrap();
            assert!(whole_ones() == [1, 3, 4] && std::fs::read(&path).unwrap().starts_with(&bytes));
        }
    }
}

#[test]
fn zeros_from_a_power_cut_make_room_for_the_next_append() {
    let (whole, path) = (bytes_of("zeros.heapwalk", &varied()), fresh_path("zeros.heapwalk"));
    for (count, zeros) in [(1, 1), (1, 64), (1, 4096), (40, 10_000), (0, 4096)] {
        let before =
            if count == 0 { Vec::new() } else { [&whole[..16], &whole[16..].repeat(count)].concat() };
        std::fs::write(&path, [&before[..], &vec![0; zeros]].concat()).unwrap();
        let series = Series::open(&path).unwrap();
        assert_eq!((series.summaries().len(), series.cut_off_at()), (count, Some(before.len() as u64)));
        append(&path, &varied()).unwrap();
        let series = Series::open(&path).unwrap();
        assert_eq!(
            (series.summaries().len(), series.cut_off_at(), series.damaged_at()),
            (count + 1, None, &[][..])
        );
    }
}

#[test]
fn summaries_need_no_snapshot_decoded() {
    let one = bytes_of("long.heapwalk", &heapwalk::capture(&vec![vec![1u8]; 100_000]));
    let long = [&one[..16], &one[16..].repeat(189)].concat();
    let (count, peak) = peak_of(|| Series::new(Cursor::new(&long)).unwrap().summaries().len());
    assert!(count == 189 && peak < 189 * 256, "{peak}");
}

/// A file with this body, and checksums to match.
fn forged(whole: &[u8], body: &[u8]) -> Vec<u8> {
    let checksum = |bytes: &[u8]| {
        let mut sum = flate2::Crc::new();
        sum.update(bytes);
        sum.sum().to_le_bytes()
    };
    let mut encoder = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(body).unwrap();
    let body = encoder.finish().unwrap();
    let header = [b"SNAP", &checksum(&body), &(body.len() as u64).to_le_bytes()[..], &whole[32..76]].concat();
    [&whole[..16], &header, &checksum(&header), &body].concat()
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_forged_body_is_an_error_or_a_graph(changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..12u8, any::<u8>()]), 1..4)) {
        let whole = include_bytes!("snapshots/version-1.heapwalk");
        let mut body = body_of(whole);
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut body) = *byte);
        let file = forged(whole, &body);
        let (_, peak) = peak_of(|| Series::new(Cursor::new(&file)).unwrap().load(0).map(|graph| {
            let mut leaks = heapwalk::Leaks::default();
            leaks.add(&heapwalk::capture(&()));
            graph.nodes().for_each(|node| drop(node.path().to_string()));
            drop((described(&graph), graph.census(), graph.cycles(), leaks.suspects(&graph)));
            heapwalk::snapshot::export(&graph, std::io::sink()).unwrap();
        }));
        prop_assert!(peak < 1 << 20, "{peak}");
    }
}
