//! Gives the nodes of a graph the stacks that their own runtime recorded.

use hashbrown::HashMap;

use crate::graph::fallible::{OutOfMemory, TryMap};
use crate::graph::{Graph, Names, Origins, Site};
use crate::memory::Memory;
use crate::model::{GapReason, Runtime};

pub(super) fn give_stacks<R: Runtime>(graph: &mut Graph, runtime: &R, memory: &Memory) {
    if graph.set_origins(|graph, names| origins(graph, names, runtime, memory)).is_err() {
        graph.add_gap(GapReason::OutOfMemory);
    }
}

fn origins<R: Runtime>(
    graph: &Graph,
    names: &mut Names,
    runtime: &R,
    memory: &Memory,
) -> Result<Origins, OutOfMemory> {
    let (mut origins, mut ids, mut cache) = (Origins::default(), HashMap::new(), R::Cache::default());
    for node in graph.nodes().filter(|node| node.heap_bytes() > 0) {
        let mut innermost = Ok(None);
        runtime.allocation_stack(&mut cache, memory, node.address(), &mut |function, file, line| {
            innermost = innermost.and_then(|caller| {
                let (function, file) = (names.try_intern(function)?, names.try_intern(file)?);
                let site = Site { caller, function, file, line };
                ids.get_or_make(site, || origins.add_site(site)).map(Some)
            });
        });
        if let Some(site) = innermost? {
            origins.set(node.id() as u32, site)?;
        }
    }
    Ok(origins)
}
