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
    leaf "ets" "first" 1 => |env, table| step::<false>(env, table, None, false);
    leaf "ets" "last" 1 => |env, table| step::<false>(env, table, None, true);
    leaf "ets" "next" 2 => |env, table, key| step::<false>(env, table, Some(key), false);
    leaf "ets" "prev" 2 => |env, table, key| step::<false>(env, table, Some(key), true);
    leaf "ets" "first_lookup" 1 => |env, table| step::<true>(env, table, None, false);
    leaf "ets" "last_lookup" 1 => |env, table| step::<true>(env, table, None, true);
    leaf "ets" "next_lookup" 2 => |env, table, key| {
        step::<true>(env, table, Some(key), false)
    };
    leaf "ets" "prev_lookup" 2 => |env, table, key| {
        step::<true>(env, table, Some(key), true)
    };
    leaf "ets" "slot" 2 => |env, table, number| {
        let table = find(env, table, Access::Read)?;
        let number = number.as_usize().or_badarg()?;
        let slot = table.unless_deleted(table.store.slot(env.heap(), number))?;
        slot.or_else(|past_end| (past_end == 0).then_some(END_OF_TABLE).or_badarg())
    };
    leaf "ets" "safe_fixtable" 2 => fix;
}

/// The key after `key`, or the first; with `LOOKUP`, paired with its objects.
fn step<'p, const LOOKUP: bool>(
    env: Env<'p>,
    table: Term<'p>,
    key: Option<Term<'p>>,
    backwards: bool,
) -> NativeResult<'p> {
    let table = find(env, table, Access::Read)?;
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
    env.charge(REDUCTIONS);
    let start = key.map_or(Start::Edge, |key| Start::Past(table.store.probe(key)));
    let mut result = END_OF_TABLE;
    let _ = table.store.scan(start, backwards, |key, objects| {
        result = env.copy(key);
        if LOOKUP {
            result = env.tuple(&[result, copies(env.heap(), objects)]);
        }
        ControlFlow::Break(())
    });
    table.unless_deleted(result)
}

fn fix<'p>(env: Env<'p>, table: Term<'p>, fixed: Term<'p>) -> NativeResult<'p> {
    let table = find(env, table, Access::Read)?;
    let change = if fixed.as_boolean().or_badarg()? { 1 } else { -1 };
    table.with_fixation(|fixation| {
        let fixation = fixation.get_or_insert_with(|| Fixation {
            holders: Vec::new(),
            monotonic_time: joist_vm::time::clock::monotonic_time(),
            system_time: SystemTime::now(),
        });
        match fixation.holders.iter_mut().find(|(pid, _)| *pid == env.pid()) {
            Some((_, count)) => *count = count.saturating_add_signed(change),
            None => fixation.holders.extend((change > 0).then_some((env.pid(), 1))),
        }
    });
    Ok(TRUE)
}
