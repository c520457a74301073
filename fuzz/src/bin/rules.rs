//! Plumbing rules, and after a NUL the names of one stack.
#![no_main]

use heapwalk::toolkit::stacks::{CallTree, Rules};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (text, names) = text.split_once('\0').unwrap_or((text, text));
    let (mut rules, mut profile) = (Rules::default(), CallTree::default());
    let frames = Vec::from_iter(names.split_whitespace().take(20).map(|name| profile.named(name)));
    let (metric, call) = (profile.metric("weight", "count"), profile.stack(frames));
    if rules.add(text).is_ok() && profile.metrics[metric].add(call, 1) {
        heapwalk_fuzz::ask_profile(profile, rules);
    }
});
