//! Maps of up to 32 keys. An update that adds no key shares the tuple of keys.

use std::cmp::Ordering;

use joist_abi::term::{Kind, MAX_SMALL_MAP};

use super::order::Order;
use super::{FewPairs, Pair, from_pairs};
use crate::heap::Heap;
use crate::repr::{Bits, Term};

/// Up to this many keys, testing each for equality beats a search by order.
const LINEAR_SEARCH: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Small<'p> {
    term: Term<'p>,
    /// The tuple of keys, then the values.
    fields: &'p [Term<'p>],
    pub keys: &'p [Term<'p>],
}

impl<'p> Small<'p> {
    #[inline(always)]
    pub(super) fn new(term: Term<'p>) -> Option<Self> {
        let fields = term.fields(Kind::SmallMap)?;
        Some(Self { term, fields, keys: fields.first()?.as_tuple()? })
    }

    #[inline(always)]
    pub(super) fn values(self) -> &'p [Term<'p>] {
        &self.fields[1..]
    }

    #[inline(always)]
    fn position(self, key: Term<'_>) -> Option<usize> {
        if key.is_immediate() {
            self.keys.iter().position(|other| other.word() == key.word())
        } else {
            position_of_pointer(self.keys, key)
        }
    }

    /// The keys of an update are mostly in order, so the search starts after the previous key.
    #[inline(always)]
    fn position_from(self, next: &mut usize, key: Term<'_>) -> Option<usize> {
        let index = if self.keys.get(*next) == Some(&key) { *next } else { self.position(key)? };
        *next = index + 1;
        Some(index)
    }

    #[inline(always)]
    pub(super) fn pairs(self) -> impl DoubleEndedIterator<Item = Pair<'p>> + ExactSizeIterator {
        self.keys.iter().copied().zip(self.values().iter().copied())
    }

    #[inline(always)]
    pub(super) fn get(self, key: Term<'_>) -> Option<Term<'p>> {
        self.fields.get(self.position(key)? + 1).copied()
    }

    #[inline]
    pub(super) fn put(self, heap: Heap<'p>, key: Term<'p>, value: Term<'p>) -> Term<'p> {
        match self.position(key) {
            Some(index) if self.fields[index + 1] == value => self.term,
            Some(index) => {
                heap.object_edited(Kind::SmallMap, &[self.fields], |copy| copy[index + 1] = value)
            }
            None => self.add(heap, key, value),
        }
    }

    /// For a key that is new.
    #[inline(never)]
    fn add(self, heap: Heap<'p>, key: Term<'p>, value: Term<'p>) -> Term<'p> {
        if self.keys.len() == MAX_SMALL_MAP {
            return self.extend(heap, [(key, value)]);
        }
        let is_before = |other: &Term<'_>| other.compare_keys(key).is_lt();
        if self.keys.len() < LINEAR_SEARCH {
            // Four copies of a few words each cost more in branches than one loop over all.
            let index = self.keys.iter().take_while(|other| is_before(other)).count();
            return heap.small_map(self.keys.len() + 1, |at| match at.cmp(&index) {
                Ordering::Less => (self.keys[at], self.fields[at + 1]),
                Ordering::Equal => (key, value),
                Ordering::Greater => (self.keys[at - 1], self.fields[at]),
            });
        }
        let index = self.keys.partition_point(is_before);
        let (keys, values) = (self.keys.split_at(index), self.values().split_at(index));
        let keys = heap.object(Kind::Tuple, &[keys.0, &[key], keys.1]);
        heap.object(Kind::SmallMap, &[&[keys], values.0, &[value], values.1])
    }

    /// Updates the values of existing keys. `None` if a key is missing.
    #[inline]
    pub(super) fn update_all(self, heap: Heap<'p>, pairs: &[[Term<'p>; 2]]) -> Option<Term<'p>> {
        let (mut has_all, mut next) = (true, 0);
        let map = heap.object_edited(Kind::SmallMap, &[self.fields], |copy| {
            for [key, value] in pairs {
                match self.position_from(&mut next, *key) {
                    Some(index) => copy[index + 1] = *value,
                    None => return has_all = false,
                }
            }
        });
        has_all.then_some(map)
    }

    /// Adds pairs, of which at least one has a new key.
    #[inline(never)]
    pub(super) fn extend(
        self,
        heap: Heap<'p>,
        added: impl IntoIterator<Item = Pair<'p>>,
    ) -> Term<'p> {
        let mut pairs = FewPairs::new();
        pairs.extend(self.pairs());
        pairs.extend(added);
        build(heap, &pairs, self.keys.len())
    }

    pub(super) fn take(self, heap: Heap<'p>, key: Term<'p>) -> Option<Pair<'p>> {
        let (index, values) = (self.position(key)?, self.values());
        let keys = heap.object(Kind::Tuple, &[&self.keys[..index], &self.keys[index + 1..]]);
        let rest = heap.object(Kind::SmallMap, &[&[keys], &values[..index], &values[index + 1..]]);
        Some((values[index], rest))
    }

    /// Where both have a key, `right` gives the value.
    pub(super) fn merge(self, heap: Heap<'p>, right: Self) -> Term<'p> {
        if self.fields[0] == right.fields[0] {
            return right.term;
        }
        let mut added = FewPairs::new();
        let mut next = 0;
        let updated = heap.object_edited(Kind::SmallMap, &[self.fields], |copy| {
            for (key, value) in right.pairs() {
                match self.position_from(&mut next, key) {
                    Some(index) => copy[index + 1] = value,
                    None => added.push((key, value)),
                }
            }
        });
        match (Self::new(updated), &added[..]) {
            _ if self.keys.len() + added.len() == right.keys.len() => right.term,
            (Some(updated), [(key, value)]) => updated.add(heap, *key, *value),
            (Some(updated), [_, ..]) => updated.extend(heap, added),
            _ => updated,
        }
    }
}

#[inline(never)]
fn position_of_pointer(keys: &[Term<'_>], key: Term<'_>) -> Option<usize> {
    if let Some(wanted) = key.length_and_last_word() {
        let is_alike = |other: Term<'_>| other.length_and_last_word().is_none_or(|it| it == wanted);
        keys.iter().position(|other| is_alike(*other) && other.identical(key))
    } else if let Some(bits) = key.as_bits() {
        // The length and the last byte tell nearly all keys apart.
        let last = |bits: Bits<'_>| bits.length.checked_sub(1).map(|last| bits.byte(last / 8));
        let wanted = last(bits);
        let is_alike = |other: Bits<'_>| other.length == bits.length && last(other) == wanted;
        keys.iter().position(|other| other.as_bits().is_some_and(is_alike) && other.identical(key))
    } else if let Some(elements @ [.., last]) = key.as_tuple()
        && last.is_immediate()
    {
        let is_alike =
            |other: &[Term<'_>]| other.len() == elements.len() && other.last() == Some(last);
        keys.iter().position(|other| other.as_tuple().is_some_and(is_alike) && other.identical(key))
    } else if keys.len() <= LINEAR_SEARCH {
        keys.iter().position(|other| other.identical(key))
    } else {
        keys.binary_search_by(|other| other.compare_keys(key)).ok()
    }
}

/// Builds a map from a few pairs in any order, as a trie if they are too many. If a key repeats,
/// its last value wins. The first `ready` pairs are known to be sorted and distinct.
pub(super) fn build<'p>(heap: Heap<'p>, pairs: &[Pair<'p>], ready: usize) -> Term<'p> {
    if pairs.len() > MAX_SMALL_MAP {
        return from_pairs(heap, pairs);
    }
    let order = Order::of(pairs, ready);
    let positions = order.positions();
    heap.small_map(positions.len(), |at| pairs[usize::from(positions[at])])
}
