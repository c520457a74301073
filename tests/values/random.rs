//! Seeded random histories of each collection, and random graphs of `Rc`.

use std::cell::RefCell;
use std::collections::*;
use std::rc::{Rc, Weak};

use heapwalk::Walk;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{assert_retains_what_dropping_frees, bytes, exact};

#[derive(Clone, Copy, Debug)]
enum Step {
    Add(u16, u16),
    Remove(u16, u16),
    Keep(u16),
    Resize(u16),
}

fn histories() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        4 => (0..2000u16, 0..400u16).prop_map(|(from, count)| Step::Add(from, count)),
        3 => (0..2000u16, 0..2000u16).prop_map(|(from, count)| Step::Remove(from, count)),
        1 => (1..20u16).prop_map(Step::Keep),
        1 => (0..2000u16).prop_map(Step::Resize),
    ];
    prop::collection::vec(step, 0..12)
}

fn item(key: u16) -> Vec<u8> {
    bytes(usize::from(key % 7))
}

/// Replays a history with the collection's own operations, and checks the result.
macro_rules! replay {
    ($history:expr, $new:expr, |$it:ident, $n:ident| $add:expr, $remove:expr, $keep:expr, $resize:expr) => {
        exact(|| {
            let mut $it = $new;
            for &step in $history {
                match step {
                    Step::Add(from, count) => {
                        (from..from + count).map(|n| n.wrapping_mul(617) % 2400).for_each(|$n| _ = $add)
                    }
                    Step::Remove(from, count) => (from..from + count).for_each(|$n| _ = ($n, $remove)),
                    Step::Keep($n) => _ = ($n, $keep),
                    Step::Resize($n) => _ = ($n, $resize),
                }
            }
            $it
        })
    };
}

macro_rules! replay_hashed {
    ($history:expr, $map:ty, $set:ty, $remove:ident) => {
        replay!(
            $history,
            <$map>::default(),
            |it, n| it.insert(n, item(n)),
            it.$remove(&n),
            it.retain(|key, _| key % n == 0),
            it.shrink_to(n.into())
        );
        replay!(
            $history,
            <$set>::default(),
            |it, n| it.insert(n as u8),
            it.$remove(&(n as u8)),
            it.shrink_to_fit(),
            it.reserve(n.into())
        );
    };
}

#[derive(Walk)]
struct Node {
    payload: Vec<u8>,
    strong: RefCell<Vec<Rc<Node>>>,
    weak: RefCell<Vec<Weak<Node>>>,
}

/// Each node owns some earlier ones, and may watch any.
fn nodes(links: &[(Vec<usize>, Vec<usize>)]) -> Vec<Rc<Node>> {
    let nodes: Vec<_> = (0..links.len())
        .map(|index| Rc::new(Node { payload: bytes(index), strong: <_>::default(), weak: <_>::default() }))
        .collect();
    for (index, (strong, weak)) in links.iter().enumerate() {
        nodes[index]
            .strong
            .replace(strong.iter().filter(|_| index > 0).map(|pick| nodes[pick % index].clone()).collect());
        nodes[index]
            .weak
            .replace(weak.iter().map(|pick| Rc::downgrade(&nodes[pick % nodes.len()])).collect());
    }
    nodes
}

fn picks(most: usize) -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..1000usize, 0..most)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..<_>::default() })]

    #[test]
    fn sequences(history in histories()) {
        replay!(&history, Vec::new(), |it, n| it.push(item(n)), it.pop(), it.truncate(n.into()), it.shrink_to(n.into()));
        replay!(&history, String::new(), |it, n| it.push(char::from(n as u8)), it.pop(), it.shrink_to_fit(), it.reserve(n.into()));
        replay!(&history, VecDeque::new(), |it, n| it.push_back(item(n)), it.pop_front(), it.truncate(n.into()), it.shrink_to(n.into()));
        replay!(&history, BinaryHeap::new(), |it, n| it.push(item(n)), it.pop(), it.shrink_to_fit(), it.reserve(n.into()));
        replay!(&history, LinkedList::new(), |it, n| it.push_back((n as u8, item(n))), it.pop_front(), it.pop_back(), it.split_off(it.len() / 2));
        #[cfg(feature = "smallvec")]
        replay!(&history, smallvec::SmallVec::<[_; 9]>::new(), |it, n| it.push(item(n)), it.pop(), it.truncate(n.into()), it.shrink_to_fit());
    }

    #[test]
    fn hash_tables(history in histories()) {
        replay_hashed!(&history, HashMap<u16, Vec<u8>>, HashSet<u8>, remove);
        #[cfg(feature = "hashbrown-0_17")]
        { replay_hashed!(&history, hashbrown::HashMap<u16, Vec<u8>>, hashbrown::HashSet<u8>, remove); }
        #[cfg(feature = "indexmap")]
        { replay_hashed!(&history, indexmap::IndexMap<u16, Vec<u8>>, indexmap::IndexSet<u8>, swap_remove); }
        #[cfg(feature = "dashmap")]
        replay!(&history, dashmap::DashMap::with_shard_amount(4), |it, n| it.insert(n, item(n)), it.remove(&n), it.shrink_to_fit(), it.try_reserve(n.into()));
    }

    #[test]
    fn b_trees(history in histories()) {
        replay!(&history, BTreeMap::new(), |it, n| it.insert(n, item(n)), it.remove(&n), it.retain(|key, _| key % n == 0), it.split_off(&n));
        replay!(&history, BTreeSet::new(), |it, n| it.insert(n), it.remove(&n), it.append(&mut (0..n * 9).collect()), it.split_off(&n));
        replay!(&history, BTreeMap::new(), |it, n| it.insert(u128::from(n), n as u8), it.pop_first(), it.clone_from(&it.clone()), it.clear());
    }

    #[test]
    fn retained_size_is_what_dropping_frees(
        links in prop::collection::vec((picks(4), picks(2)), 1..40),
        roots in picks(5), outside in picks(3), watchers in picks(4),
    ) {
        let handles = |nodes: &[Rc<Node>], picks: &[usize]| Vec::from_iter(picks.iter().map(|pick| nodes[pick % nodes.len()].clone()));
        exact(|| handles(&nodes(&links), &roots));

        let nodes = nodes(&links);
        let (value, _outside) = (handles(&nodes, &roots), handles(&nodes, &outside));
        let _watchers = Vec::from_iter(handles(&nodes, &watchers).iter().map(Rc::downgrade));
        drop(nodes);
        assert_retains_what_dropping_frees(value);
    }

    #[test]
    fn cycles_are_the_groups_that_reach_each_other(links in prop::collection::vec(picks(3), 1..25)) {
        let nodes = nodes(&vec![(vec![], vec![]); links.len()]);
        let mut reaches = vec![vec![false; links.len()]; links.len()];
        for (from, picks) in links.iter().enumerate() {
            for to in picks.iter().map(|pick| pick % links.len()) {
                nodes[from].strong.borrow_mut().push(nodes[to].clone());
                reaches[from][to] = true;
            }
        }
        let all = || 0..links.len();
        for (via, from, to) in all().flat_map(|via| all().flat_map(move |from| all().map(move |to| (via, from, to)))) {
            reaches[from][to] |= reaches[from][via] && reaches[via][to];
        }
        let group = |node: usize| Vec::from_iter(all().filter(|&other| reaches[node][other] && reaches[other][node]));
        let expected = BTreeSet::from_iter(all().map(group).filter(|group| !group.is_empty()));

        let graph = heapwalk::capture(&nodes);
        let members = |cycle: &Vec<heapwalk::Node<'_>>| {
            Vec::from_iter(all().filter(|&node| cycle.iter().any(|found| found.address() == Rc::as_ptr(&nodes[node]).into())))
        };
        prop_assert_eq!(BTreeSet::from_iter(graph.cycles().iter().map(members)), expected);
        nodes.iter().for_each(|node| drop(node.strong.take()));
    }
}
