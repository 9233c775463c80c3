//! `ets:delete`, `delete_object`, `delete_all_objects` and `take`.

use super::lookup::copies;
use super::table::{Access, Table, find};
use super::{REDUCTIONS, TRUE, registry};
use crate::paced::{Pace, paced_natives};
use crate::prelude::*;

/// The work of freeing one object.
const FREE_WORK: usize = 8;

natives! {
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

async fn delete<'p>(process: &'p Process, pace: &Pace, table: Term<'p>) -> NativeResult<'p> {
    let table = find(process, table, Access::Write)?;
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
    process: &'p Process,
    pace: &Pace,
    table: Term<'p>,
    _progress: Term<'p>,
) -> NativeResult<'p> {
    let table = find(process, table, Access::Write)?;
    Ok(process.integer(empty(pace, &table).await))
}
