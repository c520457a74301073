//! What counts as growth, and what it is blamed on.

use std::collections::{HashMap, LinkedList};
use std::rc::Rc;

use heapwalk::{Leaks, Walk};

/// The suspects among the states of a program: the labels on the path to each, and its growth.
fn suspects<T: Walk>(states: impl IntoIterator<Item = T>) -> Vec<(String, u64)> {
    let mut graphs: Vec<_> = states.into_iter().map(|state| heapwalk::capture(&state)).collect();
    let (last, mut leaks) = (graphs.pop().unwrap(), Leaks::default());
    graphs.iter().for_each(|graph| leaks.add(graph));
    let describe = |suspect: &heapwalk::Suspect<'_>| {
        let path = suspect.example().path();
        (
            Vec::from_iter(path.steps()[1..].iter().map(|step| step.edge().label())).join(" "),
            suspect.growth_bytes(),
        )
    };
    leaks.suspects(&last).iter().map(describe).collect()
}

fn blocks(count: usize, bytes: usize) -> Vec<Vec<u8>> {
    vec![vec![0; bytes]; count]
}

#[test]
fn what_is_large_or_shrinks_is_passed_over_though_it_has_the_same_type() {
    let state = |round: usize| (blocks(1000, 1000), blocks(10 * round, 100), blocks(100 / round, 100));
    assert_eq!(suspects((1..=3).map(state)), [("1 [0]".into(), 20 * 124)]);
    assert_eq!(suspects([1, 1].map(state)), []);
}

#[test]
fn a_large_block_that_is_freed_hides_no_leak_of_small_ones() {
    let state = |round: usize| (blocks(usize::from(round == 0), 1 << 20), blocks(100 * round, 1000));
    let [(_, growth)] = suspects((0..3).map(state))[..] else { panic!() };
    assert!((200 * 1024 - 1100..=200 * 1024).contains(&growth), "{growth}");
}

#[test]
fn what_only_changes_hands_has_not_grown() {
    let (shared, other) = (Rc::new(blocks(1000, 1000)), Rc::new(0));
    let state = |first: bool, second: bool| {
        let holder = |holds: bool| Box::new((holds.then(|| shared.clone()), other.clone()));
        (holder(first), holder(second))
    };
    assert_eq!(suspects([state(true, false), state(true, true)]), []);
    assert_eq!(suspects([state(true, false), state(false, true)]), []);
}

#[test]
fn steady_growth_ranks_above_a_larger_jump() {
    let state = |round: usize| (vec![0u8; if round == 4 { 15_000 } else { 1 }], vec![0u16; 1250 * round + 1]);
    assert_eq!(suspects((0..5).map(state)), [("1".into(), 10_000), ("0".into(), 14_999)]);
}

#[test]
fn growth_within_many_owners_is_one_suspect() {
    let state = |round: usize| {
        (0..50).map(|user| (user, LinkedList::from_iter(blocks(round, 100)))).collect::<HashMap<_, _>>()
    };
    assert_eq!(
        Vec::from_iter(suspects([1, 5].map(state)).into_iter().map(|(_, growth)| growth)),
        [50 * 4 * 140]
    );
}

#[test]
fn a_list_or_a_tree_of_any_depth_is_one_suspect() {
    struct Tree(Option<Box<Tree>>, Option<Box<Tree>>);
    impl Walk for Tree {
        fn walk<'a>(&'a self, visit: &mut heapwalk::Visit<'a>) {
            visit.field("left", &self.0);
            visit.field("right", &self.1);
        }
    }
    fn tree(count: usize, left_share: usize) -> Option<Box<Tree>> {
        let left = count.checked_sub(1)? * left_share / 100;
        Some(Box::new(Tree(tree(left, left_share), tree(count - 1 - left, left_share))))
    }
    for left_share in [0, 50] {
        let found = suspects([100, 300].map(|count| tree(count, left_share)));
        assert_eq!((found.len(), found[0].1), (1, 200 * 16));
    }
}

#[test]
fn shared_things_that_pile_up_are_not_named_after_other_shared_things() {
    #[derive(Walk)]
    struct Server {
        keywords: Vec<Rc<String>>,
        sorted_keywords: Vec<Rc<String>>,
        log: Vec<Rc<String>>,
        unsent: Vec<Rc<String>>,
    }
    let texts = |count| Vec::from_iter((0..count).map(|_| Rc::new("x".repeat(100))));
    let capture = |count| {
        let (keywords, log) = (texts(500), texts(count));
        heapwalk::capture(&Server { sorted_keywords: keywords.clone(), keywords, unsent: log.clone(), log })
    };
    let (mut leaks, last) = (Leaks::default(), capture(200));
    leaks.add(&capture(100));
    let first = &leaks.suspects(&last)[0];
    assert_eq!((&*first.place(), first.retained_bytes()), ("Server.log[]", &[14_000, 28_000][..]));
}
