//! The variables that are in scope at one address of the code.

use gimli::{EvaluationResult, Location};

use super::entries::Unit;
use super::{Bytes, DebugInformation, Entry, FileId, Frame, TypeId};

/// No real variable that lies in pieces is larger, and no real location takes more steps.
const MOST_BYTES_IN_PIECES: u64 = 4096;
const MOST_STEPS: u32 = 1000;

/// A function that is running, perhaps inlined into another.
pub(in crate::native) struct Scope {
    pub(in crate::native) function: Entry,
    /// With its parameters.
    pub(in crate::native) variables: Vec<Entry>,
}

pub(in crate::native) enum Value {
    At(u64),
    /// The optimiser has spread it over registers and slots. What it dropped is 0.
    Pieces(Vec<u8>),
}

fn is_variable(tag: gimli::DwTag) -> bool {
    matches!(tag, gimli::DW_TAG_variable | gimli::DW_TAG_formal_parameter)
}

impl DebugInformation {
    /// The outermost comes first.
    pub(in crate::native) fn scopes_at(&self, file: FileId, code: u64) -> Vec<Scope> {
        let mut scopes: Vec<Scope> = Vec::new();
        let mut open = Vec::from_iter(
            self.functions_at(file, code).last().map(|&entry| (entry, gimli::DW_TAG_subprogram)),
        );
        while let Some((entry, tag)) = open.pop() {
            if tag != gimli::DW_TAG_lexical_block {
                scopes.push(Scope { function: entry, variables: Vec::new() });
            }
            let mut children = self.units.children(entry);
            if let Some(scope) = scopes.last_mut() {
                scope
                    .variables
                    .extend(children.iter().filter(|&&(_, tag)| is_variable(tag)).map(|&(child, _)| child));
            }
            children.retain(|&(child, tag)| {
                matches!(tag, gimli::DW_TAG_lexical_block | gimli::DW_TAG_inlined_subroutine)
                    && self.covers(child, code)
            });
            // Blocks come off first, so that their variables go to this function.
            children.sort_by_key(|&(_, tag)| tag == gimli::DW_TAG_lexical_block);
            open.extend(children);
        }
        scopes
    }

    fn covers(&self, entry: Entry, code: u64) -> bool {
        let Unit { dwarf, parsed, .. } = self.unit(entry);
        let ranges = self.units.read(entry).and_then(|found| dwarf.die_ranges(parsed, &found).ok());
        ranges.is_some_and(|mut ranges| {
            std::iter::from_fn(|| ranges.next().ok()?).any(|range| (range.begin..range.end).contains(&code))
        })
    }

    /// The types of what a function returns, and of the variables that it has besides its parameters.
    pub(in crate::native) fn types_made_by(&mut self, scope: &Scope) -> Vec<TypeId> {
        let mut entries = scope.variables.clone();
        entries.retain(|&variable| self.units.tag(variable) == gimli::DW_TAG_variable);
        entries.push(scope.function);
        entries.into_iter().map(|entry| self.type_of(entry)).collect()
    }

    /// `function` is the one that has the frame, and so is not inlined.
    pub(in crate::native) fn value_of(
        &self,
        variable: Entry,
        function: Entry,
        frame: &Frame,
        read: &mut dyn FnMut(u64, &mut [u8]) -> bool,
    ) -> Option<Value> {
        let base =
            self.evaluate(function, gimli::DW_AT_frame_base, frame, None, read).and_then(
                |pieces| match pieces.first()?.location {
                    Location::Register { register } => frame.registers.get(register),
                    Location::Address { address } => Some(address),
                    _ => None,
                },
            );
        let pieces = self.evaluate(variable, gimli::DW_AT_location, frame, base, read)?;
        if let [gimli::Piece { location: Location::Address { address }, size_in_bits: None, .. }] = pieces[..]
        {
            return Some(Value::At(address));
        }
        let mut bytes = Vec::new();
        for piece in pieces {
            let (start, bits) = (bytes.len(), piece.size_in_bits.unwrap_or(64));
            if bits % 8 != 0 || start as u64 + bits / 8 > MOST_BYTES_IN_PIECES {
                return None;
            }
            bytes.resize(start + bits as usize / 8, 0);
            let word = match piece.location {
                Location::Register { register } => frame.registers.get(register),
                Location::Value { value } => value.to_u64(u64::MAX).ok(),
                Location::Address { address } if read(address, &mut bytes[start..]) => continue,
                _ => None,
            };
            bytes[start..]
                .iter_mut()
                .zip(word.unwrap_or(0).to_le_bytes())
                .for_each(|(byte, value)| *byte = value);
        }
        Some(Value::Pieces(bytes))
    }

    fn evaluate(
        &self,
        entry: Entry,
        attribute: gimli::DwAt,
        frame: &Frame,
        base: Option<u64>,
        read: &mut dyn FnMut(u64, &mut [u8]) -> bool,
    ) -> Option<Vec<gimli::Piece<Bytes>>> {
        let (Unit { dwarf, parsed, .. }, value) =
            (self.unit(entry), self.units.own_attribute(entry, attribute)?);
        let expression = value.exprloc_value().or_else(|| {
            let mut places = dwarf.attr_locations(parsed, value).ok()??;
            let mut places = std::iter::from_fn(|| places.next().ok()?);
            places
                .find(|place| (place.range.begin..place.range.end).contains(&frame.code))
                .map(|place| place.data)
        })?;
        let mut evaluation = expression.evaluation(parsed.encoding());
        evaluation.set_max_iterations(MOST_STEPS);
        let mut state = evaluation.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => return Some(evaluation.result()),
                EvaluationResult::RequiresFrameBase => evaluation.resume_with_frame_base(base?),
                EvaluationResult::RequiresCallFrameCfa => evaluation.resume_with_call_frame_cfa(frame.end?),
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(gimli::Value::Generic(frame.registers.get(register)?))
                }
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let mut word = [0; 8];
                    read(address, word.get_mut(..usize::from(size))?).then_some(())?;
                    evaluation.resume_with_memory(gimli::Value::Generic(u64::from_le_bytes(word)))
                }
                // That leaves statics, which are roots already, and values that only the caller knew.
                _ => return None,
            };
        }
    }
}
