//! What a question is about: which files, which of their snapshots, which node, seen in which way.

mod comparison;
mod files;
mod gaps;
mod ids;
mod runs;
mod timeline;
mod view;

pub(crate) use comparison::{Comparison, NoVerdict};
pub(crate) use files::Files;
pub(crate) use ids::{id, with_id};
pub(crate) use runs::Runs;
pub(crate) use timeline::Timeline;
pub(crate) use view::{View, Weighed};
