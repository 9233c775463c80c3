//! `process_flag`, and the group leader.

use std::mem::replace;

use joist_vm::actor::request::ask;
use joist_vm::actor::{Pid, Priority, options, remote};

use crate::distribution::subscriptions;
use crate::prelude::*;
use crate::support::options::BAD_OPTION;

const MAX_SAVED_CALLS: usize = 10_000;

natives! {
    leaf "erlang" "process_flag" 2 => process_flag;
    task "erlang" "process_flag" 3 => process_flag_of_other;
    leaf "erlang" "group_leader" 0 => |env| Ok(env.group_leader());
    task "erlang" "group_leader" 2 => set_group_leader;
}

/// Sets the `save_calls` flag, and returns its old value.
fn save_calls(env: Env<'_>, calls: usize) -> Term<'static> {
    Term::count(options::update(env, |options| replace(&mut options.saved_calls, calls)))
}

fn call_count(value: Term<'_>) -> Option<usize> {
    value.as_usize().filter(|calls| *calls <= MAX_SAVED_CALLS)
}

fn process_flag<'p>(env: Env<'p>, flag: Term<'p>, value: Term<'p>) -> NativeResult<'p> {
    let old = match flag {
        atom!("trap_exit") => value.as_boolean().map(|new| options::set_trap_exit(env, new).into()),
        atom!("priority") => {
            Priority::from_term(value).map(|new| options::set_priority(env, new).atom())
        }
        atom!("save_calls") => call_count(value).map(|calls| save_calls(env, calls)),
        atom!("error_handler") => value
            .as_atom()
            .map(|new| options::update(env, |options| replace(&mut options.error_handler, new))),
        atom!("sensitive") => value.as_boolean().map(|new| {
            options::update(env, |options| replace(&mut options.is_sensitive, new)).into()
        }),
        atom!("monitor_nodes") => subscriptions::change(env, Term::NIL, value),
        _ if let Some([atom!("monitor_nodes"), options]) = flag.as_array() => {
            subscriptions::change(env, options, value)
        }
        _ => {
            let old = options::of(env).get(env.heap(), flag).ok_or(BAD_OPTION)?;
            options::update(env, |options| options.set(flag, value)).map(|()| old)
        }
    };
    old.or_badarg()
}

async fn process_flag_of_other<'p>(
    env: Env<'p>,
    pid: Term<'p>,
    flag: Term<'p>,
    value: Term<'p>,
) -> NativeResult<'p> {
    let gone = Failure::BadargBecause(atom!("badtype"));
    let pid = Pid::from_term(pid).ok_or(gone)?;
    let calls = call_count(value).filter(|_| flag == atom!("save_calls")).or_badarg()?;
    ask(env, pid, move |other| save_calls(other, calls)).await.ok_or(gone)
}

async fn set_group_leader<'p>(
    env: Env<'p>,
    leader: Term<'p>,
    member: Term<'p>,
) -> NativeResult<'p> {
    (leader.is_pid() && member.is_pid()).then_some(()).or_badarg()?;
    match Pid::from_term(member) {
        Some(member) if member == env.pid() => env.set_group_leader(leader),
        Some(member) => {
            let leader = OwnedTerm::new(leader);
            let set = move |member: Env<'_>| member.set_group_leader(leader.copy_to(member.heap()));
            ask(env, member, set).await.or_badarg()?;
        }
        None => {
            remote::node_of(member).or_badarg()?;
            remote::distribution().inspect(|it| it.set_group_leader(leader, member));
        }
    }
    Ok(true.into())
}
