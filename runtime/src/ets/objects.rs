//! The natives that work on the objects of one key, or step from key to key.

use std::ops::ControlFlow;

use super::index::{Entry, Start, elements};
use super::options::TableType;
use super::table::{Access, Table, find};
use super::{END_OF_TABLE, TRUE};
use crate::paced::{Pace, paced_natives};
use crate::prelude::*;

/// What an operation on one key costs, besides the words that it copies.
pub(super) const REDUCTIONS: usize = 4;
const OBJECT_WORK: usize = 16;

pub(super) const BAD_KEY: Failure<'static> = Failure::BadargBecause(atom!("badkey"));

natives! {
    leaf "ets" "lookup" 2 => |process, table, key| {
        find(process, table, Access::Read)?.read(key, |objects| copies(process, objects))
    };
    leaf "ets" "member" 2 => |process, table, key| {
        let table = find(process, table, Access::Read)?;
        process.charge(REDUCTIONS);
        Ok(table.read(key, |objects| !objects.is_empty())?.into())
    };
    leaf "ets" "lookup_element" 3 => |process, table, key, position| {
        lookup_element(process, table, key, position)?.ok_or(BAD_KEY)
    };
    leaf "ets" "lookup_element" 4 => |process, table, key, position, default| {
        Ok(lookup_element(process, table, key, position)?.unwrap_or(default))
    };
    leaf "ets" "take" 2 => |process, table, key| {
        find(process, table, Access::Write)?.write(key, |entry| {
            let taken = copies(process, entry.objects());
            entry.remove(|_| true);
            taken
        })
    };
    leaf "ets" "delete" 2 => |process, table, key| {
        let table = find(process, table, Access::Write)?;
        process.charge(REDUCTIONS + table.write(key, |entry| entry.remove(|_| true))?);
        Ok(TRUE)
    };
    leaf "ets" "delete_object" 2 => |process, table, object| {
        let table = find(process, table, Access::Write)?;
        table.write(table.key_of(object).or_badarg()?, |entry| {
            process.charge(REDUCTIONS + entry.objects().len());
            entry.remove(|other| other.term().identical(object))
        })?;
        Ok(TRUE)
    };
    attempt "ets" "insert" 2 => |process, table, object| insert_one(process, table, object, false);
    attempt "ets" "insert_new" 2 => |process, table, object| {
        insert_one(process, table, object, true)
    };

    leaf "ets" "first" 1 => |process, table| step::<false>(process, table, None, false);
    leaf "ets" "last" 1 => |process, table| step::<false>(process, table, None, true);
    leaf "ets" "next" 2 => |process, table, key| step::<false>(process, table, Some(key), false);
    leaf "ets" "prev" 2 => |process, table, key| step::<false>(process, table, Some(key), true);
    leaf "ets" "first_lookup" 1 => |process, table| step::<true>(process, table, None, false);
    leaf "ets" "last_lookup" 1 => |process, table| step::<true>(process, table, None, true);
    leaf "ets" "next_lookup" 2 => |process, table, key| {
        step::<true>(process, table, Some(key), false)
    };
    leaf "ets" "prev_lookup" 2 => |process, table, key| {
        step::<true>(process, table, Some(key), true)
    };
    leaf "ets" "slot" 2 => |process, table, number| {
        let table = find(process, table, Access::Read)?;
        let slot = table.unless_deleted(table.store.slot(process, number.as_usize().or_badarg()?))?;
        slot.or_else(|past_end| (past_end == 0).then_some(END_OF_TABLE).or_badarg())
    };
}

paced_natives! {
    effect "ets" "insert" 2 (table, objects) =>
        |process, pace, table, objects| insert_all(process, pace, table, objects, false);
    effect "ets" "insert_new" 2 (table, objects) =>
        |process, pace, table, objects| insert_all(process, pace, table, objects, true);
}

#[inline(always)]
fn copies<'p>(heap: &'p Heap, objects: &[OwnedTerm]) -> Term<'p> {
    heap.charge(REDUCTIONS + objects.len());
    objects.iter().rfold(Term::NIL, |later, object| heap.cons(object.copy_to(heap), later))
}

/// `None` if the key is absent.
#[inline]
fn lookup_element<'p>(
    process: &'p Process,
    table: Term<'p>,
    key: Term<'p>,
    position: Term<'p>,
) -> Result<Option<Term<'p>>, Failure<'p>> {
    let table = find(process, table, Access::Read)?;
    let index = position.as_usize().and_then(|position| position.checked_sub(1)).or_badarg()?;
    let element = |object: &OwnedTerm| Ok(process.copy(*elements(object).get(index).or_badarg()?));
    table.read(key, |objects| {
        process.charge(REDUCTIONS + objects.len());
        match objects {
            [] => Ok(None),
            [object] if table.options.table_type.is_set() => element(object).map(Some),
            _ => (objects.iter().rev())
                .try_fold(Term::NIL, |later, object| Ok(process.cons(element(object)?, later)))
                .map(Some),
        }
    })?
}

#[inline(always)]
fn store(table: &Table, entry: Entry<'_>, object: OwnedTerm) {
    let is_same = |other: &OwnedTerm| other.term().identical(object.term());
    if table.options.table_type == TableType::Bag {
        crate::reductions::charge_words(4 * entry.objects().len());
    }
    match table.options.table_type {
        TableType::Set | TableType::OrderedSet => entry.set(object),
        TableType::Bag if entry.objects().iter().any(is_same) => {}
        TableType::Bag | TableType::DuplicateBag => entry.push(object),
    }
}

/// Leaves lists and errors to [`insert_all`].
#[inline(always)]
fn insert_one<'p>(
    process: &'p Process,
    table: Term<'p>,
    object: Term<'p>,
    only_if_new: bool,
) -> Option<Term<'p>> {
    let table = find(process, table, Access::Write).ok()?;
    let object = object.as_cons().filter(|(_, rest)| rest.is_nil()).map_or(object, |list| list.0);
    let (key, object) = (table.key_of(object)?, OwnedTerm::new(object));
    process.charge(REDUCTIONS);
    let is_stored = table.write(key, |entry| {
        let is_allowed = !only_if_new || entry.objects().is_empty();
        if is_allowed {
            store(&table, entry, object);
        }
        is_allowed
    });
    is_stored.ok().map(Term::from)
}

/// Copying the objects yields. Storing them cannot, since others must see all of them or none.
async fn insert_all<'p>(
    process: &'p Process,
    pace: &Pace,
    designator: Term<'p>,
    objects: Term<'p>,
    only_if_new: bool,
) -> NativeResult<'p> {
    let table = find(process, designator, Access::Write)?;
    let mut list = if objects.is_list() { objects } else { process.list([objects]) }.iter();
    let mut keyed = Vec::new();
    for object in list.by_ref() {
        let (key, object) = (table.key_of(object).or_badarg()?, OwnedTerm::new(object));
        pace.spend(object.words() + OBJECT_WORK).await;
        keyed.push((key, object));
    }
    list.rest().is_nil().then_some(()).or_badarg()?;
    table.check_exists()?;
    process.charge(keyed.len() * REDUCTIONS);
    let is_stored = table.store.exclusive(|mut whole| {
        if only_if_new && keyed.iter().any(|(key, _)| !whole.entry(*key).objects().is_empty()) {
            return false;
        }
        keyed.into_iter().for_each(|(key, object)| store(&table, whole.entry(key), object));
        true
    });
    table.unless_deleted(is_stored.into())
}

/// The key after `key`, or the first; with `LOOKUP`, paired with its objects.
fn step<'p, const LOOKUP: bool>(
    process: &'p Process,
    table: Term<'p>,
    key: Option<Term<'p>>,
    backwards: bool,
) -> NativeResult<'p> {
    let table = find(process, table, Access::Read)?;
    let is_ordered = table.options.table_type == TableType::OrderedSet;
    if is_ordered && key == Some(END_OF_TABLE) {
        return Err(Failure::Badarg);
    }
    if let Some(key) = key
        && !is_ordered
        && table.read(key, <[_]>::is_empty)?
        && table.with_fixation(|fixation| fixation.is_none())
    {
        return Err(Failure::Badarg);
    }
    process.charge(REDUCTIONS);
    let start = key.map_or(Start::Edge, |key| Start::Past(table.store.probe(key)));
    let mut result = END_OF_TABLE;
    let _ = table.store.scan(start, backwards, |key, objects| {
        result = process.copy(key);
        if LOOKUP {
            result = process.tuple(&[result, copies(process, objects)]);
        }
        ControlFlow::Break(())
    });
    table.unless_deleted(result)
}
