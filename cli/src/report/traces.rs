//! The stacks that allocated some nodes, without the plumbing that the view folds.

use anyhow::Result;
use heapwalk::toolkit::stacks::{CallTree, Frame};
use heapwalk::{Call, Node};

use crate::subject::View;

/// The tree's followed calls are the innermost ones of `nodes`. A node with no stack has the top.
pub(super) fn of<'g>(nodes: impl Iterator<Item = Node<'g>>, view: &View) -> Result<CallTree> {
    let mut tree = CallTree::default();
    // A view asks for one of a heap's metrics, and treats stacks with no weight as empty.
    tree.metric("bytes", "bytes");
    let objects = tree.metric("objects", "count");
    for node in nodes {
        let frames = Vec::from_iter(node.allocation_stack().map(|call| frame(&mut tree, call)));
        let innermost = tree.stack(frames.into_iter().rev());
        _ = tree.metrics[objects].add(innermost, 1);
        tree.followed.push(innermost);
    }
    Ok(view.cleaned(tree)?.profile)
}

fn frame(tree: &mut CallTree, call: Call<'_>) -> Frame {
    let named = tree.named(call.function());
    call.location().map_or(named, |at| Frame { file: tree.names.intern(at.file()), line: at.line(), ..named })
}
