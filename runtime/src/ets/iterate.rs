//! Stepping through a table: `ets:first`, `next`, `last`, `prev`, `slot` and `safe_fixtable`.

use std::ops::ControlFlow;
use std::time::SystemTime;

use super::lookup::copies;
use super::options::TableType;
use super::store::index::Start;
use super::table::{Access, Fixation, find};
use super::{END_OF_TABLE, REDUCTIONS, TRUE};
use crate::prelude::*;

natives! {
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
    leaf "ets" "safe_fixtable" 2 => fix;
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

fn fix<'p>(process: &'p Process, table: Term<'p>, fixed: Term<'p>) -> NativeResult<'p> {
    let table = find(process, table, Access::Read)?;
    let change = if fixed.as_boolean().or_badarg()? { 1 } else { -1 };
    table.with_fixation(|fixation| {
        let fixation = fixation.get_or_insert_with(|| Fixation {
            holders: Vec::new(),
            monotonic_time: crate::time::clock::monotonic_time(),
            system_time: SystemTime::now(),
        });
        match fixation.holders.iter_mut().find(|(pid, _)| *pid == process.pid()) {
            Some((_, count)) => *count = count.saturating_add_signed(change),
            None => fixation.holders.extend((change > 0).then_some((process.pid(), 1))),
        }
    });
    Ok(TRUE)
}
