//! The bit syntax and the natives on binaries.

mod build;
mod field;
mod matching;
pub mod natives;
mod pacing;
pub mod packet;
mod room;
mod search;

use std::ops::Range;

pub use self::field::Writer;
pub use self::pacing::CHUNK_BYTES;
use crate::prelude::*;

/// These bytes of a bit string, within which they lie.
#[inline]
pub fn part<'p>(heap: &'p Heap, whole: Term<'p>, bytes: Range<usize>) -> Term<'p> {
    heap.sub_bits(whole, 8 * bytes.start, 8 * bytes.len())
}

/// Reads the atom `big` or `little`.
pub fn is_little(order: Term<'_>) -> Option<bool> {
    match order {
        atom!("big") => Some(false),
        atom!("little") => Some(true),
        _ => None,
    }
}

/// The range from a position over a length, which may be negative, if it lies within `size`.
#[inline]
fn range(position: Term<'_>, length: Term<'_>, size: usize) -> Option<Range<usize>> {
    let one = position.as_usize()?;
    let other = one.checked_add_signed(length.as_small()?)?;
    Some(one.min(other)..one.max(other)).filter(|range| range.end <= size)
}
