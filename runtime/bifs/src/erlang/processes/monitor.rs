//! `monitor` and `demonitor`.

use joist_term::Node;
use joist_vm::actor::alias::Alias;
use joist_vm::actor::monitor::{self, MonitorOptions, Subject};
use joist_vm::actor::{Peer, registry, remote};

use crate::distribution::nodes;
use crate::prelude::*;
use crate::support::options::{BAD_OPTION, for_each_option};

natives! {
    leaf "erlang" "monitor" 2 => |env, subject, item| {
        start(env, subject, item, MonitorOptions::default())
    };
    leaf "erlang" "monitor" 3 => |env, subject, item, options| {
        start(env, subject, item, monitor_options(options).ok_or(BAD_OPTION)?)
    };
    leaf "erlang" "demonitor" 1 => |env, reference| demonitor(env, reference, Term::NIL);
    leaf "erlang" "demonitor" 2 => demonitor;
}

#[inline]
pub(super) fn monitor_options(list: Term<'_>) -> Option<MonitorOptions<'_>> {
    let mut options = MonitorOptions::default();
    for_each_option(list, |option| {
        match option.as_array() {
            Some([atom!("alias"), mode]) => options.alias = Some(alias_mode(mode)?),
            Some([atom!("tag"), tag]) => options.tag = Some(tag),
            _ => options.priority = (option == atom!("priority")).then_some(true)?,
        }
        Some(())
    })?;
    Some(options)
}

#[inline]
fn alias_mode(mode: Term<'_>) -> Option<Alias> {
    match mode {
        atom!("explicit_unalias") => Some(Alias::Explicit),
        atom!("demonitor") => Some(Alias::WithMonitor),
        atom!("reply_demonitor") => Some(Alias::Reply),
        _ => None,
    }
}

#[inline]
fn start<'p>(
    env: Env<'p>,
    subject: Term<'p>,
    item: Term<'p>,
    options: MonitorOptions<'p>,
) -> NativeResult<'p> {
    let subject = match subject {
        atom!("process") => Subject::Process,
        atom!("port") => Subject::Port,
        atom!("time_offset") if item == atom!("clock_service") => {
            return Ok(env.reference(monitor::monitor_clock(env, options)));
        }
        atom!("time_offset") => return Err(Failure::Badarg),
        _ => return Err(Failure::BadargBecause(atom!("badtype"))),
    };
    if subject == Subject::Process
        && !item.is_immediate()
        && let Some(reference) = start_remote(env, item, options)
    {
        return Ok(reference);
    }
    let fits =
        |term: Term<'_>| if subject == Subject::Port { term.is_port() } else { term.is_pid() };
    let (target, item) =
        if fits(item) && (subject == Subject::Process || remote::node_of(item).is_none()) {
            (Peer::from_term(item), item)
        } else {
            let name = match item.as_array() {
                Some([name, node]) if node == Node::this().name => name.as_atom(),
                _ => item.as_atom(),
            };
            let name = name.or_badarg()?;
            let holder = registry::whereis(name).filter(|holder| fits(holder.term()));
            (holder, env.tuple(&[name, Node::this().name]))
        };
    if target == Some(env.pid().into()) {
        return Ok(env.new_reference());
    }
    Ok(env.reference(monitor::monitor(env, subject, target, item, options)))
}

/// `None` unless the item names a process of another node, and this is a node.
#[inline(never)]
fn start_remote<'p>(env: Env<'p>, item: Term<'p>, options: MonitorOptions<'p>) -> Option<Term<'p>> {
    remote::node_of(item).filter(|_| item.is_pid() || item.is_tuple() && nodes::is_alive())?;
    Some(env.reference(remote::distribution()?.monitor(env, item, options)))
}

#[inline]
fn demonitor<'p>(env: Env<'p>, reference: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let id = reference.as_reference().or_badarg()?.id;
    let (mut flush, mut info) = (false, false);
    for_each_option(options, |option| {
        match option {
            atom!("flush") => flush = true,
            atom!("info") => info = true,
            _ => return None,
        }
        Some(())
    })
    .or_badarg()?;
    Ok((monitor::demonitor(env, id, flush) || !info).into())
}
