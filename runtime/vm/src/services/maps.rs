//! The services behind the map syntax: `#{K := V}` in a pattern, and `M#{K => V, K := V}`.
//!
//! Only damaged bytecode gives one of them something other than a map, and it then fails.

use joist_term::map::{Map, bad_key};

use super::services;
use crate::prelude::*;

services! {
    terms "map_get"(_env, map, key) => map.as_map().and_then(|map| map.get(key));
    variadic "map_put"(env, map, operands) =>
        map.as_map().map(|map| map.put_all(env.heap(), operands.as_chunks().0));
    variadic "map_update"(env, map, operands) => {
        update(env.heap(), map, operands.as_chunks().0)
    };
}

#[inline(always)]
fn update<'p>(heap: Heap<'p>, map: Term<'p>, pairs: &[[Term<'p>; 2]]) -> NativeResult<'p> {
    let map = map.as_map().ok_or_else(|| Failure::tagged(heap, atom!("badmap"), map))?;
    map.update_all(heap, pairs).ok_or_else(|| least_absent_key(heap, map, pairs))
}

/// OTP's loader sorts the keys of an update, so its error names the first in map-key order.
#[cold]
fn least_absent_key<'p>(heap: Heap<'p>, map: Map<'p>, pairs: &[[Term<'p>; 2]]) -> Failure<'p> {
    let absent = pairs.iter().map(|[key, _]| *key).filter(|key| map.get(*key).is_none());
    bad_key(heap, absent.min_by(|left, right| left.compare_keys(*right)).expect("one is absent"))
}
