//! Standard input and output, links, signals and many files.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::{Command, Stdio};

use crate::Folder;
use crate::common::*;

/// Runs a script in the folder, in which `heapwalk` is the command.
fn script(folder: &Folder, lines: &str) -> Outcome {
    let lines = format!("heapwalk() {{ \"$0\" \"$@\"; }}; printf 'a;b 3\\n' >in; {lines}");
    outcome(Command::new("bash").current_dir(folder.path("")).args(["-ec", &lines, HEAPWALK]), "")
}

#[track_caller]
fn prints(folder: &Folder, lines: &str, expected: &str) {
    let outcome = script(folder, lines);
    assert_eq!((outcome.code, &*outcome.out), (0, expected), "{lines}: {}", outcome.err);
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let folder = Folder::new();
    let leaks = text("leaks {}", &[&folder.series()]);
    for lines in [
        "heapwalk leaks - <server.heapwalk",
        "gzip <server.heapwalk | heapwalk leaks -",
        "heapwalk convert server.heapwalk -o - --format heapwalk | heapwalk leaks -",
        "heapwalk leaks <(cat server.heapwalk)",
    ] {
        prints(&folder, lines, &leaks);
    }
    prints(&folder, "heapwalk convert - -o - --format pprof <in | heapwalk convert - -o -", "a;b 3\n");
    prints(&folder, "cat in in >two; { read -r _; heapwalk convert - -o -; } <two", "a;b 3\n");
    prints(
        &folder,
        "heapwalk flame in -o - | tail -n 1; heapwalk report in -o - | head -c 5",
        "</svg>\n<!doc",
    );
    assert!(!folder.path("-").exists());
    assert!(
        script(&folder, "heapwalk convert - -o in --format folded <in")
            .err
            .contains("would replace the input")
    );
}

#[test]
fn what_is_open_already_is_written_through() {
    for output in
        ["-o /dev/stdout >>log", "-o link.folded >>log", "-o /dev/fd/3 3>>log", "-o >(cat >>log); wait $!"]
    {
        let lines =
            format!("echo first >log; ln -s /dev/stdout link.folded; heapwalk convert in {output}; cat log");
        prints(&Folder::new(), &lines, "first\na;b 3\n");
    }
    prints(&Folder::new(), "mkfifo pipe; heapwalk convert in -o pipe & cat pipe; test -p pipe", "a;b 3\n");
    prints(&Folder::new(), "heapwalk flame in -o /dev/null; test -c /dev/null", "");
}

#[test]
fn links_and_permissions_stay() {
    for (before, after) in [
        ("echo old >real; ln -s real out.folded", "test -L out.folded"),
        ("mkdir sub; ln -s ../real sub/next; ln -s sub/next out.folded", "test -L out.folded"),
        ("echo older and longer >real; ln real out.folded", "test real -ef out.folded"),
        ("echo old >real; chmod 640 real; ln -s real out.folded", "test $(stat -c %a real) = 640"),
    ] {
        prints(
            &Folder::new(),
            &format!("{before}; heapwalk convert in -o out.folded; {after}; cat real"),
            "a;b 3\n",
        );
    }
    assert!(script(&Folder::new(), "ln -s a.svg a.svg; heapwalk flame in -o a.svg").err.contains("circle"));
}

/// A limit on the size of files would end a command that copied them.
#[test]
fn an_endless_stream_is_not_copied() {
    let folder = Folder::new();
    for source in ["yes", "cat /dev/zero", "yes | gzip -1", "yes '{x'"] {
        let outcome = script(&folder, &format!("ulimit -f 4096; {source} | heapwalk top /dev/stdin"));
        assert!(outcome.code == 2 && outcome.err.starts_with("error: /dev/stdin: "), "{source}: {outcome:?}");
    }
    prints(
        &folder,
        "ulimit -f 4096; yes 'main;work 1' | head -n 500000 | heapwalk convert - -o -",
        "main;work 500000\n",
    );
}

#[test]
fn there_may_be_more_files_than_descriptors() {
    let (folder, mut log) = (Folder::new(), Vec::with_capacity(100));
    for index in 100..200 {
        log.push(vec![0u8; 1000]);
        heapwalk::snapshot::append(folder.path(&format!("{index}.heapwalk")), &heapwalk::capture(&log))
            .unwrap();
    }
    prints(&folder, "ulimit -n 32; heapwalk summary 1*.heapwalk | wc -l", "101\n");
    prints(&folder, "ulimit -n 32; heapwalk leaks 1*.heapwalk | grep -o +99,000 | uniq", "+99,000\n");
}

#[test]
fn a_signal_leaves_nothing_behind() {
    let folder = Folder::new();
    let one = std::fs::read(folder.series()).unwrap();
    let long = folder.file([&one[..16], &one[16..].repeat(3000)].concat());
    for signal in ["INT", "TERM", "KILL"] {
        let out = Folder::new();
        std::fs::write(out.path("out.heapwalk"), "earlier").unwrap();
        let mut child = command("convert {} -o {}", &[&long, &out.path("out.heapwalk")]).spawn().unwrap();
        let written = || {
            let counts = std::fs::read_to_string(format!("/proc/{}/io", child.id())).unwrap();
            !counts.contains("wchar: 0\n")
        };
        while !written() {}
        succeeding(
            Command::new("sh")
                .args(["-c", &format!("kill -STOP {0}; kill -{signal} {0}; kill -CONT {0}", child.id())]),
        );
        // A shell's background job ignores INT, and hands that on.
        let is_whole = child.wait().unwrap().success();
        let files = Vec::from_iter(
            out.path("").read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()),
        );
        assert!(files == [7] || is_whole && signal == "INT" && files.len() == 1, "{signal}: {files:?}");
    }
}

#[test]
fn a_reader_that_has_seen_enough_is_no_error() {
    let mut child = command("convert - -o -", &[]);
    let mut child =
        child.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"a;b 3\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}
