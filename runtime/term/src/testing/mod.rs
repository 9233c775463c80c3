//! Hooks and fixtures for tests, here and in the crates above.

#[allow(unsafe_code)]
pub mod stress;

use crate::{Heap, Term};

/// Keys come in threes that share their bits, so that their hashes collide on 64-bit targets.
pub(crate) fn triple_key(heap: Heap<'_>, number: u64) -> Term<'_> {
    let bits = (1 << 62) + number / 3 * 4;
    match number % 3 {
        0 => heap.float(f64::from_bits(bits)),
        1 => heap.integer(bits),
        _ => heap.integer(bits / 4),
    }
}

/// Keys that all have the same hash, since their elements are boxed and collide.
pub fn colliding_key(heap: Heap<'_>, number: u64) -> Term<'_> {
    heap.tuple_from((0..16).map(|place| triple_key(heap, number >> place & 1)))
}
