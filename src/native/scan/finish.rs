//! From what a scan has found to a size and a graph.

use hashbrown::HashMap;

use super::edges::Grouped;
use super::lost::LostGroup;
use super::ownership::{Ownership, Reach};
use super::{Cursor, Scan, Stacks};
use crate::graph::fallible::{TryMap, all_collected};
use crate::graph::{Claim, EdgeTag, GraphBuilder, OutOfMemory, Properties, Shape, Site, UNREACHABLE};
use crate::memory::Address;
use crate::model::{Field, GapReason, Kind};
use crate::native::layout::Hold;

impl Scan<'_> {
    /// In a value, one that may have been moved away would add what belongs to another.
    fn is_guess(&self, hold: Hold) -> bool {
        hold.is_guess() || hold == Hold::Variable && self.is_of_value()
    }

    /// For each block, whether it is reached with no guess.
    pub(super) fn certain_blocks(&self, graph: &Grouped) -> Result<Vec<bool>, OutOfMemory> {
        graph.reached(|hold| !self.is_guess(hold) && hold != Hold::Weak)
    }

    /// Adds up the blocks that count: in a value, those that it reaches.
    pub(super) fn count(&mut self, graph: &Grouped, ownership: &Ownership) -> Result<(), OutOfMemory> {
        let is_certain = self.certain_blocks(graph)?;
        for block in (0..graph.blocks as usize).filter(|&block| ownership.reach[block] != Reach::NotYet) {
            let bytes = self.bytes_of(block as u32);
            self.size.bytes += bytes;
            self.size.objects += 1;
            self.size.spare_bytes += self.knowledge[block].spare_bytes;
            self.size.guessed_bytes +=
                if is_certain[block] || ownership.reach[block] == Reach::Lost { 0 } else { bytes };
        }
        let is_certain_source = |block: u32| is_certain[block as usize];
        let first_guesses = graph.edges.iter().filter(|edge| {
            edge.source.block().is_none_or(is_certain_source) && !is_certain[edge.target as usize]
        });
        for edge in first_guesses.filter(|edge| edge.hold != Hold::Weak) {
            if !self.is_of_value() {
                self.size.end_with(GapReason::Guess);
                break;
            }
            let at = Cursor { route: edge.route, ..Cursor::new(edge.source, edge.hold, 0) };
            self.add_gap(GapReason::Guess, self.blocks.range(edge.target).start, at);
        }
        Ok(())
    }

    pub(super) fn build(
        &mut self,
        graph: Grouped,
        ownership: &Ownership,
        lost: &[LostGroup],
        stacks: &mut Stacks,
    ) -> Result<GraphBuilder, OutOfMemory> {
        let mut builder = GraphBuilder::new(Properties {
            is_of_whole_process: !self.is_of_value(),
            ..Properties::default()
        })?;
        builder.reserve(graph.blocks as usize, graph.edges.len())?;
        let types = all_collected(self.looks.all.iter().map(|(name, _)| builder.add_named_type(name)))?;

        // For each source its node, or 0.
        let mut nodes = all_collected((0..graph.blocks).map(|block| {
            if ownership.reach[block as usize] == Reach::NotYet {
                return Ok(0);
            }
            let known = &self.knowledge[block as usize];
            let shape =
                Shape::new(types[known.look.index()], self.looks.kind(known.look), self.bytes_of(block));
            let shape = builder.add_shape(shape.with_spare_bytes(known.spare_bytes))?;
            builder.add_node(Address::new(self.blocks.range(block).start), shape)
        }))?;
        nodes.try_reserve_exact(self.roots.len())?;
        for (source, root) in graph.roots().zip(&self.roots) {
            // A word that owns nothing is no news.
            let is_telling =
                graph.of(source as usize).iter().any(|edge| ownership.owns(edge) || !edge.hold.is_guess());
            if !is_telling && !self.is_of_value() {
                nodes.push(0);
                continue;
            }
            let shape = Shape::new(
                types[root.look.index()],
                self.looks.kind(root.look),
                root.range.end - root.range.start,
            );
            let shape =
                builder.add_shape(if root.is_static { shape.into_static() } else { shape.into_inline() })?;
            let node = builder.add_node(Address::new(root.range.start), shape)?;
            builder.add_root(&root.name, node)?;
            if !root.label.is_empty() {
                builder.set_label(node, &root.label)?;
            }
            nodes.push(node);
        }

        let mut names = Vec::new();
        for edge in &graph.edges {
            let (source, target) = (nodes[edge.source.index(graph.blocks)], nodes[edge.target as usize]);
            if source == 0 || target == 0 {
                continue;
            }
            names.resize(names.len().max(edge.route.index() + 1), None);
            let name = match &mut names[edge.route.index()] {
                Some(name) => *name,
                unnamed => *unnamed.insert(builder.add_name(self.layouts.routes.name(edge.route))?),
            };
            let tag = EdgeTag::new(Field::default(), edge.hold == Hold::Weak).named(name);
            let is_last_resort = !ownership.owns(edge) && edge.hold != Hold::Weak;
            let claim = match () {
                () if self.is_guess(edge.hold) => Claim::Guess,
                () if is_last_resort || edge.hold == Hold::Borrow => Claim::Borrow,
                () => Claim::Owning,
            };
            builder.add_claiming_edge(
                source,
                target,
                if is_last_resort { tag.into_bookkeeping() } else { tag },
                claim,
            )?;
        }
        drop(graph);
        add_lost(&mut builder, lost, &nodes)?;
        self.add_origins(&mut builder, stacks, &nodes)?;
        Ok(builder)
    }

    fn add_origins(
        &mut self,
        builder: &mut GraphBuilder,
        stacks: &mut Stacks,
        nodes: &[u32],
    ) -> Result<(), OutOfMemory> {
        let (mut sites, mut innermost) = (HashMap::new(), Vec::new());
        innermost.try_reserve_exact(stacks.all.len())?;
        for stack in 0..stacks.all.len() {
            let mut caller = None;
            for address in stacks.all[stack].clone().into_iter().rev() {
                caller = sites.get_or_make((caller, address), || {
                    self.calls_at(stacks, address).iter().rev().try_fold(caller, |caller, call| {
                        let (function, file) =
                            (builder.add_name(&call.function)?, builder.add_name(&call.file)?);
                        builder
                            .origins_mut()
                            .add_site(Site { caller, function, file, line: call.line })
                            .map(Some)
                    })
                })?;
            }
            innermost.push(caller);
        }
        for &(block, stack) in &stacks.of_blocks {
            if let (node @ 1.., Some(site)) = (nodes[block as usize], innermost[stack as usize]) {
                builder.origins_mut().set(node, site)?;
            }
        }
        Ok(())
    }
}

fn add_lost(builder: &mut GraphBuilder, groups: &[LostGroup], nodes: &[u32]) -> Result<(), OutOfMemory> {
    let add = |builder: &mut GraphBuilder, name: &str| {
        let shape = Shape::new(builder.add_named_type(name)?, Kind::Internal, 0);
        let shape = builder.add_shape(shape.into_inline())?;
        builder.add_node(Address::default(), shape)
    };
    if groups.is_empty() {
        return Ok(());
    }
    let (all, element) = (add(builder, UNREACHABLE)?, EdgeTag::of_name(builder.add_name("[]")?));
    builder.add_root(UNREACHABLE, all)?;
    for group in groups {
        let (node, title) =
            (add(builder, &format!("(lost: {})", group.title))?, builder.add_name(&group.title)?);
        builder.add_edge(all, node, EdgeTag::of_name(title))?;
        group.blocks.iter().try_for_each(|&block| builder.add_edge(node, nodes[block as usize], element))?;
    }
    Ok(())
}
