//! The services behind the map syntax: `#{K := V}` in a pattern, and `M#{K => V, K := V}`.

use crate::map::Map;
use crate::prelude::*;

services! {
    terms "map_get"(_process, map, key) => Map::unchecked(map).get(key);
    variadic "map_put"(process, map, operands) =>
        Map::unchecked(map).put_all(process, operands.as_chunks().0);
    variadic "map_update"(process, map, operands) => {
        let (map, pairs) = (Map::unchecked(map), operands.as_chunks().0);
        map.update_all(process, pairs).ok_or_else(|| least_absent_key(process, map, pairs))
    };
}

pub fn bad_key<'p>(heap: &'p Heap, key: Term<'p>) -> Failure<'p> {
    Failure::tagged(heap, atom!("badkey"), key)
}

/// OTP's loader sorts the keys of an update, so its error names the first in map-key order.
#[cold]
fn least_absent_key<'p>(heap: &'p Heap, map: Map<'p>, pairs: &[[Term<'p>; 2]]) -> Failure<'p> {
    let absent = pairs.iter().map(|[key, _]| *key).filter(|key| map.get(*key).is_none());
    bad_key(heap, absent.min_by(|left, right| left.compare_keys(*right)).expect("one is absent"))
}
