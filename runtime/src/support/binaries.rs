//! Byte ranges of binaries.

use std::ops::Range;

use crate::prelude::*;

/// These bytes of a bit string, within which they lie.
#[inline]
pub fn part<'p>(heap: &'p Heap, whole: Term<'p>, bytes: Range<usize>) -> Term<'p> {
    heap.sub_bits(whole, 8 * bytes.start, 8 * bytes.len())
}

/// The range from a position over a length, which may be negative, if it lies within `size`.
#[inline]
pub fn range(position: Term<'_>, length: Term<'_>, size: usize) -> Option<Range<usize>> {
    let one = position.as_usize()?;
    let other = one.checked_add_signed(length.as_small()?)?;
    Some(one.min(other)..one.max(other)).filter(|range| range.end <= size)
}
