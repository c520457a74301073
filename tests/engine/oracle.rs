//! Random graphs, checked against the definitions taken literally.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use heapwalk::Address;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::toy::*;

#[derive(Debug)]
struct Plan {
    edges: Vec<Vec<usize>>,
    roots: Vec<usize>,
}

impl Plan {
    fn bytes(&self, node: usize) -> u64 {
        HEADER + 8 * self.edges[node].len() as u64
    }

    fn tag(node: usize) -> u64 {
        [PAIR, ARRAY, THUNK][node % 3]
    }

    /// The distance to each node that `roots` reach without passing `removed`.
    fn reach(&self, roots: &[usize], removed: Option<usize>) -> BTreeMap<usize, u64> {
        let (mut distances, mut queue) =
            (BTreeMap::new(), VecDeque::from_iter(roots.iter().map(|&root| (root, 1))));
        while let Some((node, distance)) = queue.pop_front() {
            if Some(node) != removed && !distances.contains_key(&node) {
                distances.insert(node, distance);
                queue.extend(self.edges[node].iter().map(|&next| (next, distance + 1)));
            }
        }
        distances
    }

    /// What is lost when `node` is removed.
    fn dominated(&self, node: usize) -> BTreeSet<usize> {
        let left = self.reach(&self.roots, Some(node));
        self.reach(&self.roots, None).into_keys().filter(|other| !left.contains_key(other)).collect()
    }

    fn total(&self, nodes: impl IntoIterator<Item = usize>) -> u64 {
        nodes.into_iter().map(|node| self.bytes(node)).sum()
    }

    fn build(&self) -> (Heap, Vec<Address>) {
        let mut heap = Heap::with_words(4096);
        let addresses: Vec<_> = (self.edges.iter().enumerate())
            .map(|(node, edges)| heap.add(Self::tag(node), &vec![NIL; edges.len()]))
            .collect();
        for (&address, edges) in addresses.iter().zip(&self.edges) {
            (0..).zip(edges).for_each(|(index, &target)| heap.set(address, index, addresses[target]));
        }
        (heap, addresses)
    }
}

/// Short edges make deep dominator trees, and long ones make joins.
fn plans() -> impl Strategy<Value = Plan> {
    (2..70usize, 2..70usize).prop_flat_map(|(count, spread)| {
        let steps = prop::collection::vec(prop::collection::vec(0..spread + 2, 0..4), count);
        (steps, prop::collection::vec(0..count, 1..4)).prop_map(move |(steps, roots)| {
            let target = |node: usize, step: usize| (node + count + step - spread / 3 % count) % count;
            let edges = steps
                .iter()
                .enumerate()
                .map(|(node, steps)| steps.iter().map(|&step| target(node, step)).collect());
            Plan { edges: edges.collect(), roots }
        })
    })
}

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn dominators_equal_remove_and_recount(plan in plans()) {
        let (heap, addresses) = plan.build();
        let walker = heap.walker();
        let roots = || plan.roots.iter().map(|&root| addresses[root]);
        let graph = walker.capture(roots());
        let reached = plan.reach(&plan.roots, None);
        prop_assert_eq!(exact(graph.size()), (plan.total(reached.keys().copied()), reached.len() as u64));
        prop_assert_eq!(graph.size(), &walker.measure(roots()));

        let dominated: BTreeMap<_, _> = reached.keys().map(|&node| (node, plan.dominated(node))).collect();
        for (&index, own) in &dominated {
            let node = graph.node_at(addresses[index]).unwrap();
            let expected = plan.total(own.iter().copied());
            prop_assert_eq!(node.retained_bytes(), expected);
            prop_assert_eq!(exact(&walker.retained(addresses[index], roots())).0, expected);

            let above = dominated.iter().filter(|(other, below)| **other != index && below.contains(&index));
            let nearest = above.min_by_key(|(_, below)| below.len()).map(|(&other, _)| addresses[other]);
            prop_assert_eq!(node.dominator().map(|found| found.address()), nearest);
        }

        for row in graph.census() {
            let of_type = |node: &&usize| graph.node_at(addresses[**node]).unwrap().type_name() == row.type_name();
            let members: Vec<_> = reached.keys().filter(of_type).copied().collect();
            let kept: BTreeSet<_> = members.iter().flat_map(|node| &dominated[node]).copied().collect();
            let expected = (members.len() as u64, plan.total(members), plan.total(kept));
            prop_assert_eq!((row.count(), row.bytes(), row.retained_bytes()), expected);
        }
    }

    #[test]
    fn an_excluded_node_is_as_good_as_gone(plan in plans(), pick in any::<prop::sample::Index>()) {
        let (heap, addresses) = plan.build();
        let mut graph = heap.walker().capture(plan.roots.iter().map(|&root| addresses[root]));
        let (gone, before) = (pick.index(addresses.len()), plan.reach(&plan.roots, None));
        graph.exclude(|edge| edge.target().address() == addresses[gone]);
        let without = |nodes: &Vec<usize>| nodes.iter().copied().filter(|&node| node != gone).collect();
        let rest = Plan { edges: plan.edges.iter().map(without).collect(), roots: without(&plan.roots) };
        let reached = rest.reach(&rest.roots, None);
        for index in before.into_keys() {
            let node = graph.node_at(addresses[index]).unwrap();
            prop_assert_eq!(node.path().steps().iter().map(|step| step.count()).sum::<u64>(), reached.get(&index).copied().unwrap_or(0));
            if reached.contains_key(&index) {
                prop_assert_eq!(node.retained_bytes(), plan.total(rest.dominated(index)));
            }
        }
    }

    #[test]
    fn edges_paths_and_retainers_are_those_of_the_heap(plan in plans()) {
        let (heap, addresses) = plan.build();
        let graph = heap.walker().capture(plan.roots.iter().map(|&root| addresses[root]));
        let reached = plan.reach(&plan.roots, None);
        for (&index, &distance) in &reached {
            let node = graph.node_at(addresses[index]).unwrap();
            let targets: Vec<_> = node.edges().map(|edge| edge.target().address()).collect();
            prop_assert_eq!(targets, Vec::from_iter(plan.edges[index].iter().map(|&target| addresses[target])));

            let path = node.path();
            prop_assert_eq!(path.steps().iter().map(|step| step.count()).sum::<u64>(), distance);
            prop_assert_eq!(path.steps().last().unwrap().edge().target(), node);

            let pointers = reached.keys().flat_map(|&source| &plan.edges[source]).chain(&plan.roots);
            prop_assert_eq!(node.retainers().count(), pointers.filter(|&&target| target == index).count());
        }
    }
}
