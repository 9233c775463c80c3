//! `persistent_term`. Keys and values become literals, so that reading one copies nothing.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::collections::Exact;
use crate::prelude::*;
use crate::striped::{STRIPES, StripedLock};

type Terms<'p> = FxHashMap<Exact<'p>, Stored>;

#[derive(Clone, Copy)]
struct Stored {
    /// `{Key, Value}`.
    pair: Term<'static>,
    value: Term<'static>,
    words: usize,
}

static TERMS: LazyLock<StripedLock<Terms<'static>>> =
    LazyLock::new(|| StripedLock::new(Terms::default(), STRIPES));

natives! {
    leaf "persistent_term" "get" 0 => |process| {
        Ok(TERMS.read(|terms| process.list(terms.values().map(|stored| stored.pair))))
    };
    leaf "persistent_term" "get" 1 => |_, key| get(key).or_badarg();
    leaf "persistent_term" "get" 2 => |_, key, default| Ok(get(key).unwrap_or(default));
    leaf "persistent_term" "put" 2 => |process, key, value| put(process, key, value, true);
    leaf "persistent_term" "put_new" 2 => |process, key, value| put(process, key, value, false);
    leaf "persistent_term" "erase" 1 => |_, key| {
        let erase = |terms: &mut Terms<'static>| terms.remove(&Exact(stored_key(terms, key)?));
        Ok(TERMS.write(erase).is_some().into())
    };
    leaf "persistent_term" "info" 0 => |process| {
        let (count, words) = TERMS.read(|terms| {
            (terms.len(), terms.values().map(|stored| stored.words).sum::<usize>())
        });
        let memory = process.integer(words * size_of::<usize>());
        Ok(process.map_of(&[(atom!("count"), Term::count(count)), (atom!("memory"), memory)]))
    };
}

#[inline]
fn find<'p>(terms: &Terms<'p>, key: Term<'p>) -> Option<Stored> {
    terms.get(&Exact(key)).copied()
}

fn stored_key(terms: &Terms<'static>, key: Term<'_>) -> Option<Term<'static>> {
    find(terms, key)?.pair.as_tuple()?.first().copied()
}

#[inline]
fn get(key: Term<'_>) -> Option<Term<'static>> {
    TERMS.read(|terms| Some(find(terms, key)?.value))
}

fn put<'p>(heap: &'p Heap, key: Term<'p>, value: Term<'p>, may_replace: bool) -> NativeResult<'p> {
    match get(key) {
        Some(old) if old.identical(value) => return Ok(atom!("ok")),
        Some(_) if !may_replace => return Err(Failure::Badarg),
        _ => {}
    }
    // The copy is made outside the lock, so that readers do not wait for it.
    let known_key = TERMS.read(|terms| stored_key(terms, key));
    let pair = heap.tuple(&[known_key.unwrap_or(key), value]);
    let words = pair.copy_words();
    heap.charge(words / 16);
    let pair = pair.to_literal();
    let [key, value] = pair.as_array().or_badarg()?;
    TERMS.write(|terms| {
        if !may_replace && find(terms, key).is_some_and(|old| !old.value.identical(value)) {
            return Err(Failure::Badarg);
        }
        terms.insert(Exact(key), Stored { pair, value, words });
        Ok(atom!("ok"))
    })
}
