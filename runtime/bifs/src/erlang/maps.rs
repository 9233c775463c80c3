//! The guard functions on maps, and `erts_internal:map_next/3`, which map iterators are built on.

use joist_term::map::{Map, PairBatch, bad_key};
use joist_term::pace::Pace;
use joist_vm::paced_natives;

use crate::maps::{expect_map, list_of};
use crate::prelude::*;

/// How many pairs an ordered iterator looks up at a time.
const ORDERED_BATCH: usize = 128;

natives! {
    guard "erlang" "map_size" 1 => size;
    guard "erlang" "map_get" 2 => get;
    guard "erlang" "is_map_key" 2 => is_key;
}

paced_natives! {
    pure "erts_internal" "map_next" 3 (path, map, mode) => next;
}

#[inline]
pub fn size<'p>(heap: Heap<'p>, map: Term<'p>) -> NativeResult<'p> {
    Ok(Term::count(expect_map(heap, map)?.len()))
}

#[inline]
pub fn get<'p>(heap: Heap<'p>, key: Term<'p>, map: Term<'p>) -> NativeResult<'p> {
    expect_map(heap, map)?.get(key).ok_or_else(|| bad_key(heap, key))
}

#[inline]
pub fn is_key<'p>(heap: Heap<'p>, key: Term<'p>, map: Term<'p>) -> NativeResult<'p> {
    Ok(expect_map(heap, map)?.get(key).is_some().into())
}

/// In the mode `iterator`, returns a chain of `{Key, Value, Next}` that ends in `none`, or in
/// `[Path | Map]` if pairs remain. A path is the position of the next batch, or a list of the
/// remaining keys. If the mode is a list, returns all the pairs prepended to it.
async fn next<'p>(
    env: Env<'p>,
    pace: &Pace,
    path: Term<'p>,
    map: Term<'p>,
    mode: Term<'p>,
) -> NativeResult<'p> {
    let map = map.as_map().or_badarg()?;
    if mode.is_list() && path == Term::count(0) {
        let pair = |(key, value)| env.tuple(&[key, value]);
        return list_of(env.heap(), pace, map, mode, pair).await;
    } else if mode != atom!("iterator") {
        return Err(Failure::Badarg);
    }
    let link = |next, (key, value)| env.tuple(&[key, value, next]);
    if let (Some(pairs), Some(0)) = (map.small_pairs(), path.as_small()) {
        return Ok(pairs.rfold(atom!("none"), link));
    }
    let mut pairs = PairBatch::new();
    let rest = next_batch(map, path, &mut pairs).or_badarg()?;
    pace.note(4 * pairs.len());
    let end = rest.map_or(atom!("none"), |path| env.cons(path, map.term()));
    Ok(pairs.iter().copied().rfold(end, link))
}

/// Collects at least one pair if any is left, and gives the path after them if there is one.
fn next_batch<'p>(
    map: Map<'p>,
    path: Term<'p>,
    pairs: &mut PairBatch<'p>,
) -> Option<Option<Term<'p>>> {
    if path.is_list() {
        let mut keys = path.iter();
        for key in keys.by_ref().take(ORDERED_BATCH) {
            pairs.push((key, map.get(key)?));
        }
        return keys.rest().is_list().then(|| Some(keys.rest()).filter(|rest| rest.is_cons()));
    }
    let next = map.batch(path.as_usize()?, pairs);
    // Only a forged position has no pair after it.
    (!pairs.is_empty()).then_some(next.map(Term::count))
}
