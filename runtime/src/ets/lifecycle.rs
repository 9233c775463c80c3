//! The natives that make, name, fix, give away and delete tables.

use std::sync::Arc;
use std::time::SystemTime;

use super::options::{Options, Settings};
use super::table::{Access, Fixation, Table, find};
use super::{TRUE, registry};
use crate::actor::Pid;
use crate::paced::{Pace, paced_natives};
use crate::prelude::*;

/// The work of freeing one object.
const FREE_WORK: usize = 8;

natives! {
    leaf "ets" "new" 2 => new;
    leaf "ets" "all" 0 => |process| {
        Ok(process.list(registry::lock().all().map(|table| table.designator(process))))
    };
    leaf "ets" "whereis" 1 => |process, name| {
        let table = find(process, name.as_atom().or_badarg()?, Access::Info);
        Ok(table.map_or(atom!("undefined"), |table| table.share().reference(process)))
    };
    leaf "ets" "rename" 2 => rename;
    leaf "ets" "setopts" 2 => |process, table, options| {
        let table = find(process, table, Access::Write)?;
        table.apply(Settings::parse(options).filter(|_| table.is_owned_by(process)).or_badarg()?);
        Ok(TRUE)
    };
    leaf "ets" "give_away" 3 => give_away;
    leaf "ets" "safe_fixtable" 2 => fix;
}

paced_natives! {
    effect "ets" "delete" 1 (table) => delete;
    effect "ets" "internal_delete_all" 2 (table, progress) => delete_all;
}

fn new<'p>(process: &'p Process, name: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let (options, settings) = Options::parse(options).or_badarg()?;
    let table = Arc::new(Table::new(name.as_atom().or_badarg()?, process.pid(), options));
    table.apply(settings);
    registry::lock().add(process, &table).ok_or(Failure::BadargBecause(atom!("already_exists")))?;
    Ok(table.designator(process))
}

fn rename<'p>(process: &'p Process, table: Term<'p>, name: Term<'p>) -> NativeResult<'p> {
    let table = find(process, table, Access::Write)?.share();
    let mut registry = registry::lock();
    table.check_exists()?;
    registry.rename(&table, name.as_atom().or_badarg()?).or_badarg()?;
    Ok(table.designator(process))
}

fn give_away<'p>(
    process: &'p Process,
    table: Term<'p>,
    to: Term<'p>,
    gift: Term<'p>,
) -> NativeResult<'p> {
    let table = find(process, table, Access::Write)?.share();
    if !table.is_owned_by(process) {
        return Err(Failure::BadargBecause(atom!("not_owner")));
    }
    let to = Pid::from_term(to).or_badarg()?;
    if to == process.pid() {
        return Err(Failure::BadargBecause(atom!("owner")));
    }
    let mut registry = registry::lock();
    table.check_exists()?;
    registry.hand_over(&table, to).or_badarg()?;
    drop(registry);
    registry::announce(process, &table, to, gift);
    Ok(TRUE)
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

/// Gives the number of objects that there were.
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
