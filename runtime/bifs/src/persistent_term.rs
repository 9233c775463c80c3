//! The natives of `persistent_term`. Values are stored as literals, so that reading or sending one
//! copies nothing.

use std::sync::LazyLock;

use joist_term::WORD_BYTES;
use joist_vm::actor::literal_cache;
use joist_vm::actor::literal_collector::CollectedLiteral;
use joist_vm::striped::{STRIPES, StripedLock};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::prelude::*;

static TERMS: LazyLock<StripedLock<Terms>> =
    LazyLock::new(|| StripedLock::new(Terms::default(), STRIPES));

natives! {
    leaf "persistent_term" "get" 0 => |env| {
        let pair = |it: &Entry| {
            env.tuple(&[it.key.copy_to(env.heap()), it.value.share_with(env.heap())])
        };
        Ok(TERMS.read(|terms| env.list(terms.all().map(pair).inspect(|_| env.charge(1)))))
    };
    leaf "persistent_term" "get" 1 => |env, key| get(env, key).or_badarg();
    leaf "persistent_term" "get" 2 => |env, key, default| {
        Ok(get(env, key).unwrap_or(default))
    };
    leaf "persistent_term" "put" 2 => |_, key, value| put(key, value, true);
    leaf "persistent_term" "put_new" 2 => |_, key, value| put(key, value, false);
    leaf "persistent_term" "erase" 1 => |_, key| {
        Ok(TERMS.write(|terms| terms.remove(key)).is_some().into())
    };
    leaf "persistent_term" "info" 0 => |env| {
        let (count, bytes): (usize, usize) =
            TERMS.read(|terms| (terms.all().count(), terms.all().map(Entry::bytes).sum()));
        let memory = env.integer(bytes);
        env.charge(count);
        Ok(env.map_of(&[(atom!("count"), Term::count(count)), (atom!("memory"), memory)]))
    };
}

struct Entry {
    key: OwnedTerm,
    value: CollectedLiteral,
}

impl Entry {
    #[inline]
    fn has_key(&self, key: Term<'_>) -> bool {
        self.key.term().identical(key)
    }

    /// A key counts in full even if it is a literal of the code, which the backends keep differently.
    fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.key.term().inspect(|key| key.flat_words()) * WORD_BYTES
            + self.value.bytes()
    }
}

/// All persistent terms, in buckets by the hash of the key.
#[derive(Default)]
struct Terms(FxHashMap<u64, SmallVec<[Entry; 1]>>);

impl Terms {
    fn all(&self) -> impl Iterator<Item = &Entry> {
        self.0.values().flatten()
    }

    #[inline]
    fn find(&self, key: Term<'_>) -> Option<&Entry> {
        self.0.get(&key.hash_exact())?.iter().find(|stored| stored.has_key(key))
    }

    /// Returns the entry that it replaces.
    fn insert(&mut self, new: Entry) -> Option<Entry> {
        let old = new.key.term().inspect(|key| self.remove(key));
        self.0.entry(new.key.term().hash_exact()).or_default().push(new);
        old
    }

    fn remove(&mut self, key: Term<'_>) -> Option<Entry> {
        let hash = key.hash_exact();
        let bucket = self.0.get_mut(&hash)?;
        let removed = bucket.swap_remove(bucket.iter().position(|stored| stored.has_key(key))?);
        // The value is dropped after the lock is released, which would let readers disagree.
        literal_cache::clear();
        if bucket.is_empty() {
            self.0.remove(&hash);
        }
        Some(removed)
    }

    /// Whether a `put` would change the stored value.
    fn would_change(
        &self,
        [key, value]: [Term<'_>; 2],
        may_replace: bool,
    ) -> Result<bool, Failure<'static>> {
        match self.find(key) {
            Some(old) if old.value.term().identical(value) => Ok(false),
            Some(_) if !may_replace => Err(Failure::Badarg),
            _ => Ok(true),
        }
    }
}

#[inline(always)]
fn get<'p>(env: Env<'p>, key: Term<'_>) -> Option<Term<'p>> {
    literal_cache::get(env, key).or_else(|| look_up(env, key))
}

#[inline(never)]
fn look_up<'p>(env: Env<'p>, key: Term<'_>) -> Option<Term<'p>> {
    TERMS.read(|terms| {
        let value = &terms.find(key)?.value;
        literal_cache::note(key, value);
        Some(value.share_with(env.heap()))
    })
}

fn put<'p>(key: Term<'p>, value: Term<'p>, may_replace: bool) -> NativeResult<'p> {
    if !TERMS.read(|terms| terms.would_change([key, value], may_replace))? {
        return Ok(atom!("ok"));
    }
    // The copy is made, and the old value dropped, outside the lock, so that readers do not wait.
    let new = Entry { key: key.into(), value: CollectedLiteral::new(value) };
    let old = TERMS.write(|terms| {
        let stores = may_replace || terms.would_change([key, value], false)?;
        Ok(if stores { terms.insert(new) } else { None })
    });
    old.map(|_| atom!("ok"))
}
