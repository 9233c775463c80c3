//! Maps and their iterators.

use joist_term::map::{self, Pair};

use crate::ffi::Held;
use crate::prelude::*;

const FROM_FIRST: c_int = 1;
const FROM_LAST: c_int = 2;

/// The start of an `ErlNifMapIterator`, all of which is the runtime's.
#[repr(C)]
pub struct Cursor {
    map: Word,
    size: usize,
    /// The pairs count from 1, so the head is 0 and the tail is past `size`.
    position: usize,
    /// Those of a large map, which has no way to step backwards.
    pairs: Option<Held<Vec<Pair<'static>>>>,
}

impl Cursor {
    fn new(term: Word, start: c_int) -> Option<Self> {
        let map = term.term().as_map()?;
        let position = match start {
            FROM_FIRST => 1,
            FROM_LAST => map.len(),
            _ => return None,
        };
        let pairs = map.small_pairs().is_none().then(|| Held::new(map.iter().collect()));
        Some(Self { map: term, size: map.len(), position, pairs })
    }

    fn pair(&self) -> Option<Pair<'static>> {
        let index = self.position.checked_sub(1)?;
        if let Some(pairs) = &self.pairs {
            return pairs.get(index).copied();
        }
        let (keys, values) = self.map.term().as_small_map()?;
        Some((*keys.get(index)?, values[index]))
    }
}

api! {
    fn enif_get_map_size(_: NifEnv, map: Word, size: Out<usize>) -> Flag {
        size.give(map.term().map_size())
    }

    fn enif_get_map_value(_: NifEnv, map: Word, key: Word, value: Out<Word>) -> Flag {
        value.give(map.term().as_map().and_then(|map| map.get(key.term())))
    }

    fn enif_make_new_map(env: NifEnv) -> Word {
        env.heap().map_of(&[]).into()
    }

    fn enif_make_map_put(env: NifEnv, map: Word, key: Word, value: Word, out: Out<Word>) -> Flag {
        out.give(map.term().as_map().map(|map| map.put(env.heap(), key.term(), value.term())))
    }

    fn enif_make_map_update(env: NifEnv, map: Word, key: Word, new: Word, out: Out<Word>) -> Flag {
        out.give(map.term().as_map().and_then(|it| it.update(env.heap(), key.term(), new.term())))
    }

    fn enif_make_map_remove(env: NifEnv, map: Word, key: Word, out: Out<Word>) -> Flag {
        let taken = map.term().as_map().map(|map| map.take(env.heap(), key.term()));
        out.give(taken.map(|taken| taken.map_or(map.term(), |(_, rest)| rest)))
    }

    fn enif_make_map_from_arrays(
        env: NifEnv,
        keys: Array<Word>,
        values: Array<Word>,
        count: usize,
        out: Out<Word>,
    ) -> Flag {
        let pairs: map::FewPairs = keys.terms(count).zip(values.terms(count)).collect();
        out.give(Some(env.heap().map_of(&pairs)).filter(|map| map.map_size() == Some(count)))
    }

    fn enif_map_iterator_create(_: NifEnv, map: Word, cursor: Out<Cursor>, start: c_int) -> Flag {
        let new = Cursor::new(map, start);
        let is_made = new.is_some();
        // Libraries destroy an iterator that could not be made, too.
        cursor.set(new.unwrap_or(Cursor { map, size: 0, position: 0, pairs: None }));
        is_made.into()
    }

    fn enif_map_iterator_destroy(_: NifEnv, cursor: &mut Cursor) {
        cursor.pairs.take().into_iter().for_each(Held::destroy);
    }

    fn enif_map_iterator_is_head(_: NifEnv, cursor: &Cursor) -> Flag {
        (cursor.size == 0 || cursor.position == 0).into()
    }

    fn enif_map_iterator_is_tail(_: NifEnv, cursor: &Cursor) -> Flag {
        (cursor.size == 0 || cursor.position > cursor.size).into()
    }

    fn enif_map_iterator_next(_: NifEnv, cursor: &mut Cursor) -> Flag {
        cursor.position = cursor.size.min(cursor.position) + 1;
        (cursor.position <= cursor.size).into()
    }

    fn enif_map_iterator_prev(_: NifEnv, cursor: &mut Cursor) -> Flag {
        cursor.position = cursor.position.saturating_sub(1);
        (cursor.position > 0).into()
    }

    fn enif_map_iterator_get_pair(
        _: NifEnv,
        cursor: &Cursor,
        key: Out<Word>,
        value: Out<Word>,
    ) -> Flag {
        let pair = cursor.pair().inspect(|pair| key.set(pair.0.into()));
        value.give(pair.map(|pair| pair.1))
    }
}
