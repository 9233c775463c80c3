//! Maps.

use crate::prelude::*;

/// The pairs of a map of either layout, in any order.
pub fn pairs<'p>(map: Term<'p>) -> Vec<(Term<'p>, Term<'p>)> {
    let (keys, values) = map.as_small_map().unwrap_or_default();
    keys.iter().copied().zip(values.iter().copied()).collect()
}

/// A map of pairs whose keys are distinct, in any order.
pub fn from_pairs<'p>(heap: &'p Heap, mut pairs: Vec<(Term<'p>, Term<'p>)>) -> Term<'p> {
    pairs.sort_by(|left, right| left.0.compare_keys(right.0));
    let keys = heap.tuple_from(pairs.iter().map(|pair| pair.0));
    heap.small_map(keys, pairs.iter().map(|pair| pair.1))
}
