//! Checks maps against a model, and that their layout depends only on their keys.

use super::*;
use crate::scratch_heap;
use crate::testing::{colliding_key, triple_key as key};

#[test]
#[cfg(target_pointer_width = "64")]
fn the_keys_collide() {
    scratch_heap!(heap);
    let [first, second, third] = [3, 4, 5].map(|number| key(heap, number).hash_exact());
    assert!(first == second && second == third);
}

#[test]
#[cfg(target_pointer_width = "64")]
fn keys_that_all_collide_take_logarithmic_room_for_each_update() {
    const COUNT: usize = if cfg!(miri) { 40 } else { 10_000 };
    scratch_heap!(heap);
    let keys: Vec<_> = (0..COUNT as u64).map(|number| colliding_key(heap, number)).collect();
    assert!(keys.iter().all(|key| key.hash_exact() == keys[0].hash_exact()));
    let before = heap.raw().young_words();
    let map =
        keys.iter().fold(Map(from_pairs(heap, &[])), |map, key| Map(map.put(heap, *key, *key)));
    assert!(heap.raw().young_words() - before < 200 * COUNT);
    assert!(keys.iter().all(|key| map.get(*key) == Some(*key)));
    check_bulk_operations(heap, map, keys.iter().map(|key| (*key, *key)).collect());
}

#[test]
fn every_history_gives_the_same_map() {
    scratch_heap!(heap);
    const STEPS: u64 = if cfg!(miri) { 110 } else { 3000 };
    let mut seed = 1;
    for range in [20, 70, 1500] {
        let mut model = std::collections::BTreeMap::new();
        let mut map = Map(from_pairs(heap, &[]));
        for step in 0..STEPS as isize {
            seed = seed * 48271 % 2_147_483_647;
            let (number, value) = (seed % range, Term::small(step));
            assert_eq!(map.get(key(heap, number)), model.get(&number).copied());
            if (seed >> 12) % STEPS > step as u64 {
                map = Map(map.put(heap, key(heap, number), value));
                model.insert(number, value);
            } else {
                let taken = map.take(heap, key(heap, number));
                assert_eq!(taken.map(|(old, _)| old), model.remove(&number));
                map = taken.map_or(map, |(_, rest)| Map(rest));
            }
            if step % 50 == 0 {
                let pairs = model.iter().map(|(number, value)| (key(heap, *number), *value));
                check_bulk_operations(heap, map, pairs.collect());
            }
        }
    }
}

fn check_bulk_operations<'p>(heap: Heap<'p>, map: Map<'p>, pairs: Vec<Pair<'p>>) {
    let stale: Vec<_> = pairs.iter().map(|(key, _)| (*key, Term::NIL)).collect();
    assert!(from_pairs(heap, &[&stale[..], &pairs].concat()).identical(map.0));

    let third = pairs.len() / 3;
    let left = [&pairs[..third], &stale[third..2 * third]].concat();
    let [left, right] = [left, pairs[third..].to_vec()].map(|pairs| Map(from_pairs(heap, &pairs)));
    let pace = Pace::new();
    assert!(without_yielding(&pace, bulk::merge(heap, &pace, left, right)).identical(map.0));

    assert_eq!(map.iter().count(), pairs.len());
    let (mut batched, mut position) = (Vec::new(), Some(0));
    while let Some(from) = position {
        let mut batch = PairBatch::new();
        position = map.batch(from, &mut batch);
        batched.extend(batch);
    }
    assert!(map.iter().eq(batched));
}

#[test]
fn large_keys_that_differ_only_far_from_their_roots_are_told_apart() {
    const COUNT: isize = if cfg!(miri) { 34 } else { 2000 };
    scratch_heap!(heap);
    let key = |number| heap.byte_list(&[7; 50], heap.list([Term::small(number)]));
    assert_eq!(key(1).hash_sample(), (key(2).hash_sample().0, false));
    let mut pairs: Vec<_> = (0..COUNT).map(|number| (key(number), Term::small(number))).collect();
    let put = |map, (key, value): &_| Map(Map::put(map, heap, *key, *value));
    let map = pairs.iter().fold(Map(from_pairs(heap, &[])), put);
    assert!((0..COUNT).all(|number| map.get(key(number)) == Some(Term::small(number))));
    assert_eq!(map.get(key(COUNT)), None);
    let mut batch = PairBatch::new();
    assert!(map.batch(1, &mut batch).is_none() && batch.is_empty());
    map.batch(0, &mut batch);
    assert!(!batch.is_empty() && !batch.spilled());
    check_bulk_operations(heap, map, pairs.clone());
    pairs.pop();
    check_bulk_operations(heap, Map(map.take(heap, key(COUNT - 1)).unwrap().1), pairs);
}
