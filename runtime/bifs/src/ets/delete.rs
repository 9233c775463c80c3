//! `ets:delete`, `delete_object`, `delete_all_objects` and `take`.

use joist_term::pace::Pace;
use joist_vm::paced_natives;

use super::lookup::copies;
use super::table::{Access, Table, find};
use super::{REDUCTIONS, TRUE, registry};
use crate::prelude::*;

/// The work of freeing one object.
const FREE_WORK: usize = 8;

natives! {
    leaf "ets" "take" 2 => |env, table, key| {
        find(env, table, Access::Write)?.write(key, |entry| {
            let taken = copies(env.heap(), entry.objects());
            entry.remove(|_| true);
            taken
        })
    };
    leaf "ets" "delete" 2 => |env, table, key| {
        let table = find(env, table, Access::Write)?;
        let removed = table.store.write_stored(key, |entry| entry.remove(|_| true));
        env.charge(REDUCTIONS + table.unless_deleted(removed)?);
        Ok(TRUE)
    };
    leaf "ets" "delete_object" 2 => |env, table, object| {
        let table = find(env, table, Access::Write)?;
        table.write(table.key_of(object).or_badarg()?, |entry| {
            env.charge(REDUCTIONS + entry.objects().len());
            entry.remove(|other| other.term().identical(object))
        })?;
        Ok(TRUE)
    };
}

paced_natives! {
    effect "ets" "delete" 1 (table) => delete;
    effect "ets" "internal_delete_all" 2 (table, progress) => delete_all;
}

/// Frees all objects, and returns how many there were.
async fn empty(pace: &Pace, table: &Table) -> usize {
    let mut contents = table.store.take();
    let count = contents.count;
    while let Some(freed) = contents.free_next() {
        pace.spend(freed * FREE_WORK).await;
    }
    count
}

async fn delete<'p>(env: Env<'p>, pace: &Pace, table: Term<'p>) -> NativeResult<'p> {
    let table = find(env, table, Access::Write)?;
    {
        let mut registry = registry::lock();
        table.check_exists()?;
        registry.remove(&table);
    }
    table.heir.lock().take();
    empty(pace, &table).await;
    Ok(TRUE)
}

async fn delete_all<'p>(
    env: Env<'p>,
    pace: &Pace,
    table: Term<'p>,
    _progress: Term<'p>,
) -> NativeResult<'p> {
    let table = find(env, table, Access::Write)?;
    Ok(env.integer(empty(pace, &table).await))
}
