//! The services and natives on maps.

use super::{FewPairs, Layout, Map, Pair, build, bulk};
use crate::paced::{Pace, paced_natives};
use crate::prelude::*;

/// How many pairs an ordered iterator looks up at a time.
const ORDERED_BATCH: usize = 128;

services! {
    terms "map_get"(_process, map, key) => Map(map).get(key);
    variadic "map_put"(process, map, operands) =>
        put_all(process, Map(map), operands.as_chunks().0);
    variadic "map_update"(process, map, operands) => {
        let (map, pairs) = (Map(map), operands.as_chunks().0);
        update_all(process, map, pairs).ok_or_else(|| least_absent_key(process, map, pairs))
    };
}

natives! {
    leaf "erlang" "map_size" 1 => size;
    leaf "erlang" "map_get" 2 => get;
    leaf "erlang" "is_map_key" 2 => is_key;
    leaf "maps" "get" 2 => get;
    leaf "maps" "is_key" 2 => is_key;
    leaf "maps" "find" 2 => |process, key, map| {
        let value = expect_map(process, map)?.get(key);
        Ok(value.map_or(atom!("error"), |value| process.tuple(&[atom!("ok"), value])))
    };
    leaf "maps" "put" 3 => |process, key, value, map| {
        Ok(expect_map(process, map)?.put(process, key, value))
    };
    leaf "maps" "update" 3 => |process, key, value, map| {
        expect_map(process, map)?.update(process, key, value).ok_or_else(|| bad_key(process, key))
    };
    leaf "maps" "remove" 2 => |process, key, map| {
        Ok(expect_map(process, map)?.take(process, key).map_or(map, |(_, rest)| rest))
    };
    leaf "maps" "take" 2 => |process, key, map| {
        let taken = expect_map(process, map)?.take(process, key);
        Ok(taken.map_or(atom!("error"), |(value, rest)| process.tuple(&[value, rest])))
    };
}

paced_natives! {
    pure "maps" "keys" 1 (map) => keys;
    pure "maps" "values" 1 (map) => values;
    pure "maps" "merge" 2 (left, right) => merge;
    pure "maps" "from_list" 1 (list) => from_list;
    pure "maps" "from_keys" 2 (keys, value) => from_keys;
    pure "erts_internal" "map_next" 3 (path, map, mode) => next;
}

#[inline(always)]
fn expect_map<'p>(heap: &'p Heap, term: Term<'p>) -> Result<Map<'p>, Failure<'p>> {
    term.as_map().ok_or_else(|| Failure::tagged(heap, atom!("badmap"), term))
}

fn bad_key<'p>(heap: &'p Heap, key: Term<'p>) -> Failure<'p> {
    Failure::tagged(heap, atom!("badkey"), key)
}

#[inline]
pub fn size<'p>(process: &'p Process, map: Term<'p>) -> NativeResult<'p> {
    Ok(Term::count(expect_map(process, map)?.len()))
}

#[inline]
pub fn get<'p>(process: &'p Process, key: Term<'p>, map: Term<'p>) -> NativeResult<'p> {
    expect_map(process, map)?.get(key).ok_or_else(|| bad_key(process, key))
}

#[inline]
pub fn is_key<'p>(process: &'p Process, key: Term<'p>, map: Term<'p>) -> NativeResult<'p> {
    Ok(expect_map(process, map)?.get(key).is_some().into())
}

#[inline]
fn put_all<'p>(heap: &'p Heap, map: Map<'p>, pairs: &[[Term<'p>; 2]]) -> Term<'p> {
    match (pairs, map.layout()) {
        ([[key, value]], _) => map.put(heap, *key, *value),
        (_, Layout::Small(small)) => {
            // Most such updates add no key, and then need no search by order.
            let updated = (pairs.len() <= small.keys.len()).then(|| small.update_all(heap, pairs));
            let pairs = pairs.iter().map(|[key, value]| (*key, *value));
            updated.flatten().unwrap_or_else(|| small.extend(heap, pairs))
        }
        _ => pairs.iter().fold(map.0, |map, [key, value]| Map(map).put(heap, *key, *value)),
    }
}

/// Fails if a key is absent.
#[inline]
fn update_all<'p>(heap: &'p Heap, map: Map<'p>, pairs: &[[Term<'p>; 2]]) -> Option<Term<'p>> {
    match map.layout() {
        Layout::Small(small) => small.update_all(heap, pairs),
        Layout::Trie(_) => {
            pairs.iter().try_fold(map.0, |map, [key, value]| Map(map).update(heap, *key, *value))
        }
    }
}

/// OTP's loader sorts the keys of an update, so its error names the first in map-key order.
#[cold]
fn least_absent_key<'p>(heap: &'p Heap, map: Map<'p>, pairs: &[[Term<'p>; 2]]) -> Failure<'p> {
    let absent = pairs.iter().map(|[key, _]| *key).filter(|key| map.get(*key).is_none());
    bad_key(heap, absent.min_by(|left, right| left.compare_keys(*right)).expect("one is absent"))
}

#[inline]
async fn list_of<'p>(
    heap: &'p Heap,
    pace: &Pace,
    map: Map<'p>,
    tail: Term<'p>,
    element: impl Fn(Pair<'p>) -> Term<'p>,
) -> NativeResult<'p> {
    if let Layout::Small(small) = map.layout() {
        pace.note(2 * small.keys.len());
        return Ok(small.pairs().rfold(tail, |later, pair| heap.cons(element(pair), later)));
    }
    let mut list = ListBuilder::new(heap);
    let sections = map.section_count();
    for section in 0..sections {
        list.extend(map.section(section).map(&element));
        pace.spend(2 * map.len() / sections).await;
    }
    Ok(list.finish_with(tail))
}

async fn keys<'p>(process: &'p Process, pace: &Pace, map: Term<'p>) -> NativeResult<'p> {
    list_of(process, pace, expect_map(process, map)?, Term::NIL, |(key, _)| key).await
}

async fn values<'p>(process: &'p Process, pace: &Pace, map: Term<'p>) -> NativeResult<'p> {
    list_of(process, pace, expect_map(process, map)?, Term::NIL, |(_, value)| value).await
}

async fn merge<'p>(
    process: &'p Process,
    pace: &Pace,
    left: Term<'p>,
    right: Term<'p>,
) -> NativeResult<'p> {
    Ok(bulk::merge(process, pace, expect_map(process, left)?, expect_map(process, right)?).await)
}

async fn from_list<'p>(process: &'p Process, pace: &Pace, list: Term<'p>) -> NativeResult<'p> {
    let mut pairs = FewPairs::new();
    let collect = |element: Term<'p>| match element.as_array() {
        Some([key, value]) => {
            pairs.push((key, value));
            None
        }
        None => Some(()),
    };
    if pace.find_in(list, collect).await != Err(Term::NIL) {
        return Err(Failure::Badarg);
    }
    Ok(build(process, pace, &pairs).await)
}

async fn from_keys<'p>(
    process: &'p Process,
    pace: &Pace,
    keys: Term<'p>,
    value: Term<'p>,
) -> NativeResult<'p> {
    let mut pairs = FewPairs::new();
    pace.for_each(keys, |key| pairs.push((key, value))).await?;
    Ok(build(process, pace, &pairs).await)
}

/// In the mode `iterator`, gives a chain of `{Key, Value, Next}` that ends in `none`, or in
/// `[Path | Map]` to go on from. A path is the number of a section, or the keys that are left.
/// If the mode is a list, gives all the pairs in front of it.
async fn next<'p>(
    process: &'p Process,
    pace: &Pace,
    path: Term<'p>,
    map: Term<'p>,
    mode: Term<'p>,
) -> NativeResult<'p> {
    let map = map.as_map().or_badarg()?;
    if mode.is_list() && path == Term::count(0) {
        let pair = |(key, value)| process.tuple(&[key, value]);
        return list_of(process, pace, map, mode, pair).await;
    } else if mode != atom!("iterator") {
        return Err(Failure::Badarg);
    }
    let link = |next, (key, value)| process.tuple(&[key, value, next]);
    if let (Layout::Small(small), Some(0)) = (map.layout(), path.as_small()) {
        return Ok(small.pairs().rfold(atom!("none"), link));
    }
    let mut pairs = FewPairs::new();
    let rest = next_batch(map, path, &mut pairs).or_badarg()?;
    pace.note(4 * pairs.len());
    let end = rest.map_or(atom!("none"), |path| process.cons(path, map.0));
    Ok(pairs.iter().copied().rfold(end, link))
}

/// Collects at least one pair if any is left, and gives the path after them if there is one.
fn next_batch<'p>(
    map: Map<'p>,
    path: Term<'p>,
    pairs: &mut FewPairs<'p>,
) -> Option<Option<Term<'p>>> {
    if path.is_list() {
        let mut keys = path.iter();
        for key in keys.by_ref().take(ORDERED_BATCH) {
            pairs.push((key, map.get(key)?));
        }
        return keys.rest().is_list().then(|| Some(keys.rest()).filter(|rest| rest.is_cons()));
    }
    let count = map.section_count();
    let mut section = path.as_usize().filter(|section| *section < count)?;
    while pairs.is_empty() && section < count {
        map.section(section).for_each(|pair| pairs.push(pair));
        section += 1;
    }
    Some((section < count).then_some(Term::count(section)))
}
