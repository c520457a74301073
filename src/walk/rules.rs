//! The user's rules for skips and labels.

use hashbrown::HashMap;

use super::labels::LabelPart;
use super::scratch::Scratch;
use crate::memory::{Memory, RangeSet};
use crate::model::{GapReason, Runtime};

#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    pub(super) ranges: RangeSet,
    pub(super) types: Vec<String>,
    /// A type, and one of its fields.
    pub(super) fields: Vec<(String, String)>,
    /// A type, and what its labels are made of.
    pub(super) labels: Vec<(String, Vec<LabelPart>)>,
}

impl Rules {
    pub(super) fn need_names(&self) -> bool {
        !self.types.is_empty() || !self.fields.is_empty()
    }
}

/// Whether `rule` is `name`, or `name` without some of its leading modules.
fn names_type(rule: &str, name: &str) -> bool {
    name.strip_suffix(rule).is_some_and(|modules| modules.is_empty() || modules.ends_with(['.', ':']))
}

/// What the rules say of one type.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Verdict {
    pub(super) skips_object: bool,
    pub(super) skips_a_field: bool,
    /// An index into the rules' labels.
    pub(super) label: Option<u32>,
}

/// The rules' answers in one walk, so that each name is asked for once.
#[derive(Debug, Default)]
pub(super) struct Verdicts {
    types: HashMap<u64, Verdict>,
    fields: HashMap<(u64, u32), bool>,
}

/// All that judging needs besides the [`Verdicts`] so far.
pub(super) struct Judge<'a, R> {
    pub(super) rules: &'a Rules,
    pub(super) runtime: &'a R,
    pub(super) memory: &'a Memory,
}

impl<R: Runtime> Judge<'_, R> {
    pub(super) fn on_type(
        &self,
        key: u64,
        known: &mut Verdicts,
        scratch: &mut Scratch,
    ) -> Result<Verdict, GapReason> {
        if let Some(&verdict) = known.types.get(&key) {
            return Ok(verdict);
        }
        let name = self.runtime.type_name(self.memory, key);
        let verdict = Verdict {
            skips_object: self.rules.types.iter().any(|rule| names_type(rule, &name)),
            skips_a_field: self.rules.fields.iter().any(|(rule, _)| names_type(rule, &name)),
            label: self
                .rules
                .labels
                .iter()
                .position(|(rule, _)| names_type(rule, &name))
                .map(|index| index as u32),
        };
        scratch.insert(&mut known.types, key, verdict)?;
        Ok(verdict)
    }

    pub(super) fn skips_field(
        &self,
        key: u64,
        number: u32,
        known: &mut Verdicts,
        scratch: &mut Scratch,
    ) -> Result<bool, GapReason> {
        if let Some(&skips) = known.fields.get(&(key, number)) {
            return Ok(skips);
        }
        let type_name = self.runtime.type_name(self.memory, key);
        let field_name = self.runtime.field_name(self.memory, key, number);
        let skips = self.rules.fields.iter().any(|(type_rule, field_rule)| {
            names_type(type_rule, &type_name)
                && (field_name.as_ref() == Some(field_rule) || field_rule.parse() == Ok(number))
        });
        scratch.insert(&mut known.fields, (key, number), skips)?;
        Ok(skips)
    }
}
