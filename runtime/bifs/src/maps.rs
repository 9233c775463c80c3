//! The natives of the `maps` module.

use joist_term::map;
use joist_term::map::{FewPairs, Map, Pair, PairBatch, bad_key};
use joist_term::pace::Pace;
use joist_vm::native::paced;
use joist_vm::paced_natives;

use crate::erlang::maps::{get, is_key};
use crate::prelude::*;

natives! {
    guard "maps" "get" 2 => get;
    guard "maps" "is_key" 2 => is_key;
    leaf "maps" "find" 2 => |env, key, map| {
        let value = expect_map(env.heap(), map)?.get(key);
        Ok(value.map_or(atom!("error"), |value| env.tuple(&[atom!("ok"), value])))
    };
    leaf "maps" "put" 3 => |env, key, value, map| {
        Ok(expect_map(env.heap(), map)?.put(env.heap(), key, value))
    };
    leaf "maps" "update" 3 => |env, key, value, map| {
        let heap = env.heap();
        expect_map(heap, map)?.update(heap, key, value).ok_or_else(|| bad_key(heap, key))
    };
    leaf "maps" "remove" 2 => |env, key, map| {
        Ok(expect_map(env.heap(), map)?.take(env.heap(), key).map_or(map, |(_, rest)| rest))
    };
    leaf "maps" "take" 2 => |env, key, map| {
        let taken = expect_map(env.heap(), map)?.take(env.heap(), key);
        Ok(taken.map_or(atom!("error"), |(value, rest)| env.tuple(&[value, rest])))
    };
}

paced_natives! {
    pure "maps" "keys" 1 (map) => keys;
    pure "maps" "values" 1 (map) => values;
    pure "maps" "merge" 2 (left, right) => merge, |env, left, right| {
        left.as_map()?.merge_small(env.heap(), right.as_map()?)
            .or_else(|| attempt_merge(env, left, right))
    };
    pure "maps" "from_list" 1 (list) => from_list, |env, list| {
        map::from_short_list(env.heap(), list).or_else(|| attempt_from_list(env, list))
    };
    pure "maps" "from_keys" 2 (keys, value) => from_keys;
}

#[inline(always)]
pub fn expect_map<'p>(heap: Heap<'p>, term: Term<'p>) -> Result<Map<'p>, Failure<'p>> {
    term.as_map().ok_or_else(|| Failure::tagged(heap, atom!("badmap"), term))
}

#[inline]
pub async fn list_of<'p>(
    heap: Heap<'p>,
    pace: &Pace,
    map: Map<'p>,
    tail: Term<'p>,
    element: impl Fn(Pair<'p>) -> Term<'p>,
) -> NativeResult<'p> {
    if let Some(pairs) = map.small_pairs() {
        pace.note(2 * pairs.len());
        return Ok(pairs.rfold(tail, |later, pair| heap.cons(element(pair), later)));
    }
    let mut list = ListBuilder::new(heap);
    let mut position = Some(0);
    while let Some(from) = position {
        let count = {
            let mut batch = PairBatch::new();
            position = map.batch(from, &mut batch);
            list.extend(batch.iter().copied().map(&element));
            batch.len()
        };
        pace.spend(2 * count).await;
    }
    Ok(list.finish_with(tail))
}

async fn keys<'p>(env: Env<'p>, pace: &Pace, map: Term<'p>) -> NativeResult<'p> {
    list_of(env.heap(), pace, expect_map(env.heap(), map)?, Term::NIL, |(key, _)| key).await
}

async fn values<'p>(env: Env<'p>, pace: &Pace, map: Term<'p>) -> NativeResult<'p> {
    list_of(env.heap(), pace, expect_map(env.heap(), map)?, Term::NIL, |(_, value)| value).await
}

#[inline(never)]
fn attempt_merge<'p>(env: Env<'p>, left: Term<'p>, right: Term<'p>) -> Option<Term<'p>> {
    let pace = &Pace::new();
    paced::attempt(env, pace, merge(env, pace, left, right))
}

async fn merge<'p>(env: Env<'p>, pace: &Pace, left: Term<'p>, right: Term<'p>) -> NativeResult<'p> {
    Ok(map::merge(env.heap(), pace, expect_map(env.heap(), left)?, expect_map(env.heap(), right)?)
        .await)
}

#[inline(never)]
fn attempt_from_list<'p>(env: Env<'p>, list: Term<'p>) -> Option<Term<'p>> {
    let pace = &Pace::new();
    paced::attempt(env, pace, from_list(env, pace, list))
}

async fn from_list<'p>(env: Env<'p>, pace: &Pace, list: Term<'p>) -> NativeResult<'p> {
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
    Ok(map::build(env.heap(), pace, &pairs).await)
}

async fn from_keys<'p>(
    env: Env<'p>,
    pace: &Pace,
    keys: Term<'p>,
    value: Term<'p>,
) -> NativeResult<'p> {
    let mut pairs = FewPairs::new();
    pace.for_each(keys, |key| pairs.push((key, value))).await?;
    Ok(map::build(env.heap(), pace, &pairs).await)
}
