//! The names of a record's fields, which its program tells, and the pointers that they belong to.

/// One field of a constructor, as it is declared.
#[derive(Clone, Debug)]
pub struct RecordField {
    /// What the source calls it.
    pub name: String,
    /// How many of the closure's pointers are its own. An unpacked field has those of its
    /// type, which may not be known. Any other has one.
    pub pointers: Option<u32>,
}

#[derive(Clone, Debug)]
pub(super) struct Record {
    /// As its info table has it: `unit:Module.Constructor`.
    pub(super) constructor: String,
    pub(super) fields: Vec<RecordField>,
}

impl Record {
    /// The field that a pointer belongs to, in a closure with `total` of them, if it can be only that one.
    /// GHC keeps pointers in the order of their fields.
    pub(super) fn field_of(&self, pointer: u32, total: u32) -> Option<&str> {
        let known: u64 = self.fields.iter().filter_map(|field| field.pointers).map(u64::from).sum();
        let rest = u64::from(total).checked_sub(known)?;
        let unknown_count = self.fields.iter().filter(|field| field.pointers.is_none()).count();
        if unknown_count == 0 && rest > 0 {
            return None;
        }
        // The unknown fields share the rest. A field is certain of what it gets however they do so.
        let (pointer, mut start, mut unknown_so_far) = (u64::from(pointer), 0, 0);
        for field in &self.fields {
            let latest_start = start + if unknown_so_far > 0 { rest } else { 0 };
            match field.pointers {
                Some(count) => start += u64::from(count),
                None => unknown_so_far += 1,
            }
            let earliest_end = start + if unknown_so_far == unknown_count { rest } else { 0 };
            if (latest_start..earliest_end).contains(&pointer) {
                return Some(&field.name);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each way to lay out fields with these counts in `total` pointers, as the field of each pointer.
    fn layouts(counts: &[Option<u32>], total: u32) -> Vec<Vec<usize>> {
        let Some((last, before)) = counts.split_last() else {
            return if total == 0 { vec![vec![]] } else { vec![] };
        };
        let choices = (0..=total).filter(|count| last.is_none_or(|known| known == *count));
        let with_last = |count: u32| {
            let ending = vec![before.len(); count as usize];
            layouts(before, total - count).into_iter().map(move |start| [start, ending.clone()].concat())
        };
        choices.flat_map(with_last).collect()
    }

    #[test]
    fn a_pointer_is_named_exactly_if_all_layouts_agree() {
        const COUNTS: [Option<u32>; 4] = [None, Some(0), Some(1), Some(2)];
        for choice in 0..4usize.pow(4) {
            let counts = [0, 2, 4, 6].map(|shift| COUNTS[choice >> shift & 3]);
            let fields =
                (0..).zip(counts).map(|(index, pointers)| RecordField { name: format!("{index}"), pointers });
            let record = Record { constructor: String::new(), fields: fields.collect() };
            for total in 0..8 {
                let layouts = layouts(&counts, total);
                for pointer in 0..total {
                    let first = layouts.first().map(|layout| layout[pointer as usize]);
                    let agreed =
                        first.filter(|&field| layouts.iter().all(|other| other[pointer as usize] == field));
                    let found = record.field_of(pointer, total).map(|name| name.parse().unwrap());
                    assert_eq!(found, agreed, "pointer {pointer} of {total} in {counts:?}");
                }
            }
        }
    }
}
