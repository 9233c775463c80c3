//! `ets:insert/2` and `insert_new/2`.

use joist_term::pace::Pace;
use joist_vm::paced_natives;

use super::REDUCTIONS;
use super::options::TableType;
use super::store::index::Entry;
use super::table::{Access, Table, find};
use crate::prelude::*;

/// The work of copying one object, besides its words.
const OBJECT_WORK: usize = 16;

natives! {
    attempt "ets" "insert" 2 => |env, table, object| insert_one(env, table, object, false);
    attempt "ets" "insert_new" 2 => |env, table, object| {
        insert_one(env, table, object, true)
    };
}

paced_natives! {
    effect "ets" "insert" 2 (table, objects) =>
        |env, pace, table, objects| insert_all(env, pace, table, objects, false);
    effect "ets" "insert_new" 2 (table, objects) =>
        |env, pace, table, objects| insert_all(env, pace, table, objects, true);
}

#[inline(always)]
fn store(table: &Table, entry: Entry<'_>, object: OwnedTerm) {
    let is_same = |other: &OwnedTerm| other.term().identical(object.term());
    if table.options.table_type == TableType::Bag {
        joist_term::reductions::charge_words(4 * entry.objects().len());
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
    env: Env<'p>,
    table: Term<'p>,
    object: Term<'p>,
    only_if_new: bool,
) -> Option<Term<'p>> {
    let table = find(env, table, Access::Write).ok()?;
    let object = object.as_cons().filter(|(_, rest)| rest.is_nil()).map_or(object, |list| list.0);
    let (key, object) = (table.key_of(object)?, table.store.stored_form(object));
    env.charge(REDUCTIONS);
    let is_stored = table.store.write_stored(key, |entry| {
        let is_allowed = !only_if_new || entry.objects().is_empty();
        if is_allowed {
            store(&table, entry, object);
        }
        is_allowed
    });
    table.unless_deleted(is_stored).ok().map(Term::from)
}

/// It may yield while copying the objects, but not while storing them, since the insert is atomic.
async fn insert_all<'p>(
    env: Env<'p>,
    pace: &Pace,
    name_or_id: Term<'p>,
    objects: Term<'p>,
    only_if_new: bool,
) -> NativeResult<'p> {
    let table = find(env, name_or_id, Access::Write)?;
    let mut list = if objects.is_list() { objects } else { env.list([objects]) }.iter();
    let mut keyed = Vec::new();
    for object in list.by_ref() {
        let (key, object) = (table.key_of(object).or_badarg()?, table.store.stored_form(object));
        pace.spend(object.words() + OBJECT_WORK).await;
        keyed.push((key, object));
    }
    list.rest().is_nil().then_some(()).or_badarg()?;
    table.check_exists()?;
    env.charge(keyed.len() * REDUCTIONS);
    let is_stored = table.store.exclusive(|mut whole| {
        if only_if_new && keyed.iter().any(|(key, _)| !whole.entry(*key).objects().is_empty()) {
            return false;
        }
        keyed.into_iter().for_each(|(key, object)| store(&table, whole.entry(key), object));
        true
    });
    table.unless_deleted(is_stored.into())
}
