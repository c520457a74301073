//! Gives the blocks that `Gc.Memprof` sampled the stacks that allocated them.

use hashbrown::HashMap;

use super::functions::as_in_source;
use super::{Description, Value};
use crate::graph::fallible::{OutOfMemory, TryMap};
use crate::graph::{Graph, Origins, Site};

pub(super) fn give_stacks(
    graph: &mut Graph,
    description: &Description,
    values: &[(u32, &Value)],
) -> Result<(), OutOfMemory> {
    if description.calls.is_empty() {
        return Ok(());
    }
    graph.renaming().set_stacks_are_sampled();
    graph.set_origins(|_, names| {
        let (mut origins, mut sites, mut innermost) = (Origins::default(), HashMap::new(), HashMap::new());
        for &(node, &Value { stack, .. }) in values {
            let site = innermost.get_or_make(stack, || {
                let first = description.calls.partition_point(|call| call.stack < stack);
                let mut calls = description.calls[first..].iter().take_while(|call| call.stack == stack);
                calls.try_fold(None, |caller, call| {
                    let function = names.try_intern(&as_in_source(&call.function)?)?;
                    let site =
                        Site { caller, function, file: names.try_intern(&call.file)?, line: call.line };
                    sites.get_or_make(site, || origins.add_site(site)).map(Some)
                })
            })?;
            site.map_or(Ok(()), |site| origins.set(node, site))?;
        }
        Ok(origins)
    })
}
