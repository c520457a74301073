//! Files that each release wrote, beside the answers that its command gave. Never change those.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Folder;
use crate::common::*;

fn files() -> Vec<PathBuf> {
    let within = |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = within(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")).flat_map(within);
    let files = Vec::from_iter(all.filter(|file| file.extension().is_some_and(|end| end == "heapwalk")));
    assert!(files.len() >= 3);
    files
}

/// Today's answer without the keys that are new.
fn as_far_as(now: &Value, then: &Value) -> Value {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            let known = now.iter().filter_map(|(key, value)| Some((key, as_far_as(value, then.get(key)?))));
            known.collect()
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).map(|(now, then)| as_far_as(now, then)).collect()
        }
        _ => now.clone(),
    }
}

fn answers(file: &Path) -> serde_json::Map<String, Value> {
    serde_json::from_slice(&fs::read(file.with_extension("json")).unwrap()).unwrap()
}

#[test]
fn each_question_has_the_answer_that_it_had() {
    for file in files() {
        for (question, then) in answers(&file) {
            assert_eq!(as_far_as(&json(&question, &[&file]), &then), then, "{question} of {file:?}");
        }
    }
}

#[test]
fn each_can_be_added_to_and_loses_nothing() {
    for file in files() {
        let (folder, answers) = (Folder::new(), answers(&file));
        let copy = folder.file(fs::read(&file).unwrap());
        heapwalk::snapshot::append(&copy, &heapwalk::capture(&vec![0u8; 77])).unwrap();

        let mut sizes = column(&answers["summary {}"]["snapshots"], "bytes");
        let last = sizes.as_array().unwrap().len() - 1;
        sizes.as_array_mut().unwrap().push(77.into());
        assert_eq!(column(&json("summary {}", &[&copy])["snapshots"], "bytes"), sizes);
        let (now, then) = (
            json(&format!("top {{}} --by retained --snapshot {last}"), &[&copy]),
            &answers["top {} --by retained"],
        );
        assert_eq!(&as_far_as(&now, then), then);
    }
}
