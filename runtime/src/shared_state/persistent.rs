//! `persistent_term`. Keys and values become literals, so that reading one copies nothing.
//!
//! A literal is never freed. Once a program has thrown many away, new values are kept as a table
//! keeps them and are copied by each read, until one is read so much that a literal pays.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::prelude::*;
use crate::striped::{STRIPES, StripedLock};
use crate::term::layout::WORD_BYTES;

/// How much may be lost in literals before values are kept so that they can be freed.
const MOST_LOST_BYTES: usize = 16 << 20;
/// What a lost literal counts for at least, since it may hold resources of unknown size.
const LEAST_LOSS_BYTES: usize = 16 << 10;
/// A value becomes a literal after reads have copied it this often, and this many words besides.
const COPIES_BEFORE_LITERAL: usize = 16;
const WORDS_BEFORE_LITERAL: usize = 1 << 20;
const WORDS_PER_REDUCTION: usize = 16;

static LOST_BYTES: AtomicUsize = AtomicUsize::new(0);
static TERMS: LazyLock<StripedLock<Terms>> =
    LazyLock::new(|| StripedLock::new(Terms::default(), STRIPES));

natives! {
    leaf "persistent_term" "get" 0 => |process| {
        Ok(TERMS.read(|terms| process.list(terms.all().map(|stored| stored.pair.copy_to(process)))))
    };
    leaf "persistent_term" "get" 1 => |process, key| get(process, key).or_badarg();
    leaf "persistent_term" "get" 2 => |process, key, default| {
        Ok(get(process, key).unwrap_or(default))
    };
    leaf "persistent_term" "put" 2 => |process, key, value| put(process, key, value, true);
    leaf "persistent_term" "put_new" 2 => |process, key, value| put(process, key, value, false);
    leaf "persistent_term" "erase" 1 => |_, key| {
        Ok(TERMS.write(|terms| terms.remove(key)).is_some().into())
    };
    leaf "persistent_term" "info" 0 => |process| {
        let (count, bytes) = TERMS.read(|terms| {
            (terms.all().count(), terms.all().map(|stored| stored.bytes).sum::<usize>())
        });
        let memory = process.integer(bytes);
        Ok(process.map_of(&[(atom!("count"), Term::count(count)), (atom!("memory"), memory)]))
    };
}

struct Stored {
    /// `{Key, Value}`.
    pair: OwnedTerm,
    /// The value, if the pair is a literal.
    literal: Option<Term<'static>>,
    /// For a literal, with the binaries that it holds.
    bytes: usize,
    copied_words: AtomicUsize,
}

impl Stored {
    fn literal(pair: Term<'_>) -> Self {
        let (pair, bytes) = pair.to_literal();
        let literal = pair.as_array().map(|[_, value]| value);
        Self { pair: pair.into(), literal, bytes, copied_words: 0.into() }
    }

    fn freeable(pair: Term<'_>) -> Self {
        let pair = OwnedTerm::new(pair);
        Self { bytes: pair.words() * WORD_BYTES, pair, literal: None, copied_words: 0.into() }
    }

    #[inline]
    fn key_and_value(&self) -> [Term<'_>; 2] {
        self.pair.term().as_array().expect("it was made as a pair")
    }

    #[inline]
    fn has_key(&self, key: Term<'_>) -> bool {
        self.key_and_value()[0].identical(key)
    }

    /// A copy of the value, and whether it should now become a literal.
    #[cold]
    fn copy_value<'p>(&self, heap: &'p Heap) -> (Term<'p>, bool) {
        let words = self.pair.words();
        heap.charge(words / WORDS_PER_REDUCTION);
        let earlier = self.copied_words.fetch_add(words, Relaxed);
        let copies = earlier.saturating_sub(WORDS_BEFORE_LITERAL) / words;
        (heap.copy(self.key_and_value()[1]), copies >= COPIES_BEFORE_LITERAL)
    }
}

impl Drop for Stored {
    fn drop(&mut self) {
        if self.literal.is_some() && LOST_BYTES.load(Relaxed) < MOST_LOST_BYTES {
            LOST_BYTES.fetch_add(self.bytes.max(LEAST_LOSS_BYTES), Relaxed);
        }
    }
}

/// By the hashes of their keys.
#[derive(Default)]
struct Terms(FxHashMap<u64, SmallVec<[Stored; 1]>>);

impl Terms {
    fn all(&self) -> impl Iterator<Item = &Stored> {
        self.0.values().flatten()
    }

    #[inline]
    fn find(&self, key: Term<'_>) -> Option<&Stored> {
        self.0.get(&key.hash_exact())?.iter().find(|stored| stored.has_key(key))
    }

    fn insert(&mut self, key: Term<'_>, new: Stored) {
        self.remove(key);
        self.0.entry(key.hash_exact()).or_default().push(new);
    }

    fn remove(&mut self, key: Term<'_>) -> Option<Stored> {
        let hash = key.hash_exact();
        let alike = self.0.get_mut(&hash)?;
        let removed = alike.swap_remove(alike.iter().position(|stored| stored.has_key(key))?);
        if alike.is_empty() {
            self.0.remove(&hash);
        }
        Some(removed)
    }

    /// Whether a `put` has anything to do.
    fn would_change(
        &self,
        [key, value]: [Term<'_>; 2],
        may_replace: bool,
    ) -> Result<bool, Failure<'static>> {
        match self.find(key) {
            Some(old) if old.key_and_value()[1].identical(value) => Ok(false),
            Some(_) if !may_replace => Err(Failure::Badarg),
            _ => Ok(true),
        }
    }
}

#[inline]
fn get<'p>(heap: &'p Heap, key: Term<'_>) -> Option<Term<'p>> {
    let (value, is_much_read) = TERMS.read(|terms| {
        let stored = terms.find(key)?;
        Some(stored.literal.map_or_else(|| stored.copy_value(heap), |value| (value, false)))
    })?;
    if is_much_read {
        make_literal(key);
    }
    Some(value)
}

#[cold]
fn make_literal(key: Term<'_>) {
    TERMS.write(|terms| {
        if let Some(stored) = terms.find(key).filter(|stored| stored.literal.is_none()) {
            terms.insert(key, Stored::literal(stored.pair.term()));
        }
    });
}

fn put<'p>(heap: &'p Heap, key: Term<'p>, value: Term<'p>, may_replace: bool) -> NativeResult<'p> {
    if !TERMS.read(|terms| terms.would_change([key, value], may_replace))? {
        return Ok(atom!("ok"));
    }
    // The copy is made outside the lock, so that readers do not wait for it.
    let pair = heap.tuple(&[key, value]);
    let has_lost_much = LOST_BYTES.load(Relaxed) >= MOST_LOST_BYTES;
    let new = if has_lost_much { Stored::freeable(pair) } else { Stored::literal(pair) };
    heap.charge(new.bytes / WORD_BYTES / WORDS_PER_REDUCTION);
    TERMS.write(|terms| {
        if may_replace || terms.would_change([key, value], false)? {
            terms.insert(key, new);
        }
        Ok(atom!("ok"))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::term::Reference;

    #[test]
    fn replaced_values_are_freed_and_a_much_read_one_is_shared() {
        let (key, resource) = (atom!("ok"), Arc::new(()));
        let most_lost = MOST_LOST_BYTES / LEAST_LOSS_BYTES;
        for _ in 0..3 * most_lost {
            let heap = &Heap::new();
            let value = heap.resource(Reference::next_id(), resource.clone());
            put(heap, key, value, true).unwrap();
            assert!(get(heap, key).unwrap().identical(value));
        }
        assert!(Arc::strong_count(&resource) <= most_lost + 3);

        let heap = &Heap::new();
        let value = heap.tuple(&vec![Term::NIL; WORDS_BEFORE_LITERAL]);
        put(heap, key, value, true).unwrap();
        let is_shared = || get(&Heap::new(), key).unwrap().copy_words() == 0;
        assert_eq!((0..100).position(|_| is_shared()), Some(COPIES_BEFORE_LITERAL + 2));
        assert!(get(heap, key).unwrap().identical(value));
    }
}
