//! Links and exit signals.

use joist_vm::actor::exit::{self, return_unless_exiting};
use joist_vm::actor::{Peer, link, options, remote};
use joist_vm::trace::{self, Event};

use crate::prelude::*;
use crate::support::options::{BAD_OPTION, for_each_option};

natives! {
    suspending "erlang" "link" 1 => |env, other| link_to(env, other, false);
    suspending "erlang" "link" 2 => |env, other, options| {
        link_to(env, other, priority_option(options)?)
    };
    leaf "erlang" "unlink" 1 => |env, other| {
        note(env, atom!("unlink"), other);
        match (Peer::from_term(other), remote::distribution()) {
            (Some(peer), _) => link::unlink(env, peer),
            (None, Some(distribution)) if other.is_pid() => distribution.unlink(env, other),
            _ => {}
        }
        let is_local_port = other.is_port() && remote::node_of(other).is_none();
        (other.is_pid() || is_local_port).then_some(true.into()).or_badarg()
    };
    suspending "erlang" "exit" 2 => |env, to, reason| exit(env, to, reason, Term::NIL);
    suspending "erlang" "exit" 3 => exit;
    suspending "erlang" "exit_signal" 2 => |env, to, reason| {
        exit_signal(env, to, reason, Term::NIL)
    };
    suspending "erlang" "exit_signal" 3 => exit_signal;
}

pub(super) fn priority_option(options: Term<'_>) -> Result<bool, Failure<'static>> {
    for_each_option(options, |option| (option == atom!("priority")).then_some(()))
        .map(|()| !options.is_nil())
        .ok_or(BAD_OPTION)
}

#[inline]
fn note(env: Env<'_>, action: Atom, other: Term<'_>) {
    if trace::is_traced(env) && (other.is_pid() || other.is_port()) {
        trace::note(env, || Event::Process(action, other));
    }
}

fn link_to<'p>(env: Env<'p>, other: Term<'p>, priority: bool) -> StepResult<'p> {
    note(env, atom!("link"), other);
    let Some(peer) = Peer::from_term(other) else {
        other.is_kind(Kind::ExternalPid).then_some(()).or_badarg()?;
        match remote::node_of(other).map(|_| remote::distribution()) {
            Some(Some(distribution)) => distribution.link(env, other, priority),
            None if !options::traps_exits(env) => return Err(Failure::Error(atom!("noproc"))),
            _ => link::receive_exit(env, other, remote::absence_of(other).into(), priority),
        }
        return Ok(return_unless_exiting(env, true.into()));
    };
    match link::link(env, peer, priority) {
        true => Ok(Term::boolean(true).into()),
        false => Err(Failure::Error(atom!("noproc"))),
    }
}

fn exit_signal<'p>(
    env: Env<'p>,
    to: Term<'p>,
    reason: Term<'p>,
    options: Term<'p>,
) -> StepResult<'p> {
    let priority = priority_option(options)?;
    match (Peer::from_term(to), to.as_reference()) {
        (Some(peer), _) => link::send_exit(env, peer, reason),
        (None, Some(alias)) => link::send_exit_to_alias(env, alias, reason, priority),
        (None, None) => {
            to.as_external().or_badarg()?;
            match remote::node_of(to).map(|_| remote::distribution()) {
                Some(_) if to.is_port() => return Err(Failure::Badarg),
                Some(Some(distribution)) => distribution.exit(env, to, reason, priority)?,
                _ => {}
            }
        }
    }
    Ok(return_unless_exiting(env, true.into()))
}

/// `exit/2,3`: as `exit_signal`, except that a process which sends itself `normal` exits, unless it
/// traps exits.
fn exit<'p>(env: Env<'p>, to: Term<'p>, reason: Term<'p>, options: Term<'p>) -> StepResult<'p> {
    let step = exit_signal(env, to, reason, options)?;
    if to == env.pid().term() && reason == atom!("normal") && !options::traps_exits(env) {
        exit::kill(env, reason);
        return Ok(return_unless_exiting(env, true.into()));
    }
    Ok(step)
}
