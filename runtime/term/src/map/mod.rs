//! Maps. A map of up to 32 keys is a sorted tuple of keys followed by the values, and a larger one
//! is a hash trie. Either layout depends only on the keys, never on the order of the updates.

mod bulk;
mod colliding;
mod order;
mod path;
mod small;
#[cfg(test)]
#[allow(unsafe_code)]
mod tests;
mod trie;
mod walk;

use joist_abi::term::MAX_SMALL_MAP;

pub use self::bulk::merge;
use self::small::Small;
use self::trie::Trie;
pub use self::walk::{PairBatch, Pairs};
use crate::heap::Heap;
use crate::pace::{Pace, without_yielding};
use crate::repr::Term;
use crate::{Failure, atom};

pub type Pair<'p> = (Term<'p>, Term<'p>);
/// Needs no allocation for the pairs of a small map.
pub type FewPairs<'p> = smallvec::SmallVec<[Pair<'p>; MAX_SMALL_MAP]>;

/// A term that is known to be a map.
#[derive(Clone, Copy)]
pub struct Map<'p>(Term<'p>);

enum Layout<'p> {
    Small(Small<'p>),
    Trie(Trie<'p>),
}

impl<'p> Term<'p> {
    #[inline(always)]
    pub fn as_map(self) -> Option<Map<'p>> {
        self.is_map().then_some(Map(self))
    }
}

impl<'p> Map<'p> {
    #[inline(always)]
    pub fn term(self) -> Term<'p> {
        self.0
    }

    #[inline(always)]
    fn layout(self) -> Layout<'p> {
        match Small::new(self.0) {
            Some(small) => Layout::Small(small),
            None => Layout::Trie(Trie::new(self.0)),
        }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.0.map_size().unwrap_or(0)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn get(self, key: Term<'_>) -> Option<Term<'p>> {
        match self.layout() {
            Layout::Small(small) => small.get(key),
            Layout::Trie(trie) => trie.get(key),
        }
    }

    #[inline]
    pub fn put(self, heap: Heap<'p>, key: Term<'p>, value: Term<'p>) -> Term<'p> {
        match self.layout() {
            Layout::Small(small) => small.put(heap, key, value),
            Layout::Trie(trie) => trie.put(heap, key, value),
        }
    }

    /// As [`Map::put`], for a key that must be there.
    #[inline]
    pub fn update(self, heap: Heap<'p>, key: Term<'p>, value: Term<'p>) -> Option<Term<'p>> {
        match self.layout() {
            Layout::Small(small) => small.update_all(heap, &[[key, value]]),
            Layout::Trie(trie) => trie.update(heap, key, value),
        }
    }

    /// As [`Map::put`], for several keys.
    #[inline]
    pub fn put_all(self, heap: Heap<'p>, pairs: &[[Term<'p>; 2]]) -> Term<'p> {
        match (pairs, self.layout()) {
            ([[key, value]], _) => self.put(heap, *key, *value),
            (_, Layout::Small(small)) => {
                // Most such updates add no key, and then need no search by order.
                let updated =
                    (pairs.len() <= small.keys.len()).then(|| small.update_all(heap, pairs));
                let pairs = pairs.iter().map(|[key, value]| (*key, *value));
                updated.flatten().unwrap_or_else(|| small.extend(heap, pairs))
            }
            _ => pairs.iter().fold(self.0, |map, [key, value]| Map(map).put(heap, *key, *value)),
        }
    }

    /// As [`Map::update`], for several keys.
    #[inline]
    pub fn update_all(self, heap: Heap<'p>, pairs: &[[Term<'p>; 2]]) -> Option<Term<'p>> {
        match self.layout() {
            Layout::Small(small) => small.update_all(heap, pairs),
            Layout::Trie(_) => pairs
                .iter()
                .try_fold(self.0, |map, [key, value]| Map(map).update(heap, *key, *value)),
        }
    }

    /// As [`merge`], if both are small.
    #[inline]
    pub fn merge_small(self, heap: Heap<'p>, right: Self) -> Option<Term<'p>> {
        let (left_small, right_small) = (Small::new(self.0)?, Small::new(right.0)?);
        heap.charge(right_small.keys.len() / 4);
        Some(if right_small.keys.is_empty() { self.0 } else { left_small.merge(heap, right_small) })
    }

    /// The key's value, and the map without it.
    pub fn take(self, heap: Heap<'p>, key: Term<'p>) -> Option<Pair<'p>> {
        match self.layout() {
            Layout::Small(small) => small.take(heap, key),
            Layout::Trie(trie) if self.len() > MAX_SMALL_MAP + 1 => trie.take(heap, key),
            Layout::Trie(trie) => {
                let value = trie.get(key)?;
                let others = self.iter().filter(|(other, _)| !other.identical(key));
                Some((value, small::build(heap, &FewPairs::from_iter(others), 0)))
            }
        }
    }

    /// The pairs: those of a small map in map-key order, and others in the order of their hashes.
    pub fn iter(self) -> Pairs<'p> {
        Pairs::of(self)
    }

    /// The pairs of a small map, which can also be read backwards. `None` for a trie.
    #[inline(always)]
    pub fn small_pairs(
        self,
    ) -> Option<impl DoubleEndedIterator<Item = Pair<'p>> + ExactSizeIterator> {
        Small::new(self.0).map(Small::pairs)
    }
}

/// The pairs of a map of either layout, in any order.
pub fn pairs<'p>(map: Term<'p>) -> Vec<Pair<'p>> {
    map.as_map().into_iter().flat_map(Map::iter).collect()
}

/// Puts pairs in map-key order. A sort takes kilobytes of code, so all that sort terms share this.
#[inline(never)]
pub fn sort_pairs(pairs: &mut [Pair<'_>]) {
    pairs.sort_unstable_by(|left, right| left.0.compare_keys(right.0));
}

/// Builds a map from pairs in any order. If a key repeats, its last value wins.
pub fn from_pairs<'p>(heap: Heap<'p>, pairs: &[Pair<'p>]) -> Term<'p> {
    if pairs.len() <= MAX_SMALL_MAP {
        return small::build(heap, pairs, 0);
    }
    let pace = Pace::new();
    without_yielding(&pace, bulk::build(heap, &pace, pairs))
}

/// As [`from_pairs`], for a list of tuples. `None` unless that fits a small map.
pub fn from_short_list<'p>(heap: Heap<'p>, list: Term<'p>) -> Option<Term<'p>> {
    let (mut pairs, mut elements) =
        ([(Term::small(0), Term::small(0)); MAX_SMALL_MAP], list.iter());
    let mut count = 0;
    for (pair, element) in pairs.iter_mut().zip(&mut elements) {
        (*pair, count) = (element.as_array()?.into(), count + 1);
    }
    heap.charge(count / 4);
    elements.rest().is_nil().then(|| small::build(heap, &pairs[..count], 0))
}

/// As [`from_pairs`], but may yield.
pub async fn build<'p>(heap: Heap<'p>, pace: &Pace, pairs: &[Pair<'p>]) -> Term<'p> {
    if pairs.len() <= MAX_SMALL_MAP {
        pace.note(pairs.len() * 4);
        return small::build(heap, pairs, 0);
    }
    bulk::build(heap, pace, pairs).await
}

/// The error for a key that a map lacks.
pub fn bad_key<'p>(heap: Heap<'p>, key: Term<'p>) -> Failure<'p> {
    Failure::tagged(heap, atom!("badkey"), key)
}
