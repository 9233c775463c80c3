//! The natives of the `maps` module.

use crate::erlang::maps::{get, is_key};
use crate::map::{self, FewPairs, Map, Pair};
use crate::paced::{Pace, paced_natives};
use crate::prelude::*;
use crate::services::maps::bad_key;

natives! {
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
}

#[inline(always)]
pub fn expect_map<'p>(heap: &'p Heap, term: Term<'p>) -> Result<Map<'p>, Failure<'p>> {
    term.as_map().ok_or_else(|| Failure::tagged(heap, atom!("badmap"), term))
}

#[inline]
pub async fn list_of<'p>(
    heap: &'p Heap,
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
    Ok(map::merge(process, pace, expect_map(process, left)?, expect_map(process, right)?).await)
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
    Ok(map::build(process, pace, &pairs).await)
}

async fn from_keys<'p>(
    process: &'p Process,
    pace: &Pace,
    keys: Term<'p>,
    value: Term<'p>,
) -> NativeResult<'p> {
    let mut pairs = FewPairs::new();
    pace.for_each(keys, |key| pairs.push((key, value))).await?;
    Ok(map::build(process, pace, &pairs).await)
}
