//! The process dictionary: a dense list of entries, chained by hash once it is long.

use crate::prelude::*;

const MAX_WITHOUT_CHAINS: usize = 8;
/// A longer chain means deliberate collisions, and switches the dictionary to the secret hash.
const LONGEST_CHAIN: usize = 32;
const END: u32 = u32::MAX;
/// Integers that differ only in this many low bits get neighbouring chains.
const NEIGHBOUR_BITS: u32 = 8;

struct Entry<'p> {
    key: Term<'p>,
    value: Term<'p>,
    hash: u32,
    /// The position of the next entry in this one's chain.
    next: u32,
}

#[derive(Default)]
pub(crate) struct Dictionary<'p> {
    entries: Vec<Entry<'p>>,
    /// The first entry of each chain. Empty, or a power of two long and at least twice the entries.
    chains: Vec<u32>,
    /// Keys have collided, so the secret hash is used.
    uses_secret_hash: bool,
}

impl<'p> Dictionary<'p> {
    /// Consecutive integers get consecutive hashes, for locality when the dictionary is an array.
    /// An atom's word is a hash already.
    #[inline(always)]
    fn hash_of(&self, key: Term<'_>) -> u32 {
        match key.as_small() {
            _ if self.uses_secret_hash => key.hash_secret(0) as u32,
            Some(index) => (Term::small(index >> NEIGHBOUR_BITS).hash_exact() as u32)
                .wrapping_add(index as u32),
            None if key.is_atom() => (key.word() >> joist_abi::term::ATOM_TAG_BITS) as u32,
            None => key.hash_exact() as u32,
        }
    }

    fn chain(&self, hash: u32) -> impl Iterator<Item = &Entry<'p>> {
        let first = self.entries.get(self.chains[self.chain_of(hash)] as usize);
        std::iter::successors(first, |entry| self.entries.get(entry.next as usize))
    }

    pub fn visit_roots(&mut self, visit: &mut impl FnMut(&mut Term<'p>)) {
        for entry in &mut self.entries {
            visit(&mut entry.key);
            visit(&mut entry.value);
        }
    }

    #[inline]
    fn chain_of(&self, hash: u32) -> usize {
        hash as usize & (self.chains.len() - 1)
    }

    #[inline(always)]
    fn position(&self, key: Term<'_>) -> Option<usize> {
        if self.chains.is_empty() && key.is_immediate() {
            self.entries.iter().position(|entry| entry.key == key)
        } else if key.is_atom() && !self.uses_secret_hash {
            self.position_by_hash(self.hash_of(key), |entry| entry.key == key)
        } else {
            self.position_of_any(key)
        }
    }

    #[inline(never)]
    fn position_of_any(&self, key: Term<'_>) -> Option<usize> {
        let hash = self.hash_of(key);
        self.position_by_hash(hash, |entry| entry.hash == hash && entry.key.identical(key))
    }

    #[inline(always)]
    fn position_by_hash(&self, hash: u32, matches: impl Fn(&Entry<'p>) -> bool) -> Option<usize> {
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
    fn put(&mut self, key: Term<'p>, value: Term<'p>) -> Option<Term<'p>> {
        let Some(position) = self.position(key) else {
            self.add(key, value);
            return None;
        };
        Some(std::mem::replace(&mut self.entries[position].value, value))
    }

    #[inline(never)]
    fn add(&mut self, key: Term<'p>, value: Term<'p>) {
        let (hash, next) = (self.hash_of(key), END);
        self.entries.push(Entry { key, value, hash, next });
        let length = self.entries.len();
        let mut unchained = length - 1..length;
        if length > LONGEST_CHAIN
            && !self.uses_secret_hash
            && self.chain(hash).nth(LONGEST_CHAIN).is_some()
        {
            self.uses_secret_hash = true;
            self.chains.clear();
            for position in 0..length {
                self.entries[position].hash = self.hash_of(self.entries[position].key);
            }
        }
        if 2 * length > self.chains.len() {
            if length <= MAX_WITHOUT_CHAINS {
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

    fn erase(&mut self, key: Term<'_>) -> Option<Term<'p>> {
        let (position, last) = (self.position(key)?, self.entries.len() - 1);
        if !self.chains.is_empty() {
            *self.link_to(position) = self.entries[position].next;
            if position != last {
                *self.link_to(last) = position as u32;
            }
        }
        Some(self.entries.swap_remove(position).value)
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

#[inline]
pub fn get<'p>(env: Env<'p>, key: Term<'_>) -> Option<Term<'p>> {
    let dictionary = env.roots().dictionary.get()?.borrow();
    Some(dictionary.entries[dictionary.position(key)?].value)
}

/// Gives the old value.
#[inline]
pub fn put<'p>(env: Env<'p>, key: Term<'p>, value: Term<'p>) -> Option<Term<'p>> {
    env.roots().dictionary.get_or_init(Box::default).borrow_mut().put(key, value)
}

#[inline]
pub fn erase<'p>(env: Env<'p>, key: Term<'_>) -> Option<Term<'p>> {
    env.roots().dictionary.get()?.borrow_mut().erase(key)
}

pub fn clear(env: Env<'_>) {
    env.roots().dictionary.get().map(|dictionary| dictionary.take());
}

/// A list on `heap` of what `select` makes of each key and value.
pub fn list<'p: 'h, 'h>(
    env: Env<'p>,
    heap: Heap<'h>,
    select: impl Fn(Term<'h>, Term<'h>) -> Option<Term<'h>>,
) -> Term<'h> {
    env.roots().dictionary.get().map_or(Term::NIL, |dictionary| {
        let entries = &dictionary.borrow().entries;
        heap.charge(entries.len());
        heap.list(entries.iter().filter_map(|entry| select(entry.key, entry.value)))
    })
}

pub fn pairs<'p: 'h, 'h>(env: Env<'p>, heap: Heap<'h>) -> Term<'h> {
    list(env, heap, |key, value| Some(heap.tuple(&[key, value])))
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn keys_that_collide_do_not_share_a_chain() {
        scratch_heap!(heap);
        let mut dictionary = Dictionary::default();
        let keys: Vec<_> =
            (0..2000).map(|it| joist_term::testing::colliding_key(heap, it)).collect();
        keys.iter().for_each(|key| assert_eq!(dictionary.put(*key, *key), None));
        assert!(
            dictionary.entries.iter().all(|it| dictionary.chain(it.hash).count() <= LONGEST_CHAIN)
        );
        keys.iter().for_each(|key| assert_eq!(dictionary.erase(*key), Some(*key)));
    }

    proptest! {
        #[test]
        fn behaves_as_a_map(steps in prop::collection::vec((0..40isize, any::<bool>()), 0..300)) {
            scratch_heap!(heap);
            let mut model = HashMap::new();
            let mut dictionary = Dictionary::default();
            for (step, (number, puts)) in steps.into_iter().enumerate() {
                let key = Term::small(number);
                let key = if number % 2 == 0 { key } else { heap.tuple(&[key]) };
                let value = Term::count(step);
                if puts {
                    prop_assert_eq!(dictionary.put(key, value), model.insert(number, value));
                } else {
                    prop_assert_eq!(dictionary.erase(key), model.remove(&number));
                }
            }
        }
    }
}
