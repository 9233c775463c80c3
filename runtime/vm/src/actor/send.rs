//! Sending messages: to pids, names, aliases and ports.

use joist_term::Reference;

use super::remote::{self, SendOptions, Sent};
use super::signal::{self, Envelope, Signal, release};
use super::{Peer, Pid, alias, port, receive, registry, table};
use crate::prelude::*;
use crate::trace::sequential::{self, Token};
use crate::trace::{self, Event};

const SEND_REDUCTIONS: usize = 4;

/// Sends a copy of a message, from any thread. An idle process gets it straight on its heap.
#[inline]
pub fn send<'a>(to: Pid, message: impl Into<Foreign<'a>>) {
    match sequential::is_in_use() {
        true => sequential::send_neutral(to, Signal::Message(Envelope::new(message.into()))),
        false => send_as_process(to, message.into()),
    }
}

/// As [`send`], but the message takes the receiver's token of a sequential trace away.
#[inline]
pub fn send_as_process(to: Pid, message: Foreign<'_>) {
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
    let signal = Signal::Message(Envelope { term, may_share_literals: false });
    if sequential::is_in_use() { sequential::send_neutral(to, signal) } else { signal.send_to(to) }
}

/// Sends a message from the running process to itself, which needs no copy.
pub fn send_self<'p>(env: Env<'p>, message: Term<'p>) {
    signal::handle_pending(env);
    receive::deliver(env, message, false);
}

pub fn send_to_alias(alias: Reference, message: Foreign<'_>, priority: bool) {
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
        Ok(pid) => send_as_process(pid, message.into()),
        Err(port) => {
            if let Some(driver) = port::driver(port) {
                driver.message(env, port, message);
            }
        }
    }
}

/// Sends to any destination that `!` takes.
#[inline]
pub fn route<'p>(
    env: Env<'p>,
    to: Term<'p>,
    message: Term<'p>,
    options: SendOptions,
) -> Result<Sent, Failure<'p>> {
    env.charge(SEND_REDUCTIONS);
    if (trace::is_traced(env) | trace::are_senders_wanted())
        && send_traced(env, to, message, options)
    {
        return Ok(Sent::Ok);
    }
    match Peer::from_term(to) {
        Some(peer) => send_to_peer(env, peer, message),
        None => return route_indirectly(env, to, message, options),
    }
    Ok(Sent::Ok)
}

/// Reports the message. Gives `true` if it has sent it too, with its sender or its token.
#[cold]
fn send_traced<'p>(env: Env<'p>, to: Term<'p>, message: Term<'p>, options: SendOptions) -> bool {
    trace::note(env, || Event::Send { to, message });
    let local = to.as_array().filter(|_| remote::node_of(to).is_none());
    let to = local.filter(|pair| pair.iter().all(|it| it.is_atom())).map_or(to, |[name, _]| name);
    let Some(pid) = receiver_of(to) else { return false };
    let shown = if to.is_atom() { pid.term() } else { to };
    let token = sequential::step(env, sequential::SEND, shown, message);
    let is_sent = token.is_some() || trace::are_senders_wanted();
    if is_sent {
        send_from((env.pid().term(), token), to, message, options.priority);
        // The message may be for the caller.
        signal::handle_pending(env);
    }
    is_sent
}

fn receiver_of(to: Term<'_>) -> Option<Pid> {
    registry::resolve(to.as_reference().map_or(to, |alias| alias.owner))
}

/// Sends to a local pid, name or alias so that a trace of the receiver knows the sender, which is
/// a local pid or a node, and its token.
#[cold]
pub fn send_from(
    (from, token): (Term<'static>, Option<Token>),
    to: Term<'_>,
    message: Term<'_>,
    priority: bool,
) {
    let Some(pid) = receiver_of(to) else { return };
    let message = Envelope::new(message.into());
    let signal = match to.as_reference() {
        Some(alias) => Signal::Aliased { alias: alias.id, message, priority },
        None => Signal::Message(message),
    };
    remote::signal(pid, move |receiver| {
        if let Some(env) = receiver {
            let deliver = || trace::with_sender(from, || signal::handle(env, signal));
            sequential::arriving(env, token, deliver);
        }
    });
}

#[inline(never)]
fn route_indirectly<'p>(
    env: Env<'p>,
    to: Term<'p>,
    message: Term<'p>,
    options: SendOptions,
) -> Result<Sent, Failure<'p>> {
    if let Some(alias) = to.as_reference() {
        send_to_alias(alias, message.into(), options.priority);
    } else if let Some(name) = to.as_atom() {
        send_to_peer(env, registry::whereis(name).or_badarg()?, message);
    } else if remote::node_of(to).is_some() {
        return match remote::distribution() {
            _ if to.is_port() => Err(Failure::Badarg),
            Some(distribution) => distribution.send(env, to, message, options),
            None => Ok(if options.no_connect { Sent::NoConnect } else { Sent::Ok }),
        };
    } else if let Some([name, node]) = to.as_array() {
        let name = node.as_atom().and(name.as_atom()).or_badarg()?;
        if let Some(peer) = registry::whereis(name) {
            send_to_peer(env, peer, message);
        }
    } else {
        // What is left of an earlier node of this name is gone.
        to.as_external().or_badarg()?;
    }
    Ok(Sent::Ok)
}
