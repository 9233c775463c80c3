//! Sorts the keys of a small map.
//!
//! Programs build many maps with the same atoms as keys, and atoms with a common prefix are slow to
//! compare. So each thread caches the sorted order of recent sequences of atoms.

use std::cell::RefCell;

use joist_abi::atom::first_place;
use joist_abi::term::MAX_SMALL_MAP;

use super::Pair;
use crate::atom::Atom;
use crate::repr::Term;

/// With fewer keys, sorting is as fast as a cache lookup.
const MIN_CACHED_KEYS: usize = 4;
const CACHE_SLOTS: usize = 16;

/// The indices of the pairs that make up a map, in key order.
#[derive(Clone, Copy)]
pub(super) struct Order {
    positions: [u8; MAX_SMALL_MAP],
    length: usize,
}

/// Distinct atoms in their given order, and their sorted order.
struct CacheEntry {
    keys: [Atom; MAX_SMALL_MAP],
    order: Order,
}

impl CacheEntry {
    const NONE: Self = Self {
        keys: [Term::small(0); MAX_SMALL_MAP],
        order: Order { positions: [0; MAX_SMALL_MAP], length: 0 },
    };
}

impl Order {
    /// Takes at most as many pairs as a small map has. If a key repeats, its last pair wins. The
    /// first `ready` pairs are known to be sorted and distinct.
    #[inline]
    pub(super) fn of(pairs: &[Pair<'_>], ready: usize) -> Self {
        thread_local! {
            static CACHE: RefCell<[CacheEntry; CACHE_SLOTS]> =
                const { RefCell::new([CacheEntry::NONE; CACHE_SLOTS]) };
        }
        let (first, last) = match pairs {
            [first, .., last] if pairs.len() >= MIN_CACHED_KEYS && first.0.is_atom() => {
                (first, last)
            }
            _ => return Self::sort(pairs, ready),
        };
        let place = first_place((first.0.word() ^ last.0.word() >> 4) as u64, CACHE_SLOTS);
        CACHE.with_borrow_mut(|cache| {
            let entry = &mut cache[(place + pairs.len()) % CACHE_SLOTS];
            let is_same = |(pair, key): (&Pair<'_>, &Atom)| pair.0 == *key;
            if entry.order.length == pairs.len() && pairs.iter().zip(&entry.keys).all(is_same) {
                return entry.order;
            }
            let order = Self::sort(pairs, ready);
            if order.length == pairs.len() && pairs.iter().all(|(key, _)| key.is_atom()) {
                let atoms = pairs.iter().filter_map(|(key, _)| key.as_atom());
                entry.keys.iter_mut().zip(atoms).for_each(|(key, atom)| *key = atom);
                entry.order = order;
            }
            order
        })
    }

    #[inline(never)]
    fn sort(pairs: &[Pair<'_>], ready: usize) -> Self {
        let mut positions: [u8; MAX_SMALL_MAP] = std::array::from_fn(|position| position as u8);
        let mut length = ready;
        for (position, (key, _)) in pairs.iter().enumerate().skip(ready) {
            let compare = |other: &u8| pairs[usize::from(*other)].0.compare_keys(*key);
            let sorted = &positions[..length];
            let place = match sorted.last() {
                Some(last) if compare(last).is_ge() => sorted.binary_search_by(compare),
                _ => Err(length),
            };
            let (Ok(at) | Err(at)) = place;
            if place.is_err() {
                if at < length {
                    positions.copy_within(at..length, at + 1);
                }
                length += 1;
            }
            positions[at] = position as u8;
        }
        Self { positions, length }
    }

    #[inline]
    pub(super) fn positions(&self) -> &[u8] {
        &self.positions[..self.length]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_only_start_and_end_as_remembered_ones_are_sorted_anew() {
        let order = |texts: &str| {
            let pair = |text| (Term::intern(text).unwrap(), Term::NIL);
            Order::of(&texts.split(' ').map(pair).collect::<Vec<_>>(), 0).positions().to_vec()
        };
        for _ in 0..2 {
            assert_eq!(order("key4 key1 key2 key3"), [1, 2, 3, 0]);
            assert_eq!(order("key4 key1 key2 key3"), [1, 2, 3, 0]);
            assert_eq!(order("key4 key2 key1 key3"), [2, 1, 3, 0]);
            assert_eq!(order("key4 key4 key1 key3"), [2, 3, 1]);
        }
    }
}
