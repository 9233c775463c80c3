//! Sending messages: to pids, names, aliases and ports.

use joist_term::{Reference, THIS_NODE};

use super::signal::{self, Envelope, Signal, release};
use super::{Peer, Pid, alias, port, receive, registry, table};
use crate::prelude::*;

const SEND_REDUCTIONS: usize = 4;

/// Sends a copy of a message, from any thread. An idle process gets it straight on its heap.
#[inline]
pub fn send<'a>(to: Pid, message: impl Into<Foreign<'a>>) {
    let message = message.into();
    let Some(slot) = table::find(to) else { return };
    match slot.claim(to) {
        Some(receiver) => {
            receiver.enter(|env| receive::deliver_copy(env, message, false));
            release(receiver);
        }
        None => Signal::Message(Envelope::new(message)).send_to(to),
    }
}

#[inline]
pub fn send_owned(to: Pid, term: OwnedTerm) {
    Signal::Message(Envelope { term, may_share_literals: false }).send_to(to);
}

/// Sends a message from the running process to itself, which needs no copy.
pub fn send_self<'p>(env: Env<'p>, message: Term<'p>) {
    signal::handle_pending(env);
    receive::deliver(env, message, false);
}

fn send_to_alias(alias: Reference, message: Foreign<'_>, priority: bool) {
    let Some(owner) = Pid::from_term(alias.owner) else { return };
    match table::find(owner).and_then(|slot| slot.claim(owner)) {
        Some(receiver) => {
            receiver.enter(|env| {
                if let Some(takes_priority) = alias::admit_message(env.actor(), alias.id) {
                    receive::deliver_copy(env, message, priority && takes_priority);
                }
            });
            release(receiver);
        }
        None => {
            let message = Envelope::new(message);
            Signal::Aliased { alias: alias.id, message, priority }.send_to(owner);
        }
    }
}

#[inline]
fn send_to_peer<'p>(env: Env<'p>, to: Peer, message: Term<'p>) {
    match to.split() {
        Ok(pid) if pid == env.pid() => send_self(env, message),
        Ok(pid) => send(pid, message),
        Err(port) => {
            if let Some(driver) = port::driver(port) {
                driver.message(env, port, message);
            }
        }
    }
}

/// Sends to any destination that `!` takes. Gives `false` if that is on another node, which is
/// never connected.
#[inline]
pub fn route<'p>(
    env: Env<'p>,
    to: Term<'p>,
    message: Term<'p>,
    priority: bool,
) -> Result<bool, Failure<'p>> {
    env.charge(SEND_REDUCTIONS);
    match Peer::from_term(to) {
        Some(peer) => send_to_peer(env, peer, message),
        None => return route_indirectly(env, to, message, priority),
    }
    Ok(true)
}

#[inline(never)]
fn route_indirectly<'p>(
    env: Env<'p>,
    to: Term<'p>,
    message: Term<'p>,
    priority: bool,
) -> Result<bool, Failure<'p>> {
    if let Some(alias) = to.as_reference() {
        send_to_alias(alias, message.into(), priority);
    } else if let Some(name) = to.as_atom() {
        send_to_peer(env, registry::whereis(name).or_badarg()?, message);
    } else if let Some([name, node]) = to.as_array() {
        let (name, node) = name.as_atom().zip(node.as_atom()).or_badarg()?;
        if node != THIS_NODE {
            return Ok(false);
        }
        if let Some(peer) = registry::whereis(name) {
            send_to_peer(env, peer, message);
        }
    } else {
        return to.as_external().map(|_| false).or_badarg();
    }
    Ok(true)
}
