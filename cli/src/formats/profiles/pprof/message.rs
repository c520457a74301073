//! A message of a protocol buffer, asked for its fields by their numbers. Other fields are passed over.

use anyhow::{Result, bail, ensure};
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

#[derive(Clone, Copy)]
pub(super) struct Message<'b>(pub(super) &'b [u8]);

pub(super) enum Value<'b> {
    Number(u64),
    Bytes(&'b [u8]),
    /// Of a type that pprof does not use.
    Other,
}

/// Takes the first field off `rest`.
fn take_field<'b>(rest: &mut &'b [u8]) -> Result<(u32, Value<'b>)> {
    let (field, wire_type) = decode_key(rest)?;
    let value = match wire_type {
        WireType::Varint => Value::Number(decode_varint(rest)?),
        WireType::LengthDelimited => {
            let length = decode_varint(rest)?;
            ensure!(length <= rest.len() as u64, "field {field} is longer than its message");
            let bytes;
            (bytes, *rest) = rest.split_at(length as usize);
            Value::Bytes(bytes)
        }
        other => skip_field(other, field, rest, DecodeContext::default()).map(|()| Value::Other)?,
    };
    Ok((field, value))
}

impl<'b> Message<'b> {
    /// The fields before the first that is cut off or makes no sense. `each` is given them.
    pub(super) fn whole_fields(self, mut each: impl FnMut(u32, Value<'b>)) -> Self {
        let (mut rest, mut end) = (self.0, 0);
        while let Ok((field, value)) = take_field(&mut rest) {
            each(field, value);
            end = self.0.len() - rest.len();
        }
        Self(&self.0[..end])
    }

    fn each(self, wanted: u32, mut take: impl FnMut(Value<'b>) -> Result<()>) -> Result<()> {
        let mut rest = self.0;
        while !rest.is_empty() {
            let (field, value) = take_field(&mut rest)?;
            if field == wanted {
                take(value)?;
            }
        }
        Ok(())
    }

    /// Packed or not.
    pub(super) fn numbers(self, field: u32) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        self.each(field, |value| {
            match value {
                Value::Number(number) => numbers.push(number),
                Value::Bytes(mut packed) => {
                    while !packed.is_empty() {
                        numbers.push(decode_varint(&mut packed)?);
                    }
                }
                Value::Other => bail!("field {field} is no number"),
            }
            Ok(())
        })?;
        Ok(numbers)
    }

    /// The last counts, and one that is missing is 0.
    pub(super) fn number(self, field: u32) -> Result<u64> {
        Ok(self.numbers(field)?.pop().unwrap_or(0))
    }

    /// Or strings.
    pub(super) fn messages(self, field: u32) -> Result<Vec<Self>> {
        let mut messages = Vec::new();
        self.each(field, |value| {
            let Value::Bytes(bytes) = value else { bail!("field {field} is no message and no string") };
            messages.push(Self(bytes));
            Ok(())
        })?;
        Ok(messages)
    }
}
