//! The process dictionary: a dense list of entries, with an open-addressed index once it is long.

use crate::prelude::*;

const MOST_WITHOUT_INDEX: usize = 8;
const VACANT: u32 = u32::MAX;

struct Entry {
    key: Root,
    value: Root,
    hash: u32,
}

#[derive(Default)]
pub struct Dictionary {
    entries: Vec<Entry>,
    /// Positions in `entries`. Empty, or else a power of two long and at most half full.
    index: Vec<u32>,
}

impl Dictionary {
    pub fn visit_roots(&mut self, visit: &mut impl FnMut(&Root)) {
        for entry in &self.entries {
            visit(&entry.key);
            visit(&entry.value);
        }
    }

    #[inline]
    fn position(&self, heap: &Heap, key: Term<'_>) -> Option<usize> {
        if self.index.is_empty() && key.is_immediate() {
            return self.entries.iter().position(|entry| entry.key.get(heap) == key);
        }
        self.search(heap, key, key.hash_exact() as u32)
    }

    #[inline]
    fn search(&self, heap: &Heap, key: Term<'_>, hash: u32) -> Option<usize> {
        let matches = |entry: &Entry| entry.hash == hash && entry.key.get(heap).identical(key);
        if self.index.is_empty() {
            return self.entries.iter().position(matches);
        }
        let place = self.probe(hash, |position| matches(&self.entries[position as usize]));
        Some(self.index[place]).filter(|position| *position != VACANT).map(|it| it as usize)
    }

    /// The first place for this hash that is vacant or holds a position that `wanted` accepts.
    #[inline]
    fn probe(&self, hash: u32, wanted: impl Fn(u32) -> bool) -> usize {
        let mask = self.index.len() - 1;
        let mut place = hash as usize & mask;
        while self.index[place] != VACANT && !wanted(self.index[place]) {
            place = (place + 1) & mask;
        }
        place
    }

    fn place_of(&self, position: usize) -> usize {
        self.probe(self.entries[position].hash, |found| found as usize == position)
    }

    #[inline]
    fn put<'p>(&mut self, heap: &'p Heap, key: Term<'p>, value: Term<'p>) -> Option<Term<'p>> {
        let Some(position) = self.position(heap, key) else {
            self.add(key, value);
            return None;
        };
        let old = self.entries[position].value.get(heap);
        self.entries[position].value.set(value);
        Some(old)
    }

    fn add(&mut self, key: Term<'_>, value: Term<'_>) {
        let hash = key.hash_exact() as u32;
        self.entries.push(Entry { key: Root::new(key), value: Root::new(value), hash });
        let length = self.entries.len();
        let mut unindexed = length - 1..length;
        if 2 * length > self.index.len() {
            if length <= MOST_WITHOUT_INDEX {
                return;
            }
            self.index = vec![VACANT; (2 * length).next_power_of_two()];
            unindexed = 0..length;
        }
        for position in unindexed {
            let place = self.place_of(position);
            self.index[place] = position as u32;
        }
    }

    fn erase<'p>(&mut self, heap: &'p Heap, key: Term<'_>) -> Option<Term<'p>> {
        let position = self.position(heap, key)?;
        if !self.index.is_empty() {
            self.vacate(self.place_of(position));
            let last = self.entries.len() - 1;
            if position != last {
                let place = self.place_of(last);
                self.index[place] = position as u32;
            }
        }
        Some(self.entries.swap_remove(position).value.get(heap))
    }

    /// Empties a place, and moves up the later ones that a search would no longer reach.
    fn vacate(&mut self, mut hole: usize) {
        let mask = self.index.len() - 1;
        let mut place = (hole + 1) & mask;
        while self.index[place] != VACANT {
            let home = self.entries[self.index[place] as usize].hash as usize;
            if place.wrapping_sub(home) & mask >= place.wrapping_sub(hole) & mask {
                self.index[hole] = self.index[place];
                hole = place;
            }
            place = (place + 1) & mask;
        }
        self.index[hole] = VACANT;
    }
}

impl Process {
    /// The value of a key in the dictionary, or `undefined`.
    #[inline]
    pub fn dictionary_value(&self, key: Term<'_>) -> Term<'_> {
        let value = self.actor.dictionary.get().and_then(|dictionary| {
            let dictionary = dictionary.borrow();
            Some(dictionary.entries[dictionary.position(self, key)?].value.get(self))
        });
        value.unwrap_or(atom!("undefined"))
    }

    /// A list on `heap` of what `select` makes of each key and value.
    pub(super) fn dictionary_list<'p>(
        &'p self,
        heap: &'p Heap,
        select: impl Fn(Term<'p>, Term<'p>) -> Option<Term<'p>>,
    ) -> Term<'p> {
        self.actor.dictionary.get().map_or(Term::NIL, |dictionary| {
            let entries = &dictionary.borrow().entries;
            heap.charge(entries.len());
            heap.list(entries.iter().filter_map(|it| select(it.key.get(self), it.value.get(self))))
        })
    }

    pub(super) fn dictionary_pairs<'p>(&'p self, heap: &'p Heap) -> Term<'p> {
        self.dictionary_list(heap, |key, value| Some(heap.tuple(&[key, value])))
    }
}

natives! {
    leaf "erlang" "get" 1 => |process, key| Ok(process.dictionary_value(key));
    leaf "erlang" "get" 0 => |process| Ok(process.dictionary_pairs(process));
    leaf "erlang" "put" 2 => |process, key, value| {
        let mut dictionary = process.actor.dictionary.get_or_init(Box::default).borrow_mut();
        Ok(dictionary.put(process, key, value).unwrap_or(atom!("undefined")))
    };
    leaf "erlang" "erase" 1 => |process, key| {
        let dictionary = process.actor.dictionary.get();
        let old = dictionary.and_then(|dictionary| dictionary.borrow_mut().erase(process, key));
        Ok(old.unwrap_or(atom!("undefined")))
    };
    leaf "erlang" "erase" 0 => |process| {
        let pairs = process.dictionary_pairs(process);
        process.actor.dictionary.get().map(|dictionary| dictionary.take());
        Ok(pairs)
    };
    leaf "erlang" "get_keys" 0 => |process| {
        Ok(process.dictionary_list(process, |key, _| Some(key)))
    };
    leaf "erlang" "get_keys" 1 => |process, wanted| {
        Ok(process.dictionary_list(process, |key, value| value.identical(wanted).then_some(key)))
    };
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn behaves_as_a_map(steps in prop::collection::vec((0..40isize, any::<bool>()), 0..300)) {
            let (heap, mut model) = (Heap::new(), HashMap::new());
            let mut dictionary = Dictionary::default();
            for (step, (number, puts)) in steps.into_iter().enumerate() {
                let key = Term::small(number);
                let key = if number % 2 == 0 { key } else { heap.tuple(&[key]) };
                let value = Term::count(step);
                if puts {
                    prop_assert_eq!(dictionary.put(&heap, key, value), model.insert(number, value));
                } else {
                    prop_assert_eq!(dictionary.erase(&heap, key), model.remove(&number));
                }
            }
        }
    }
}
