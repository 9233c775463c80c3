//! Sending messages: to pids, names, aliases and ports.

use super::signal::{Parcel, release};
use super::{BAD_OPTION, Peer, Pid, Signal, THIS_NODE, for_each_option, port, registry, table};
use crate::prelude::*;
use crate::term::Reference;

const SEND_REDUCTIONS: usize = 4;

/// Sends a copy of a message, from any thread. An idle process gets it straight on its heap.
#[inline]
pub fn send(to: Pid, message: Term<'_>) {
    let Some(slot) = table::find(to) else { return };
    match slot.claim(to) {
        Some(receiver) => {
            receiver.accept_copy(message, false);
            release(receiver);
        }
        None => Signal::Message(Parcel::new(message)).send_to(to),
    }
}

#[inline]
pub fn send_owned(to: Pid, term: OwnedTerm) {
    Signal::Message(Parcel { term, may_share_literals: false }).send_to(to);
}

fn send_to_alias(alias: Reference, message: Term<'_>, priority: bool) {
    let Some(owner) = Pid::from_term(alias.owner) else { return };
    match table::find(owner).and_then(|slot| slot.claim(owner)) {
        Some(receiver) => {
            if let Some(takes_priority) = receiver.use_alias(alias.id) {
                receiver.accept_copy(message, priority && takes_priority);
            }
            release(receiver);
        }
        None => {
            let message = Parcel::new(message);
            Signal::Aliased { alias: alias.id, message, priority }.send_to(owner);
        }
    }
}

#[inline]
fn send_to_peer(process: &Process, to: Peer, message: Term<'_>) {
    match to.split() {
        Ok(pid) if pid == process.pid() => process.send_self(message),
        Ok(pid) => send(pid, message),
        Err(port) => {
            if let Some(driver) = port::driver(port) {
                driver.message(process, port, message);
            }
        }
    }
}

/// Gives `false` if the destination is on another node, which is never connected.
#[inline]
fn route<'p>(
    process: &'p Process,
    to: Term<'p>,
    message: Term<'p>,
    priority: bool,
) -> Result<bool, Failure<'p>> {
    process.charge(SEND_REDUCTIONS);
    match Peer::from_term(to) {
        Some(peer) => send_to_peer(process, peer, message),
        None => return route_indirectly(process, to, message, priority),
    }
    Ok(true)
}

#[inline(never)]
fn route_indirectly<'p>(
    process: &'p Process,
    to: Term<'p>,
    message: Term<'p>,
    priority: bool,
) -> Result<bool, Failure<'p>> {
    if let Some(alias) = to.as_reference() {
        send_to_alias(alias, message, priority);
    } else if let Some(name) = to.as_atom() {
        send_to_peer(process, registry::whereis(name).or_badarg()?, message);
    } else if let Some([name, node]) = to.as_array() {
        let (name, node) = name.as_atom().zip(node.as_atom()).or_badarg()?;
        if node != THIS_NODE {
            return Ok(false);
        }
        if let Some(peer) = registry::whereis(name) {
            send_to_peer(process, peer, message);
        }
    } else {
        return to.as_external().map(|_| false).or_badarg();
    }
    Ok(true)
}

#[inline]
fn send_plain<'p>(process: &'p Process, to: Term<'p>, message: Term<'p>) -> NativeResult<'p> {
    route(process, to, message, false).map(|_| message)
}

fn send_with_options<'p>(
    process: &'p Process,
    to: Term<'p>,
    message: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let (mut connects, mut priority) = (true, false);
    for_each_option(options, |option| {
        match option {
            atom!("noconnect") => connects = false,
            atom!("priority") => priority = true,
            atom!("nosuspend") => {}
            _ => return None,
        }
        Some(())
    })
    .ok_or(BAD_OPTION)?;
    let is_local = route(process, to, message, priority)?;
    Ok(if is_local || connects { atom!("ok") } else { atom!("noconnect") })
}

natives! {
    leaf "erlang" "!" 2 => send_plain;
    leaf "erlang" "send" 2 => send_plain;
    leaf "erlang" "send" 3 => send_with_options;
}
