//! The services behind the map syntax: `#{K := V}` in a pattern, and `M#{K => V, K := V}`.

use joist_term::map::{Map, bad_key};

use super::services;
use crate::prelude::*;

services! {
    terms "map_get"(_env, map, key) => map_operand(map).get(key);
    variadic "map_put"(env, map, operands) =>
        map_operand(map).put_all(env.heap(), operands.as_chunks().0);
    variadic "map_update"(env, map, operands) => {
        let (map, pairs) = (map_operand(map), operands.as_chunks().0);
        map.update_all(env.heap(), pairs).ok_or_else(|| least_absent_key(env.heap(), map, pairs))
    };
}

#[inline(always)]
fn map_operand(map: Term<'_>) -> Map<'_> {
    map.as_map().expect("generated code tests for a map first")
}

/// OTP's loader sorts the keys of an update, so its error names the first in map-key order.
#[cold]
fn least_absent_key<'p>(heap: Heap<'p>, map: Map<'p>, pairs: &[[Term<'p>; 2]]) -> Failure<'p> {
    let absent = pairs.iter().map(|[key, _]| *key).filter(|key| map.get(*key).is_none());
    bad_key(heap, absent.min_by(|left, right| left.compare_keys(*right)).expect("one is absent"))
}
