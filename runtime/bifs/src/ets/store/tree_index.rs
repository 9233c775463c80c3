//! A sorted sequence, as a B-tree of two levels.
//!
//! Each entry has a *rank*: a number such that a lower rank means an earlier entry. A search thus
//! mostly compares adjacent words. Leaves grow with the tree, which balances the cost of moving
//! entries within a leaf against that of moving leaves.

use std::cmp::Ordering;

use joist_sys::processor::{LINE_BYTES, prefetch};

const MIN_LEAF_LIMIT: usize = 64;

fn leaf_limit(leaves: usize) -> usize {
    MIN_LEAF_LIMIT.max(leaves / 128)
}

pub(super) struct TreeIndex<T> {
    leaves: Vec<Leaf<T>>,
}

struct Leaf<T> {
    /// The rank of the last entry. A leaf is never empty.
    last_rank: u64,
    entries: Vec<(u64, T)>,
}

impl<T> Leaf<T> {
    fn new(entries: Vec<(u64, T)>) -> Self {
        Self { last_rank: entries[entries.len() - 1].0, entries }
    }

    fn last(&self) -> &T {
        &self.entries[self.entries.len() - 1].1
    }

    fn note_last_rank(&mut self) {
        self.last_rank = self.entries[self.entries.len() - 1].0;
    }
}

/// Where an entry is, or the gap before it. The index may be the length of its leaf.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    pub leaf: usize,
    pub index: usize,
}

impl<T> TreeIndex<T> {
    pub(super) fn new() -> Self {
        Self { leaves: Vec::new() }
    }

    /// From entries in order, with their ranks.
    pub(super) fn build(entries: impl Iterator<Item = (u64, T)>) -> Self {
        let (mut entries, mut leaves) = (entries.peekable(), Vec::new());
        while entries.peek().is_some() {
            leaves
                .push(Leaf::new(entries.by_ref().take(leaf_limit(leaves.len()) * 3 / 4).collect()));
        }
        Self { leaves }
    }

    pub(super) fn ranks(&self) -> impl Iterator<Item = u64> {
        self.leaves.iter().flat_map(|leaf| &leaf.entries).map(|(rank, _)| *rank)
    }

    pub(super) fn len(&self) -> usize {
        self.leaves.iter().map(|leaf| leaf.entries.len()).sum()
    }

    /// The place of an entry, or else the place that it would take. `compare` orders an entry
    /// that has the same rank against the one looked for.
    #[inline]
    pub(super) fn search(
        &self,
        rank: u64,
        mut compare: impl FnMut(&T) -> Ordering,
    ) -> Result<Place, Place> {
        let Some((_, earlier)) = self.leaves.split_last() else { return Err(Place::default()) };
        let leaf = earlier.partition_point(|leaf| {
            leaf.last_rank.cmp(&rank).then_with(|| compare(leaf.last())).is_lt()
        });
        let entries = &self.leaves[leaf].entries;
        // The steps of a binary search would wait for their cache misses one after another.
        if entries.len() <= MIN_LEAF_LIMIT {
            let bytes = entries.as_ptr_range();
            (bytes.start.addr()..bytes.end.addr()).step_by(LINE_BYTES).for_each(prefetch);
        }
        let mut low = entries.partition_point(|(other, _)| *other < rank);
        let mut high = match entries.get(low + 1) {
            Some((next, _)) if *next == rank => entries.len(),
            _ => entries.len().min(low + 1),
        };
        while low < high {
            let index = low.midpoint(high);
            let (other, entry) = &entries[index];
            match other.cmp(&rank).then_with(|| compare(entry)) {
                Ordering::Less => low = index + 1,
                Ordering::Equal => return Ok(Place { leaf, index }),
                Ordering::Greater => high = index,
            }
        }
        Err(Place { leaf, index: low })
    }

    /// The gap after the entries that are `before`, which must all come first.
    pub(super) fn partition_point(&self, mut before: impl FnMut(&T) -> bool) -> Place {
        let leaf = self.leaves.partition_point(|leaf| before(leaf.last()));
        let entries = self.leaves.get(leaf).map_or(&[][..], |leaf| &leaf.entries);
        Place { leaf, index: entries.partition_point(|(_, entry)| before(entry)) }
    }

    pub(super) fn end(&self) -> Place {
        Place { leaf: self.leaves.len(), index: 0 }
    }

    #[inline]
    pub(super) fn get(&self, place: Place) -> &T {
        &self.leaves[place.leaf].entries[place.index].1
    }

    #[inline]
    pub(super) fn get_mut(&mut self, place: Place) -> &mut T {
        &mut self.leaves[place.leaf].entries[place.index].1
    }

    pub(super) fn nth(&self, mut index: usize) -> Option<&T> {
        for leaf in &self.leaves {
            match leaf.entries.get(index) {
                Some((_, entry)) => return Some(entry),
                None => index -= leaf.entries.len(),
            }
        }
        None
    }

    /// The entries after the gap, in order.
    pub(super) fn from(&self, place: Place) -> impl Iterator<Item = &T> {
        let first =
            self.leaves.get(place.leaf).map_or(&[][..], |leaf| &leaf.entries[place.index..]);
        let later = self.leaves.iter().skip(place.leaf + 1).flat_map(|leaf| &leaf.entries);
        first.iter().chain(later).map(|(_, entry)| entry)
    }

    /// The entries before the gap, nearest first.
    pub(super) fn back_from(&self, place: Place) -> impl Iterator<Item = &T> {
        let last = self.leaves.get(place.leaf).map_or(&[][..], |leaf| &leaf.entries[..place.index]);
        let earlier = self.leaves[..place.leaf].iter().flat_map(|leaf| &leaf.entries);
        earlier.chain(last).rev().map(|(_, entry)| entry)
    }

    /// Inserts at a place that [`Self::search`] has just given.
    pub(super) fn insert(&mut self, place: Place, rank: u64, entry: T) {
        let count = self.leaves.len();
        let Some(leaf) = self.leaves.get_mut(place.leaf) else {
            return self.leaves.push(Leaf::new(vec![(rank, entry)]));
        };
        leaf.entries.insert(place.index, (rank, entry));
        let length = leaf.entries.len();
        let upper = (length >= leaf_limit(count)).then(|| {
            // Keys often arrive in order, and then the lower leaf should stay full.
            let appended = place.leaf + 1 == count && place.index + 1 == length;
            Leaf::new(leaf.entries.split_off(if appended { length - 1 } else { length / 2 }))
        });
        leaf.note_last_rank();
        if let Some(upper) = upper {
            self.leaves.insert(place.leaf + 1, upper);
        }
    }

    pub(super) fn remove(&mut self, place: Place) -> T {
        let leaf = &mut self.leaves[place.leaf];
        let (_, removed) = leaf.entries.remove(place.index);
        let length = leaf.entries.len();
        if length == 0 {
            self.leaves.remove(place.leaf);
            return removed;
        }
        leaf.note_last_rank();
        if let Some(earlier) = place.leaf.checked_sub(1)
            && self.leaves[earlier].entries.len() + length < MIN_LEAF_LIMIT / 2
        {
            let merged = self.leaves.remove(place.leaf);
            self.leaves[earlier].entries.extend(merged.entries);
            self.leaves[earlier].note_last_rank();
        }
        removed
    }

    /// Takes every entry out, in order and with its rank.
    pub(super) fn take(&mut self) -> impl Iterator<Item = (u64, T)> + use<T> {
        std::mem::take(&mut self.leaves).into_iter().flat_map(|leaf| leaf.entries)
    }

    /// Takes about the later half of the entries, if there are two.
    pub(super) fn split_off_half(&mut self) -> Option<Self> {
        if let [only] = &mut self.leaves[..]
            && let half @ 1.. = only.entries.len() / 2
        {
            let later = Leaf::new(only.entries.split_off(half));
            only.note_last_rank();
            self.leaves.push(later);
        }
        let half = self.leaves.len() / 2;
        (half > 0).then(|| Self { leaves: self.leaves.split_off(half) })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn behaves_as_a_sorted_set() {
        let mut index = TreeIndex::new();
        let mut model = BTreeSet::new();
        let mut seed: u64 = 1;
        for step in 0..20_000 {
            seed = seed * 48271 % 2_147_483_647;
            let key = seed % 2000;
            let growing = step < 8000;
            match index.search(key / 100, |entry: &u64| entry.cmp(&key)) {
                Ok(place) if !growing => assert_eq!(Some(index.remove(place)), model.take(&key)),
                Ok(place) => assert_eq!(Some(index.get(place)), model.get(&key)),
                Err(place) => {
                    assert_eq!(index.from(place).next(), model.range(key..).next());
                    assert_eq!(index.back_from(place).next(), model.range(..key).next_back());
                    if growing {
                        index.insert(place, key / 100, key);
                        assert!(model.insert(key));
                    }
                }
            }
        }
        assert!(index.back_from(index.end()).eq(model.iter().rev()));
    }
}
