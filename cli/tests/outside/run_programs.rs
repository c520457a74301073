//! A program under `heapwalk run` behaves as it does alone, and its snapshots are right.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};

use serde_json::json;

use crate::common::*;
use crate::running::Folder;

fn habits() -> Folder {
    Folder::new("run", "cc -g -pthread habits.c -o habits")
}

/// How many notes each snapshot has.
fn notes(folder: &Folder) -> Vec<usize> {
    let count = folder.ask("summary {}")["snapshots"].as_array().unwrap().len();
    (0..count).map(|index| folder.rows(&format!("find {{}} --type note --snapshot {index}")).len()).collect()
}

#[track_caller]
fn assert_notes(folder: &Folder, words: &str, expected: &[usize]) {
    assert_eq!(folder.run(words), "");
    assert_eq!(notes(folder), expected);
}

#[test]
fn streams_and_status_are_the_programs() {
    let folder = Folder::new("run", "");
    let script = "--every 5ms -- sh -c 'cat; echo \"$0\" >&2; exit 42' 'two words'";
    let ended = outcome(&mut folder.under_run(script), "größe\n");
    assert_eq!((ended.code, &*ended.out), (42, "größe\n"));
    assert!(ended.err.contains("two words\n"), "{ended:?}");
    for signal in [libc::SIGKILL, libc::SIGSEGV, libc::SIGPIPE] {
        let mut killed = folder.under_run(&format!("-- sh -c 'ulimit -c 0; kill -{signal} $$'"));
        assert_eq!(killed.output().unwrap().status.signal(), Some(signal));
    }
}

#[test]
fn blocked_and_ignored_signals_are_inherited() {
    let folder = Folder::new("run", "");
    for (setting, count) in [("", 0), ("--ignore-signal=PIPE,CHLD,INT --block-signal=USR1,URG", 5)] {
        let [alone, watched] = ["", "\"$HEAPWALK\" run -o out.heapwalk --"].map(|run| {
            let line = format!("env --default-signal {setting} {run} env --list-signal-handling true 2>&1");
            let printed = succeeding(&mut folder.shell(&line));
            Vec::from_iter(printed.lines().filter(|line| !line.starts_with("warning")).map(str::to_owned))
        });
        assert_eq!((alone.len(), &alone), (count, &watched));
    }
}

fn after_signal(folder: &Folder, signal: i32) -> ExitStatus {
    let mut child =
        folder.under_run("-- ./habits signal").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    succeeding(&mut folder.shell(&format!("kill -{signal} {}", child.id())));
    child.wait().unwrap()
}

#[test]
fn signals_are_passed_on_and_a_fatal_one_gets_a_snapshot() {
    let folder = habits();
    for handled in [libc::SIGUSR1, libc::SIGRTMIN() + 1] {
        assert_eq!(after_signal(&folder, handled).code(), Some(handled));
    }
    assert_eq!(after_signal(&folder, libc::SIGTERM).signal(), Some(libc::SIGTERM));
    assert_eq!(notes(&folder), [100]);
}

#[test]
fn waits_are_not_cut_short() {
    assert_eq!(Folder::new("run", "cc -g -pthread waits.c -o waits").run("-- ./waits"), "");
}

#[test]
fn snapshots_come_when_they_are_due() {
    let folder = habits();
    assert_notes(&folder, "-- ./habits", &[100]);
    assert_notes(&folder, "-- ./habits ask", &[100, 150]);
    assert_eq!(column(&folder.ask("summary {}")["snapshots"], "at_exit"), json!([null, true]));
    folder.run("--above 60MB -- ./habits grow");
    assert_eq!(notes(&folder), [100, 100]);
    folder.run("--every 50ms -- ./habits idle");
    assert!(matches!(notes(&folder)[..], [_, .., 100]));
}

#[test]
fn it_sees_only_its_own_children_and_they_stay_out_of_the_file() {
    let folder = habits();
    assert_notes(&folder, "-- ./habits children", &[100; 5]);
    assert_notes(&folder, "-- ./habits childless", &[100; 3]);
}

#[test]
fn a_script_may_become_the_program() {
    let folder = habits();
    let write = r"printf '#!/bin/sh\n./habits child && exec ./habits ask\n' >start; chmod +x start";
    succeeding(&mut folder.shell(write));
    assert_notes(&folder, "-- ./start", &[100, 150]);
}

#[test]
fn threads_may_be_busy_and_come_and_go() {
    let folder = habits();
    assert_notes(&folder, "-- ./habits threads", &[100; 9]);
    assert_notes(&folder, "--above 60MB -- ./habits leave", &[100; 2]);
}

#[test]
fn memory_may_run_out() {
    assert_notes(&habits(), "-- ./habits full", &[100; 2]);
}

#[test]
fn a_program_that_forbids_reading_it_still_ends() {
    assert!(habits().run("-- ./habits private").contains("no snapshot was taken"));
}

#[test]
fn every_way_to_allocate_gives_the_requested_size() {
    let build = "c++ -g -std=c++17 family.cpp -o plain
        c++ -g -std=c++17 family.cpp -Wl,--no-as-needed -l:libjemalloc.so.2 -o linked";
    let folder = Folder::new("run", build);
    for (preloaded, program) in
        [("", "./plain"), ("", "./linked"), ("", "env ./linked"), ("libjemalloc.so.2", "./plain")]
    {
        let printed = succeeding(folder.under_run(&format!("-- {program}")).env("LD_PRELOAD", preloaded));
        let expected = Vec::from_iter(printed.lines().map(|line| line.parse::<u64>().unwrap()));
        let rows = folder.rows("find {} --regex --type .");
        let mut found = Vec::from_iter(rows.iter().filter_map(|row| row["bytes"].as_u64()));
        found.retain(|bytes| (9000..13000).contains(bytes));
        found.sort_unstable();
        assert_eq!((found.len(), found), (24, expected), "{preloaded} {program}");
    }
}

#[test]
fn a_refusal_says_why_and_what_to_do() {
    let build =
        "cc -static lost.c -o static; cc lost.c -o privileged; chmod u+s privileged; cc own_malloc.c -o own";
    let folder = Folder::new("run", build);
    for (mut command, words) in [
        (folder.under_run("-- ./static"), ["linked statically", "link it dynamically"]),
        (folder.under_run("-- ./privileged"), ["set-uid", "run a copy"]),
        (folder.under_run("-- ./own"), ["its own malloc", "system's allocator"]),
        (folder.under_run("-- no-such-program"), ["no-such-program", "PATH"]),
        (folder.shell("\"$HEAPWALK\" run -o nowhere/out -- echo started"), ["nowhere/out", "No such file"]),
        (folder.shell("\"$HEAPWALK\" run -o lost.c -- echo started"), ["lost.c", "heapwalk"]),
    ] {
        let Outcome { code, out, err } = outcome(&mut command, "");
        assert!(
            code == 2 && out.is_empty() && words.iter().all(|word| err.contains(word)),
            "{code} {out} {err}"
        );
    }
    assert!(std::fs::read_to_string(folder.at("lost.c")).unwrap().ends_with("}\n"));
}

#[test]
fn without_debug_information_it_still_reports() {
    let folder = Folder::new("run", "cc -pthread habits.c -o bare; strip bare -o stripped");
    for (program, root) in [("./bare", "notes"), ("./stripped", "stripped+0x")] {
        assert!(folder.run(&format!("-- {program}")).contains("build it with -g"));
        let top = &folder.rows("top {}")[0];
        assert_eq!((&top["count"], &top["bytes"]), (&json!(100), &json!(4800)));
        let stacks = folded(&folder.at("out.heapwalk"), "");
        assert!(stacks.iter().any(|stack| stack.contains(root)), "{stacks:?}");
    }
}

#[test]
fn the_file_holds_none_of_the_programs_data() {
    let folder = habits();
    succeeding(folder.under_run("-- ./habits").env("SECRET", "open sesame"));
    // The file is compressed, so the search is in an export of all that it has.
    text("convert {} -o {}", &[&folder.at("out.heapwalk"), &folder.at("all.heapsnapshot")]);
    let export = std::fs::read_to_string(folder.at("all.heapsnapshot")).unwrap();
    assert!(export.contains("older") && !export.contains("sesame"));
}

#[test]
fn the_other_commands_take_the_file() {
    let (folder, source) = (habits(), include_str!("../programs/run/habits.c"));
    folder.run("-- ./habits ask");
    let file = folder.at("out.heapwalk");
    for (words, output) in [("report", "out.html"), ("flame", "out.svg"), ("convert", "out.heapsnapshot")] {
        text(&format!("{words} {{}} -o {{}}"), &[&file, &folder.at(output)]);
        assert!(std::fs::read_to_string(folder.at(output)).unwrap().contains("notes"), "{words}");
    }
    let line = source.lines().position(|line| line.contains("allocates a note")).unwrap();
    assert_eq!(lines_of(&file, "bytes", "habits.c")[&(line as u64 + 1)], 150 * 48);

    let uri = |name| url::Url::from_file_path(folder.at(name)).unwrap().to_string();
    let document = json!({"uri": uri("habits.c"), "text": source});
    let range = json!({"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}});
    let messages = [
        json!({"id": 1, "method": "initialize", "params": {"capabilities": {}, "rootUri": uri("")}}),
        json!({"method": "initialized", "params": {}}),
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
        json!({"id": 2, "method": "textDocument/inlayHint", "params": {"textDocument": document, "range": range}}),
        json!({"id": 3, "method": "shutdown"}),
        json!({"method": "exit"}),
    ];
    std::fs::remove_file(folder.at("out.heapsnapshot")).unwrap();
    let framed =
        messages.map(|message| format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len()));
    let answers = outcome(Command::new(HEAPWALK).arg("lsp"), &framed.concat());
    assert!(answers.out.contains("7,200 bytes in 150 blocks"), "{answers:?}");
}
