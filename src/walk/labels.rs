//! How the closures of a type get their labels.

use std::fmt;
use std::sync::Arc;

use super::Walker;
use crate::memory::{Address, Memory};
use crate::model::Runtime;

type Callback = dyn Fn(&Memory, Address) -> String + Send + Sync;

/// One part of a label.
#[derive(Clone)]
pub(super) enum Part {
    Field { name: String, number: u32 },
    Callback(Arc<Callback>),
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field { name, number } => write!(f, "{name}={number}"),
            Self::Callback(_) => f.write_str("callback"),
        }
    }
}

pub(super) fn label(parts: &[Part], runtime: &impl Runtime, memory: &Memory, closure: Address) -> String {
    let text = |part: &Part| match part {
        Part::Field { name, number } => {
            format!("{name}={}", runtime.field_text(memory, closure, *number).as_deref().unwrap_or("?"))
        }
        Part::Callback(callback) => callback(memory, closure),
    };
    Vec::from_iter(parts.iter().map(text).filter(|text| !text.is_empty())).join(", ")
}

/// [Labels](crate::Node::label), which only a capture makes. Types go by their names, as
/// in skip rules. What several calls add to one type is joined by commas.
impl<R> Walker<R> {
    /// Labels each closure of a type with what `label` says of it, unless that is empty.
    /// It is called while the heap is held still, and should read through the [`Memory`].
    pub fn label_with(
        &mut self,
        type_name: impl Into<String>,
        label: impl Fn(&Memory, Address) -> String + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_to_label(type_name.into(), Part::Callback(Arc::new(label)))
    }

    /// Labels each closure of a type with `name=` and the [text](Runtime::field_text) of a field.
    pub fn label_field(
        &mut self,
        type_name: impl Into<String>,
        name: impl Into<String>,
        number: u32,
    ) -> &mut Self {
        self.add_to_label(type_name.into(), Part::Field { name: name.into(), number })
    }

    fn add_to_label(&mut self, type_name: String, part: Part) -> &mut Self {
        let labels = &mut self.options.rules.labels;
        match labels.iter_mut().find(|(known, _)| *known == type_name) {
            Some((_, parts)) => parts.push(part),
            None => labels.push((type_name, vec![part])),
        }
        self
    }
}
