//! `ets:new`, `rename`, `setopts` and `give_away`, and finding tables with `all` and `whereis`.

use std::sync::Arc;

use joist_vm::actor::Pid;

use super::options::{Options, Settings};
use super::table::{Access, Table, find};
use super::{TRUE, registry};
use crate::prelude::*;

natives! {
    leaf "ets" "new" 2 => new;
    leaf "ets" "all" 0 => |env| {
        Ok(env.list(registry::lock().all().map(|table| table.name_or_id(env.heap()))))
    };
    leaf "ets" "whereis" 1 => |env, name| {
        let table = find(env, name.as_atom().or_badarg()?, Access::Info);
        Ok(table.map_or(atom!("undefined"), |table| table.share().reference(env.heap())))
    };
    leaf "ets" "rename" 2 => rename;
    leaf "ets" "setopts" 2 => |env, table, options| {
        let table = find(env, table, Access::Write)?;
        table.apply(Settings::parse(options).filter(|_| table.is_owned_by(env)).or_badarg()?);
        Ok(TRUE)
    };
    leaf "ets" "give_away" 3 => give_away;
}

fn new<'p>(env: Env<'p>, name: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let (options, settings) = Options::parse(options).or_badarg()?;
    let name = name.as_atom().or_badarg()?;
    let table = Arc::new(Table::new(env.new_id(), name, env.pid(), options));
    table.apply(settings);
    registry::lock().add(env, &table).ok_or(Failure::BadargBecause(atom!("already_exists")))?;
    Ok(table.name_or_id(env.heap()))
}

fn rename<'p>(env: Env<'p>, table: Term<'p>, name: Term<'p>) -> NativeResult<'p> {
    let table = find(env, table, Access::Write)?.share();
    let mut registry = registry::lock();
    table.check_exists()?;
    registry.rename(&table, name.as_atom().or_badarg()?).or_badarg()?;
    Ok(table.name_or_id(env.heap()))
}

fn give_away<'p>(env: Env<'p>, table: Term<'p>, to: Term<'p>, data: Term<'p>) -> NativeResult<'p> {
    let table = find(env, table, Access::Write)?.share();
    if !table.is_owned_by(env) {
        return Err(Failure::BadargBecause(atom!("not_owner")));
    }
    let to = Pid::from_term(to).or_badarg()?;
    if to == env.pid() {
        return Err(Failure::BadargBecause(atom!("owner")));
    }
    let mut registry = registry::lock();
    table.check_exists()?;
    registry.transfer(&table, to).or_badarg()?;
    drop(registry);
    registry::send_transfer_message(env.pid(), &table, to, data.into());
    Ok(TRUE)
}
