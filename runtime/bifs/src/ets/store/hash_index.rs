//! A hash table that keeps its entries in hash order (ordered linear probing).
//!
//! The top bits of a hash choose the *home* slot. An entry is at its home or after it, with no gap
//! in between. The order is therefore the same at every capacity, and a traversal can continue from
//! any key, present or not, whatever has changed in the meantime.
//!
//! That is fast only while the hashes are spread evenly. They are not after entries are added or
//! removed in hash order, or if an attacker chooses the keys. So each change reports whether it met
//! a long run or a long gap, and the caller then moves the entries to a tree.

use std::cmp::Ordering;

const MIN_CAPACITY: usize = 8;
/// With random hashes, fewer than one change in 10^14 reaches any of these limits.
const LONG_DISPLACEMENT: usize = 64;
const LONG_RUN: usize = 1024;
const LONG_GAP: usize = 256;

pub(super) struct HashIndex<T> {
    /// A run that passes the last home makes this longer than the capacity.
    slots: Vec<Option<(u64, T)>>,
    /// The number of homes: zero or a power of two.
    capacity: usize,
    len: usize,
}

#[must_use]
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Spread {
    Even,
    Uneven,
}

impl Spread {
    #[inline]
    fn even_if(is_even: bool) -> Self {
        if is_even { Self::Even } else { Self::Uneven }
    }

    /// The spread that these sorted hashes would have in a new index.
    pub(super) fn of(hashes: impl Iterator<Item = u64>, count: usize) -> Self {
        Self::at_capacity(hashes, capacity_for(count))
    }

    fn at_capacity(mut hashes: impl Iterator<Item = u64>, capacity: usize) -> Self {
        let mut next = 0;
        let fits = |hash| {
            let (home, free) = (home(hash, capacity), next);
            next = next.max(home) + 1;
            free < home + LONG_DISPLACEMENT && home < free + LONG_GAP
        };
        Self::even_if(hashes.all(fits) && capacity < next + LONG_GAP)
    }
}

/// It leaves the index between a quarter and half full.
fn capacity_for(count: usize) -> usize {
    (2 * count).next_power_of_two().max(MIN_CAPACITY)
}

impl<T> HashIndex<T> {
    pub(super) fn new() -> Self {
        Self { slots: Vec::new(), capacity: 0, len: 0 }
    }

    /// From `count` entries in order.
    pub(super) fn build(entries: impl Iterator<Item = (u64, T)>, count: usize) -> Self {
        Self::with_capacity(entries, capacity_for(count))
    }

    fn with_capacity(entries: impl Iterator<Item = (u64, T)>, capacity: usize) -> Self {
        let mut slots = Vec::with_capacity(capacity + capacity.min(LONG_DISPLACEMENT));
        let mut len = 0;
        entries.for_each(|(hash, entry)| {
            slots.resize_with(home(hash, capacity).max(slots.len()), || None);
            slots.push(Some((hash, entry)));
            len += 1;
        });
        slots.resize_with(capacity.max(slots.len()), || None);
        Self { slots, capacity, len }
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
        let slots = self.slots.get(place..).unwrap_or_default();
        slots.iter().flatten().map(|(_, entry)| entry)
    }

    /// The entries whose home is `bucket`.
    pub(super) fn bucket(&self, bucket: usize) -> impl Iterator<Item = &T> {
        let run = self.slots.iter().skip(bucket).map_while(Option::as_ref);
        run.filter(move |(hash, _)| home(*hash, self.capacity) == bucket).map(|(_, entry)| entry)
    }

    /// Inserts at a place that [`Self::search`] has just given.
    pub(super) fn insert(&mut self, place: usize, hash: u64, entry: T) -> Spread {
        let mut carried = Some((hash, entry));
        let (mut end, mut displacement) = (place, 0);
        while let Some((hash, _)) = carried {
            displacement = displacement.max(end - home(hash, self.capacity));
            match self.slots.get_mut(end) {
                Some(slot) => std::mem::swap(slot, &mut carried),
                None => self.slots.push(carried.take()),
            }
            end += 1;
        }
        self.len += 1;
        if self.len > self.capacity / 4 * 3 {
            return self.resize((self.capacity * 2).max(MIN_CAPACITY));
        }
        Spread::even_if(displacement < LONG_DISPLACEMENT && end - place < LONG_RUN)
    }

    /// Drops the entry at a place that [`Self::search`] has just found.
    pub(super) fn remove(&mut self, place: usize) -> Spread {
        self.slots[place] = None;
        let mut gap = place;
        while let Some(Some((hash, _))) = self.slots.get(gap + 1)
            && home(*hash, self.capacity) <= gap
        {
            self.slots.swap(gap, gap + 1);
            gap += 1;
        }
        self.len -= 1;
        if self.capacity <= LONG_GAP {
            return Spread::Even;
        } else if self.len < self.capacity / 8 {
            return self.resize(capacity_for(self.len));
        }
        let (before, after) = self.slots.split_at(gap);
        let is_free = |slot: &&Option<_>| slot.is_none();
        let free = before.iter().rev().take_while(is_free).count()
            + after.iter().take_while(is_free).count();
        Spread::even_if(free < LONG_GAP)
    }

    /// Takes every entry out, in order and with its hash.
    pub(super) fn take(&mut self) -> impl Iterator<Item = (u64, T)> + use<T> {
        std::mem::replace(self, Self::new()).slots.into_iter().flatten()
    }

    #[cold]
    fn resize(&mut self, capacity: usize) -> Spread {
        let spread = Spread::at_capacity(self.slots.iter().flatten().map(|it| it.0), capacity);
        if spread == Spread::Even {
            *self = Self::with_capacity(self.take(), capacity);
        }
        spread
    }

    /// The most places that one search, or one step of a traversal, passes.
    #[cfg(test)]
    pub(super) fn longest_probe(&self) -> usize {
        let distance = |(place, slot): (usize, &Option<(u64, T)>)| {
            Some(place - home(slot.as_ref()?.0, self.capacity))
        };
        let gaps = self.slots.split(Option::is_some).map(<[_]>::len);
        self.slots.iter().enumerate().filter_map(distance).chain(gaps).max().unwrap_or(0)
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
                let _ = index.insert(search(&index, key).unwrap_err(), hash(key), key);
            }
            assert!(index.from(0).eq(&sorted));
            for (done, key) in sorted.iter().enumerate() {
                let _ = index.remove(search(&index, *key).unwrap());
                let next = index.from(search(&index, *key).unwrap_err()).next();
                assert_eq!(next, sorted.get(done + 1));
            }
            assert!(index.capacity() <= LONG_GAP);
        }
    }
}
