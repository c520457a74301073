//! How the objects of a type get their labels.

use std::fmt;
use std::sync::Arc;

use super::Walker;
use crate::graph::fallible::{OutOfMemory, append};
use crate::memory::{Address, Memory};
use crate::model::Runtime;

type Callback = dyn Fn(&Memory, Address) -> String + Send + Sync;

/// One part of a label.
#[derive(Clone)]
pub(super) enum LabelPart {
    Field { name: String, number: u32 },
    Callback(Arc<Callback>),
}

impl fmt::Debug for LabelPart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field { name, number } => write!(f, "{name}={number}"),
            Self::Callback(_) => f.write_str("callback"),
        }
    }
}

pub(super) fn label(
    parts: &[LabelPart],
    runtime: &impl Runtime,
    memory: &Memory,
    object: Address,
) -> Result<String, OutOfMemory> {
    let mut label = String::new();
    for part in parts {
        let comma = if label.is_empty() { "" } else { ", " };
        match part {
            LabelPart::Field { name, number } => {
                let value = runtime.field_text(memory, object, *number);
                append(&mut label, format_args!("{comma}{name}={}", value.as_deref().unwrap_or("?")))?;
            }
            LabelPart::Callback(callback) => match callback(memory, object) {
                text if text.is_empty() => {}
                text => append(&mut label, format_args!("{comma}{text}"))?,
            },
        }
    }
    Ok(label)
}

/// [Labels](crate::Node::label), which only a capture makes. Types go by their names, as
/// in skip rules. What several calls add to one type is joined by commas.
impl<R> Walker<R> {
    /// Labels each object of a type with what `label` says of it, unless that is empty.
    /// It is called while the heap is held still, and should read through the [`Memory`].
    pub fn label_with(
        &mut self,
        type_name: impl Into<String>,
        label: impl Fn(&Memory, Address) -> String + Send + Sync + 'static,
    ) -> &mut Self {
        self.add_to_label(type_name.into(), LabelPart::Callback(Arc::new(label)))
    }

    /// Labels each object of a type with `name=` and the [text](Runtime::field_text) of a field.
    pub fn label_field(
        &mut self,
        type_name: impl Into<String>,
        name: impl Into<String>,
        number: u32,
    ) -> &mut Self {
        self.add_to_label(type_name.into(), LabelPart::Field { name: name.into(), number })
    }

    fn add_to_label(&mut self, type_name: String, part: LabelPart) -> &mut Self {
        let labels = &mut self.options.rules.labels;
        match labels.iter_mut().find(|(known, _)| *known == type_name) {
            Some((_, parts)) => parts.push(part),
            None => labels.push((type_name, vec![part])),
        }
        self
    }
}
