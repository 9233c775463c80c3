//! Holds a hashed index to short probes and few moves, whichever keys come and go.

use std::collections::BTreeSet;

use super::*;

const COUNT: u64 = 40_000;

fn spread_evenly(key: u64) -> u64 {
    Term::count(key as usize).hash_exact()
}

struct Watched {
    index: Index,
    hash: fn(u64) -> u64,
    model: BTreeSet<(u64, u64)>,
    changes: usize,
    /// The entries that have been moved between a hash table and a tree.
    moved: usize,
}

impl Watched {
    fn new(hash: fn(u64) -> u64) -> Self {
        Self { index: Index::new(false, 0), hash, model: BTreeSet::new(), changes: 0, moved: 0 }
    }

    fn is_hashed(&self) -> bool {
        matches!(self.index.keys, Keys::Hashed(_))
    }

    /// Adds the key, or removes it if it is there.
    fn toggle(&mut self, key: u64) {
        let (was_hashed, sort_key) = (self.is_hashed(), (self.hash)(key));
        let entry = self.index.entry(Probe { key: Term::count(key as usize), sort_key });
        if self.model.insert((sort_key, key)) {
            scratch_heap!(heap);
            entry.push(heap.tuple(&[Term::count(key as usize)]).into());
        } else {
            assert!(self.model.remove(&(sort_key, key)) && entry.remove(|_| true) == 1);
        }
        self.changes += 1;
        self.moved += if self.is_hashed() == was_hashed { 0 } else { self.model.len() };
        assert!(self.moved <= 20 * self.changes);
        if self.changes.is_multiple_of(2000) {
            if let Keys::Hashed(hashed) = &self.index.keys {
                assert!(hashed.longest_probe() <= 256);
            }
            assert!(self.model.iter().map(|it| it.1).eq(self.keys(usize::MAX)));
        }
    }

    fn keys(&self, most: usize) -> Vec<u64> {
        let mut keys = Vec::new();
        let _ = self.index.scan(Start::Edge, false, &mut |key, _| {
            keys.extend(key.as_integer::<u64>());
            if keys.len() < most { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        keys
    }

    fn filled(hash: fn(u64) -> u64) -> Self {
        let mut this = Self::new(hash);
        (0..COUNT).for_each(|key| this.toggle(key));
        this
    }
}

#[test]
fn ordinary_keys_stay_in_the_hash_table() {
    let mut watched = Watched::filled(spread_evenly);
    (0..COUNT).for_each(|key| watched.toggle(key));
    assert_eq!(watched.moved, 0);
}

#[test]
fn a_table_that_is_loaded_in_its_own_order_ends_as_a_hash_table() {
    let keys = Watched::filled(spread_evenly).keys(usize::MAX);
    for keys in [keys.iter().rev().copied().collect(), keys] {
        let mut loaded = Watched::new(spread_evenly);
        keys.into_iter().for_each(|key| loaded.toggle(key));
        assert!(loaded.is_hashed());
    }
}

#[test]
fn evicting_the_first_or_the_second_key_leaves_no_long_probe() {
    for kept in [0, 1] {
        let mut watched = Watched::filled(spread_evenly);
        for key in COUNT..3 * COUNT {
            watched.toggle(watched.keys(2)[kept]);
            watched.toggle(key);
        }
    }
}

#[test]
fn a_key_that_comes_and_goes_beside_a_gap_does_not_move_the_rest_each_time() {
    let mut watched = Watched::filled(spread_evenly);
    for key in watched.keys(400) {
        (0..41).for_each(|_| watched.toggle(key));
    }
}

#[test]
fn chosen_hashes_leave_no_long_probe() {
    let hashes: [fn(u64) -> u64; 4] =
        [|_| 7, |key| key, |key| !(key << 44), |key| spread_evenly(key / 500)];
    for hash in hashes {
        let mut watched = Watched::filled(hash);
        (0..COUNT).for_each(|key| watched.toggle(key));
    }
}
