//! The graph of a whole process.

use super::ownership::Ownership;
use super::{Scan, Scope, Stacks};
use crate::graph::{Graph, GraphBuilder, OutOfMemory};
use crate::model::GapReason;
use crate::native::layout::{Hold, Layouts};
use crate::native::process::{Blocks, Process, Thread};

/// The graph needs as much later, so the peak stays the same.
const EXCERPT_BYTES_PER_BLOCK: usize = 40;

pub(in crate::native) fn graph_of_process(
    layouts: &mut Layouts,
    process: &mut Process,
    threads: &[Thread],
    blocks: Blocks,
    mut stacks: Stacks,
) -> Result<Graph, OutOfMemory> {
    let mut scan = Scan::new(Scope::Process, layouts, process, blocks);
    scan.room?;
    scan.process.memory.spend_on_excerpts(EXCERPT_BYTES_PER_BLOCK * scan.knowledge.len());
    scan.find_all(threads, &mut stacks);
    scan.process.memory.spend_on_excerpts(0);

    let mut graph = scan.take_grouped()?;
    let is_reached = graph.reached(|hold| hold != Hold::Weak)?;
    if is_reached.contains(&false) {
        scan.edges = graph.edges;
        scan.find_hidden_pointers(&is_reached);
        graph = scan.take_grouped()?;
    }
    let mut ownership = Ownership::from_roots(&graph)?;
    let lost = scan.group_lost(&graph, &mut ownership, &mut stacks)?;
    scan.count(&graph, &ownership)?;
    let builder = scan.build(graph, &ownership, &lost, &mut stacks)?;
    let size = std::mem::take(&mut scan.size);
    drop((scan, ownership));
    Ok(GraphBuilder::finish_walk(Ok(builder), size))
}

impl Scan<'_> {
    fn find_all(&mut self, threads: &[Thread], stacks: &mut Stacks) {
        // All are opened first, since one may define what another only declares.
        let mut images = Vec::from_iter(0..self.process.images.len());
        images.retain(|&image| !self.process.images[image].is_ours());
        images.iter().for_each(|&image| _ = self.process.file_of(image, &mut self.layouts.debug));
        let program =
            self.process.program().and_then(|image| self.process.file_of(image, &mut self.layouts.debug));
        if !program.is_some_and(|file| self.layouts.debug.has_types(file)) {
            self.size.end_with(GapReason::NoDebugInformation);
        }

        let of_threads = Vec::from_iter(threads.iter().map(|thread| (thread, self.stack_of(thread))));
        self.stacks = of_threads.iter().filter_map(|(_, stack)| stack.clone()).collect();
        self.knows_all_stacks = self.stacks.len() == threads.len();
        images.into_iter().for_each(|image| self.add_statics_of(image));
        of_threads.iter().for_each(|(thread, stack)| _ = self.add_thread_locals(thread, stack.as_ref()));
        threads.iter().for_each(|thread| self.add_variables(thread));
        self.settle();
        self.infer_types(stacks);

        of_threads.iter().for_each(|(thread, stack)| self.scan_stack(thread, stack.as_ref()));
        self.scan_unexplained();
        self.name_untyped(stacks);
    }
}
