//! Byte ranges of binaries.

use std::ops::Range;

use crate::prelude::*;

/// The sub-binary for a range of bytes, which must be within `whole`.
#[inline]
pub fn part<'p>(heap: Heap<'p>, whole: Term<'p>, bytes: Range<usize>) -> Term<'p> {
    heap.sub_bits(whole, 8 * bytes.start, 8 * bytes.len())
}

/// The range for a position and a length, as in `binary:part/3`. The length may be negative. `None`
/// if the range is not within `size`.
#[inline]
pub fn range(position: Term<'_>, length: Term<'_>, size: usize) -> Option<Range<usize>> {
    let one = position.as_usize()?;
    let other = one.checked_add_signed(length.as_small()?)?;
    Some(one.min(other)..one.max(other)).filter(|range| range.end <= size)
}
