//! Maps of up to 32 keys. An update that adds no key shares the tuple of keys.

use joist_abi::term::MAX_SMALL_MAP;
use smallvec::SmallVec;

use super::{Pair, from_pairs};
use crate::prelude::*;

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

    #[inline(always)]
    pub(super) fn get(self, key: Term<'_>) -> Option<Term<'p>> {
        self.fields.get(self.position(key)? + 1).copied()
    }

    #[inline]
    pub(super) fn put(self, heap: &'p Heap, key: Term<'p>, value: Term<'p>) -> Term<'p> {
        match self.position(key) {
            Some(index) if self.fields[index + 1] == value => self.term,
            Some(index) => {
                heap.object_edited(Kind::SmallMap, &[self.fields], |copy| copy[index + 1] = value)
            }
            None if self.keys.len() == MAX_SMALL_MAP => self.put_all(heap, [(key, value)]),
            None => {
                let index = self.keys.partition_point(|other| other.compare_keys(key).is_lt());
                let (keys, values) = (self.keys.split_at(index), self.values().split_at(index));
                let keys = heap.object(Kind::Tuple, &[keys.0, &[key], keys.1]);
                heap.object(Kind::SmallMap, &[&[keys], values.0, &[value], values.1])
            }
        }
    }

    /// Changes the values of keys that are there, or gives the first key that is not.
    #[inline]
    pub(super) fn update_all(
        self,
        heap: &'p Heap,
        pairs: &[[Term<'p>; 2]],
    ) -> Result<Term<'p>, Term<'p>> {
        let mut missing = None;
        let map = heap.object_edited(Kind::SmallMap, &[self.fields], |copy| {
            for [key, value] in pairs {
                match self.position(*key) {
                    Some(index) => copy[index + 1] = *value,
                    None => return missing = Some(*key),
                }
            }
        });
        missing.map_or(Ok(map), Err)
    }

    #[inline(never)]
    pub(super) fn put_all(
        self,
        heap: &'p Heap,
        pairs: impl IntoIterator<Item = Pair<'p>>,
    ) -> Term<'p> {
        let mut builder = SmallBuilder::default();
        builder.keys.extend_from_slice(self.keys);
        builder.values.extend_from_slice(self.values());
        pairs.into_iter().for_each(|pair| builder.put(pair));
        if builder.keys.len() == self.keys.len() {
            return heap.object(Kind::SmallMap, &[&self.fields[..1], &builder.values]);
        }
        builder.finish(heap)
    }

    pub(super) fn take(self, heap: &'p Heap, key: Term<'p>) -> Option<Pair<'p>> {
        let (index, values) = (self.position(key)?, self.values());
        let keys = heap.object(Kind::Tuple, &[&self.keys[..index], &self.keys[index + 1..]]);
        let rest = heap.object(Kind::SmallMap, &[&[keys], &values[..index], &values[index + 1..]]);
        Some((values[index], rest))
    }

    /// Where both have a key, `right` gives the value.
    pub(super) fn merge(self, heap: &'p Heap, right: Self) -> Term<'p> {
        if self.fields[0] == right.fields[0] {
            return right.term;
        }
        let mut merged = SmallBuilder::default();
        let (mut at_left, mut at_right) = (0, 0);
        while at_left < self.keys.len() && at_right < right.keys.len() {
            let order = self.keys[at_left].compare_keys(right.keys[at_right]);
            let (source, index) = if order.is_lt() { (self, at_left) } else { (right, at_right) };
            merged.keys.push(source.keys[index]);
            merged.values.push(source.fields[index + 1]);
            at_left += usize::from(order.is_le());
            at_right += usize::from(order.is_ge());
        }
        for (source, index) in [(self, at_left), (right, at_right)] {
            merged.keys.extend_from_slice(&source.keys[index..]);
            merged.values.extend_from_slice(&source.values()[index..]);
        }
        match merged.keys.len() {
            size if size == right.keys.len() => right.term,
            size if size == self.keys.len() => {
                heap.object(Kind::SmallMap, &[&self.fields[..1], &merged.values])
            }
            _ => merged.finish(heap),
        }
    }
}

#[inline(never)]
fn position_of_pointer(keys: &[Term<'_>], key: Term<'_>) -> Option<usize> {
    if keys.len() <= LINEAR_SEARCH {
        keys.iter().position(|other| other.identical(key))
    } else {
        keys.binary_search_by(|other| other.compare_keys(key)).ok()
    }
}

/// A few pairs, kept in map-key order.
#[derive(Default)]
pub(super) struct SmallBuilder<'p> {
    keys: SmallVec<[Term<'p>; MAX_SMALL_MAP]>,
    values: SmallVec<[Term<'p>; MAX_SMALL_MAP]>,
}

impl<'p> SmallBuilder<'p> {
    #[inline]
    fn put(&mut self, (key, value): Pair<'p>) {
        if self.keys.last().is_none_or(|last| last.compare_keys(key).is_lt()) {
            self.keys.push(key);
            return self.values.push(value);
        }
        match self.keys.binary_search_by(|other| other.compare_keys(key)) {
            Ok(index) => self.values[index] = value,
            Err(index) => {
                self.keys.insert(index, key);
                self.values.insert(index, value);
            }
        }
    }

    /// The map, which is a trie if the pairs have become too many.
    pub(super) fn finish(&self, heap: &'p Heap) -> Term<'p> {
        if self.keys.len() > MAX_SMALL_MAP {
            let pairs = self.keys.iter().copied().zip(self.values.iter().copied());
            return from_pairs(heap, pairs.collect());
        }
        heap.object(Kind::SmallMap, &[&[heap.tuple(&self.keys)], &self.values])
    }
}

impl<'p> FromIterator<Pair<'p>> for SmallBuilder<'p> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Pair<'p>>>(pairs: I) -> Self {
        let mut builder = Self::default();
        pairs.into_iter().for_each(|pair| builder.put(pair));
        builder
    }
}
