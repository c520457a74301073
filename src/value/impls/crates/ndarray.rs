use ndarray::{Array, Array1, Dimension};

use crate::graph::fallible::reserved;
use crate::value::impls::collections::sequence;
use crate::value::layouts::probed::{Outcome, Probed};
use crate::value::layouts::words::word;
use crate::value::{Block, Visit, Walk};

/// A shape of unknown length allocates from here on.
const MOST_INLINE_AXES: usize = 4;

/// The length and capacity of the vector within, of which the array may show only a part.
/// They follow the pointer to its start. Other words may look alike, but then they must agree.
fn vector<A, D: Dimension>(array: &Array<A, D>) -> Option<(usize, usize)> {
    let mut candidates = (0..)
        .map_while(|index| Some([word(array, index)?, word(array, index + 1)?, word(array, index + 2)?]));
    let mut next = || {
        candidates.find_map(|[start, length, capacity]| {
            let fits = array.len() <= length && length <= capacity;
            let bytes = isize::try_from(capacity.checked_mul(size_of::<A>())?).ok().filter(|_| fits)?;
            let offset = array.as_ptr().addr().checked_sub(start)?;
            (offset <= bytes as usize && bytes as usize <= start).then_some((length, capacity))
        })
    };
    let first = next()?;
    std::iter::from_fn(next).all(|other| other == first).then_some(first)
}

fn is_as_assumed() -> bool {
    fn probe() -> Outcome {
        let mut elements = reserved::<u64>(9)?;
        elements.extend([0; 5]);
        Ok((vector(&Array1::from(elements)) == Some((5, 9))).then_some([0; 3]))
    }
    static PROBED: Probed = Probed::new();
    PROBED.get(probe).is_ok_and(|found| found.is_some())
}

impl<A: Walk, D: Dimension> Walk for Array<A, D> {
    fn walk<'a>(&'a self, visit: &mut Visit<'a>) {
        let found = if size_of::<A>() == 0 {
            Some((self.len(), self.len()))
        } else {
            vector(self).filter(|_| is_as_assumed())
        };
        let (length, capacity) = found.unwrap_or((self.len(), self.len()));
        let hides_elements = length > self.len() && !A::owns_nothing();
        if found.is_none() || hides_elements || D::NDIM.is_none() && self.ndim() > MOST_INLINE_AXES {
            visit.unknown_size(self);
        }
        sequence(Block::array::<Self, A>(self.as_ptr(), length, capacity), self, visit);
    }
}
