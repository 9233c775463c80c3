//! The process dictionary: a dense list of entries, chained by hash once it is long.

use crate::prelude::*;

const MOST_WITHOUT_CHAINS: usize = 8;
/// A longer chain does not come about by chance.
const LONGEST_CHAIN: usize = 32;
const END: u32 = u32::MAX;
/// Integers that differ only in this many low bits get neighbouring chains.
const NEIGHBOUR_BITS: u32 = 8;

struct Entry {
    key: Root,
    value: Root,
    hash: u32,
    /// The position of the next entry in this one's chain.
    next: u32,
}

#[derive(Default)]
pub struct Dictionary {
    entries: Vec<Entry>,
    /// Where each chain starts. There are none, or else a power of two and twice the entries.
    chains: Vec<u32>,
    /// Keys have collided, so the secret hash is used.
    is_flooded: bool,
}

impl Dictionary {
    /// Programs use a dictionary as an array, and then walking it should walk memory in order.
    #[inline]
    fn hash_of(&self, key: Term<'_>) -> u32 {
        match key.as_small() {
            _ if self.is_flooded => key.hash_secret(0) as u32,
            Some(index) => (Term::small(index >> NEIGHBOUR_BITS).hash_exact() as u32)
                .wrapping_add(index as u32),
            None => key.hash_exact() as u32,
        }
    }

    fn chain(&self, hash: u32) -> impl Iterator<Item = &Entry> {
        let first = self.entries.get(self.chains[self.chain_of(hash)] as usize);
        std::iter::successors(first, |entry| self.entries.get(entry.next as usize))
    }

    pub fn visit_roots(&mut self, visit: &mut impl FnMut(&Root)) {
        for entry in &self.entries {
            visit(&entry.key);
            visit(&entry.value);
        }
    }

    #[inline]
    fn chain_of(&self, hash: u32) -> usize {
        hash as usize & (self.chains.len() - 1)
    }

    #[inline]
    fn position(&self, heap: &Heap, key: Term<'_>) -> Option<usize> {
        if self.chains.is_empty() && key.is_immediate() {
            return self.entries.iter().position(|entry| entry.key.get(heap) == key);
        }
        let hash = self.hash_of(key);
        let matches = |entry: &Entry| entry.hash == hash && entry.key.get(heap).identical(key);
        if self.chains.is_empty() {
            return self.entries.iter().position(matches);
        }
        let mut position = self.chains[self.chain_of(hash)] as usize;
        loop {
            let entry = self.entries.get(position)?;
            if matches(entry) {
                return Some(position);
            }
            position = entry.next as usize;
        }
    }

    #[inline]
    fn put<'p>(&mut self, heap: &'p Heap, key: Term<'p>, value: Term<'p>) -> Option<Term<'p>> {
        let Some(position) = self.position(heap, key) else {
            self.add(heap, key, value);
            return None;
        };
        let old = self.entries[position].value.get(heap);
        self.entries[position].value.set(value);
        Some(old)
    }

    fn add(&mut self, heap: &Heap, key: Term<'_>, value: Term<'_>) {
        let (hash, next) = (self.hash_of(key), END);
        self.entries.push(Entry { key: Root::new(key), value: Root::new(value), hash, next });
        let length = self.entries.len();
        let mut unchained = length - 1..length;
        if length > LONGEST_CHAIN
            && !self.is_flooded
            && self.chain(hash).nth(LONGEST_CHAIN).is_some()
        {
            self.is_flooded = true;
            self.chains.clear();
            for position in 0..length {
                self.entries[position].hash = self.hash_of(self.entries[position].key.get(heap));
            }
        }
        if 2 * length > self.chains.len() {
            if length <= MOST_WITHOUT_CHAINS {
                return;
            }
            self.chains = vec![END; (2 * length).next_power_of_two()];
            unchained = 0..length;
        }
        for position in unchained {
            let chain = self.chain_of(self.entries[position].hash);
            self.entries[position].next =
                std::mem::replace(&mut self.chains[chain], position as u32);
        }
    }

    fn erase<'p>(&mut self, heap: &'p Heap, key: Term<'_>) -> Option<Term<'p>> {
        let (position, last) = (self.position(heap, key)?, self.entries.len() - 1);
        if !self.chains.is_empty() {
            *self.link_to(position) = self.entries[position].next;
            if position != last {
                *self.link_to(last) = position as u32;
            }
        }
        Some(self.entries.swap_remove(position).value.get(heap))
    }

    /// The place in its chain that leads to an entry.
    fn link_to(&mut self, position: usize) -> &mut u32 {
        let chain = self.chain_of(self.entries[position].hash);
        let (mut before, mut at) = (None, self.chains[chain] as usize);
        while at != position {
            (before, at) = (Some(at), self.entries[at].next as usize);
        }
        before.map_or(&mut self.chains[chain], |before| &mut self.entries[before].next)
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

    #[test]
    fn keys_that_collide_do_not_share_a_chain() {
        let (heap, mut dictionary) = (&Heap::new(), Dictionary::default());
        let keys: Vec<_> = (0..2000).map(|it| crate::map::tests::colliding_key(heap, it)).collect();
        keys.iter().for_each(|key| assert_eq!(dictionary.put(heap, *key, *key), None));
        assert!(
            dictionary.entries.iter().all(|it| dictionary.chain(it.hash).count() <= LONGEST_CHAIN)
        );
        keys.iter().for_each(|key| assert_eq!(dictionary.erase(heap, *key), Some(*key)));
    }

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
