//! A hash table that keeps its entries in the order of their hashes.
//!
//! The top bits of a hash choose a home, and an entry lies at its home or after it, with no gap
//! in between (ordered linear probing). The order is therefore the same at every capacity, and a
//! traversal can go on from any key, present or not, whatever has changed in the meantime.

use std::cmp::Ordering;

const MIN_CAPACITY: usize = 8;
/// A run this long does not come about by chance.
const LONG_RUN: usize = 256;

pub(super) struct HashIndex<T> {
    /// A run that passes the last home makes this longer than the capacity.
    slots: Vec<Option<(u64, T)>>,
    /// The number of homes: zero or a power of two.
    capacity: usize,
    len: usize,
    /// No entry lies before this place, which makes emptying a table from its start linear.
    lowest: usize,
    /// The largest capacity so far. Keys that come back in traversal order need all of it at once.
    peak: usize,
    /// The length at which shrinking is next tried.
    shrink_at: usize,
}

impl<T> HashIndex<T> {
    pub(super) fn new() -> Self {
        Self { slots: Vec::new(), capacity: 0, len: 0, lowest: 0, peak: 0, shrink_at: 0 }
    }

    pub(super) fn capacity(&self) -> usize {
        self.capacity
    }

    /// The place of an entry, or else the place that it would take. `compare` orders an entry
    /// that has the same hash against the one looked for.
    #[inline]
    pub(super) fn search(
        &self,
        hash: u64,
        mut compare: impl FnMut(&T) -> Ordering,
    ) -> Result<usize, usize> {
        let mut place = home(hash, self.capacity);
        while let Some(Some((other, entry))) = self.slots.get(place) {
            match other.cmp(&hash).then_with(|| compare(entry)) {
                Ordering::Less => place += 1,
                Ordering::Equal => return Ok(place),
                Ordering::Greater => break,
            }
        }
        Err(place)
    }

    #[inline]
    pub(super) fn get(&self, place: usize) -> Option<&T> {
        self.slots[place].as_ref().map(|(_, entry)| entry)
    }

    #[inline]
    pub(super) fn get_mut(&mut self, place: usize) -> Option<&mut T> {
        self.slots[place].as_mut().map(|(_, entry)| entry)
    }

    /// The entries at `place` and after it.
    pub(super) fn from(&self, place: usize) -> impl Iterator<Item = &T> {
        let slots = self.slots.get(place.max(self.lowest)..).unwrap_or_default();
        slots.iter().flatten().map(|(_, entry)| entry)
    }

    /// The entries whose home is `bucket`.
    pub(super) fn bucket(&self, bucket: usize) -> impl Iterator<Item = &T> {
        let run = self.slots.iter().skip(bucket).map_while(Option::as_ref);
        run.filter(move |(hash, _)| home(*hash, self.capacity) == bucket).map(|(_, entry)| entry)
    }

    /// Inserts at a place that [`Self::search`] has just given.
    pub(super) fn insert(&mut self, place: usize, hash: u64, entry: T) {
        let mut carried = Some((hash, entry));
        let mut end = place;
        while carried.is_some() {
            match self.slots.get_mut(end) {
                Some(slot) => std::mem::swap(slot, &mut carried),
                None => self.slots.push(carried.take()),
            }
            end += 1;
        }
        self.len += 1;
        self.lowest = self.lowest.min(place);
        if self.len > self.capacity / 4 * 3 {
            self.resize((self.capacity * 2).max(MIN_CAPACITY));
        } else if end - home(hash, self.capacity) > LONG_RUN && self.capacity < self.peak {
            self.resize(self.peak);
        }
    }

    pub(super) fn remove(&mut self, place: usize) -> Option<T> {
        let (_, removed) = self.slots[place].take()?;
        let mut gap = place;
        while let Some(Some((hash, _))) = self.slots.get(gap + 1)
            && home(*hash, self.capacity) <= gap
        {
            self.slots.swap(gap, gap + 1);
            gap += 1;
        }
        self.len -= 1;
        if self.len < self.shrink_at {
            self.try_to_shrink();
        }
        while self.len > 0 && self.slots[self.lowest].is_none() {
            self.lowest += 1;
        }
        Some(removed)
    }

    /// Takes every entry out.
    pub(super) fn take(&mut self) -> impl Iterator<Item = T> + use<T> {
        let empty = Self { peak: self.peak, ..Self::new() };
        std::mem::replace(self, empty).slots.into_iter().flatten().map(|(_, entry)| entry)
    }

    /// What a traversal leaves behind has neighbouring hashes, and would form one long run.
    #[cold]
    fn try_to_shrink(&mut self) {
        let capacity = (self.len * 4).next_power_of_two().max(MIN_CAPACITY);
        let mut next = 0;
        let spread = self.slots[self.lowest..].iter().flatten().all(|(hash, _)| {
            let home = home(*hash, capacity);
            next = next.max(home) + 1;
            next - home < LONG_RUN / 8
        });
        if spread {
            self.resize(capacity);
        } else {
            self.shrink_at /= 2;
        }
    }

    #[cold]
    fn resize(&mut self, capacity: usize) {
        let mut slots = Vec::with_capacity(capacity + capacity.min(LONG_RUN) / 4);
        for (hash, entry) in self.slots.drain(..).flatten() {
            slots.resize_with(home(hash, capacity).max(slots.len()), || None);
            slots.push(Some((hash, entry)));
        }
        slots.resize_with(capacity.max(slots.len()), || None);
        self.lowest = slots.iter().position(Option::is_some).unwrap_or(slots.len());
        self.slots = slots;
        self.capacity = capacity;
        self.peak = self.peak.max(capacity);
        self.shrink_at = if capacity > LONG_RUN { capacity / 16 } else { 0 };
    }
}

#[inline]
fn home(hash: u64, capacity: usize) -> usize {
    ((u128::from(hash) * capacity as u128) >> u64::BITS) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Neighbouring keys share a hash, so that ties are exercised too.
    fn hash(key: u64) -> u64 {
        (key / 2).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }

    fn search(index: &HashIndex<u64>, key: u64) -> Result<usize, usize> {
        index.search(hash(key), |entry| entry.cmp(&key))
    }

    #[test]
    fn the_order_survives_growing_draining_and_refilling() {
        let mut sorted: Vec<u64> = (0..5000).collect();
        sorted.sort_by_key(|key| (hash(*key), *key));
        let mut index = HashIndex::new();
        for keys in [(0..5000).collect(), sorted.iter().rev().copied().collect::<Vec<_>>()] {
            for key in keys {
                index.insert(search(&index, key).unwrap_err(), hash(key), key);
            }
            assert!(index.from(0).eq(&sorted));
            for (done, key) in sorted.iter().enumerate() {
                assert_eq!(index.remove(search(&index, *key).unwrap()), Some(*key));
                let next = index.from(search(&index, *key).unwrap_err()).next();
                assert_eq!(next, sorted.get(done + 1));
            }
            assert!(index.capacity() <= LONG_RUN);
        }
    }
}
