//! Which of OCaml's types tell a person most, by the names that its package gives them.

/// A part of a standard container, which says less than what it holds.
pub(super) fn is_container_part(name: &str) -> bool {
    ["Hashtbl binding", "Map node", "Set node", "Queue cell"].contains(&name)
}

pub(super) fn is_named_closure(name: &str) -> bool {
    name.starts_with("closure ") || name.starts_with("partial application of ")
}

/// One that tells only a tag and a size, which unrelated values share.
pub(super) fn is_plain(name: &str) -> bool {
    name.starts_with("block(")
}

/// Libraries wrap a program's callback in blocks and closures of their own.
pub(super) fn may_wrap_closure(name: &str) -> bool {
    is_plain(name) || is_named_closure(name)
}
