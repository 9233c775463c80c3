//! Puts the keys of a small map in order.
//!
//! Programs build many maps of the same atoms, and atoms that start alike compare by their texts.
//! So each thread remembers how it has lately sorted sequences of atoms.

use std::cell::RefCell;

use joist_abi::atom::first_place;
use joist_abi::term::MAX_SMALL_MAP;

use super::Pair;
use crate::atom::Atom;
use crate::term::Term;

/// Fewer keys are sorted as quickly as they are recognised.
const LEAST_REMEMBERED: usize = 4;
const PLACES: usize = 16;

/// Which of some pairs make up a map, in the order of its keys.
#[derive(Clone, Copy)]
pub(super) struct Order {
    positions: [u8; MAX_SMALL_MAP],
    length: usize,
}

/// Distinct atoms as they came, and their order.
struct Known {
    keys: [Atom; MAX_SMALL_MAP],
    order: Order,
}

impl Known {
    const NONE: Self = Self {
        keys: [Term::small(0); MAX_SMALL_MAP],
        order: Order { positions: [0; MAX_SMALL_MAP], length: 0 },
    };
}

impl Order {
    /// For no more pairs than a small map has. Of two with one key, the later counts. The first
    /// `ready` are known to be in order and distinct.
    #[inline]
    pub(super) fn of(pairs: &[Pair<'_>], ready: usize) -> Self {
        thread_local! {
            static LATEST: RefCell<[Known; PLACES]> = const { RefCell::new([Known::NONE; PLACES]) };
        }
        let (first, last) = match pairs {
            [first, .., last] if pairs.len() >= LEAST_REMEMBERED && first.0.is_atom() => {
                (first, last)
            }
            _ => return Self::sort(pairs, ready),
        };
        let place = first_place((first.0.word() ^ last.0.word() >> 4) as u64, PLACES);
        LATEST.with_borrow_mut(|latest| {
            let known = &mut latest[(place + pairs.len()) % PLACES];
            let is_same = |(pair, key): (&Pair<'_>, &Atom)| pair.0 == *key;
            if known.order.length == pairs.len() && pairs.iter().zip(&known.keys).all(is_same) {
                return known.order;
            }
            let order = Self::sort(pairs, ready);
            if order.length == pairs.len() && pairs.iter().all(|(key, _)| key.is_atom()) {
                let atoms = pairs.iter().filter_map(|(key, _)| key.as_atom());
                known.keys.iter_mut().zip(atoms).for_each(|(key, atom)| *key = atom);
                known.order = order;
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
    pub(super) fn positions(&self) -> impl ExactSizeIterator<Item = usize> {
        self.positions[..self.length].iter().map(|position| usize::from(*position))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_only_start_and_end_as_remembered_ones_are_sorted_anew() {
        let order = |texts: &str| {
            let pair = |text| (Term::intern(text).unwrap(), Term::NIL);
            Order::of(&texts.split(' ').map(pair).collect::<Vec<_>>(), 0)
                .positions()
                .collect::<Vec<_>>()
        };
        for _ in 0..2 {
            assert_eq!(order("key4 key1 key2 key3"), [1, 2, 3, 0]);
            assert_eq!(order("key4 key1 key2 key3"), [1, 2, 3, 0]);
            assert_eq!(order("key4 key2 key1 key3"), [2, 1, 3, 0]);
            assert_eq!(order("key4 key4 key1 key3"), [2, 3, 1]);
        }
    }
}
