//! Links and exit signals.
//!
//! Each end keeps its own half of a link. An unlink is remembered until the other end acknowledges
//! it, so that signals in flight cannot leave a half link behind.

use joist_term::Reference;

use super::signal::{self, Signal};
use super::{Actor, Peer, Pid, alias, is_alive, port, receive, remote};
use crate::prelude::*;
use crate::trace::{self, Event, sequential};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    Active { priority: bool },
    Unlinking(u32),
}

/// Why an exit signal was sent.
#[derive(Clone, Copy)]
pub(crate) enum Cause {
    BrokenLink,
    Sent,
    /// The alias's number is kept as bytes, since its alignment would make every signal larger.
    SentToAlias {
        alias: [u8; 8],
        priority: bool,
    },
}

/// Tells one end of a link that the other has ended.
pub(super) fn break_link(ended: Peer, other: Peer, reason: Foreign<'_>) {
    match other.split() {
        Ok(pid) => {
            let reason = OwnedTerm::new(reason);
            Signal::Exit { from: ended, reason, cause: Cause::BrokenLink }.send_to(pid);
        }
        Err(port) => port::break_link(port, ended, reason),
    }
}

/// As [`break_link`], for a process that may have a token.
#[cold]
pub(super) fn break_traced_link(ended: &Actor, other: Peer, reason: Foreign<'_>) {
    let (from, token) = (ended.pid(), sequential::advance_actor(ended));
    let Some((to, token)) = other.split().ok().zip(token) else {
        return break_link(from.into(), other, reason);
    };
    let reason = OwnedTerm::new(reason);
    // It is the receiver that reports the step, so one that is sensitive or gone does not.
    remote::signal(to, move |receiver| {
        let Some(env) = receiver else { return };
        if !trace::is_sensitive(env) {
            token.report_exit(from, to.term(), reason.copy_to(env.heap()));
        }
        let signal = Signal::Exit { from: from.into(), reason, cause: Cause::BrokenLink };
        sequential::arriving(env, Some(token), || signal::handle(env, signal));
    });
}

/// Makes this end of a link active. Returns `false` if it already was.
#[inline]
pub(super) fn activate(actor: &Actor, peer: Peer, priority: bool) -> bool {
    let links = &mut actor.relations().links;
    let link = Link::Active { priority };
    match links.get_mut(peer) {
        Some(known) => matches!(std::mem::replace(known, link), Link::Unlinking(_)),
        None => {
            links.add(peer, link);
            true
        }
    }
}

/// Gives whether there was such a link.
pub(super) fn remove_if(actor: &Actor, peer: Peer, wanted: impl FnOnce(Link) -> bool) -> bool {
    let links = &mut actor.relations().links;
    links.get_mut(peer).is_some_and(|link| wanted(*link)) && links.remove(peer).is_some()
}

pub(super) fn handle_link(env: Env<'_>, peer: Peer) {
    let mut relations = env.actor().relations();
    if relations.links.get_mut(peer).is_none() {
        relations.links.add(peer, Link::Active { priority: false });
        drop(relations);
        trace::note(env, || Event::Process(atom!("getting_linked"), peer.term()));
    }
}

pub(super) fn handle_unlink(env: Env<'_>, from: Pid, number: u32) {
    if remove_if(env.actor(), from.into(), |link| matches!(link, Link::Active { .. })) {
        trace::note(env, || Event::Process(atom!("getting_unlinked"), from.term()));
    }
    Signal::UnlinkAck(env.pid(), number).send_to(from);
}

pub(super) fn handle_unlink_ack(actor: &Actor, from: Pid, number: u32) {
    remove_if(actor, from.into(), |link| link == Link::Unlinking(number));
}

pub(super) fn handle_exit(env: Env<'_>, from: Peer, reason: OwnedTerm, cause: Cause) {
    match cause {
        Cause::BrokenLink => {
            let link = env.actor().relations().links.remove(from);
            if let Some(Link::Active { priority }) = link {
                receive_broken_link(env, from.term(), reason, priority);
            }
        }
        Cause::Sent => receive_sent_exit(env, from.term(), reason, None, false),
        Cause::SentToAlias { alias, priority } => {
            receive_sent_exit(env, from.term(), reason, Some(u64::from_ne_bytes(alias)), priority);
        }
    }
}

/// Handles the exit signal of a link that has just been removed.
#[inline]
pub fn receive_broken_link<'p>(env: Env<'p>, from: Term<'p>, reason: OwnedTerm, priority: bool) {
    receive_exit(env, from, reason, priority);
    if trace::is_traced(env) && !env.actor().is_exiting() {
        trace::note(env, || Event::Process(atom!("getting_unlinked"), from));
    }
}

/// Handles an exit signal that `exit/2,3` has sent to the process, or to this alias of it.
pub fn receive_sent_exit<'p>(
    env: Env<'p>,
    from: Term<'p>,
    reason: OwnedTerm,
    alias: Option<u64>,
    priority: bool,
) {
    let admitted = alias.map_or(Some(false), |alias| alias::takes_priority(env.actor(), alias));
    let Some(takes_priority) = admitted else { return };
    if reason.term() == atom!("kill") {
        env.actor().mark_exiting(atom!("killed").into());
    } else {
        receive_exit(env, from, reason, priority && takes_priority);
    }
}

/// Handles a trappable exit signal: it becomes a message, kills the process, or is ignored.
pub fn receive_exit<'p>(env: Env<'p>, from: Term<'p>, reason: OwnedTerm, priority: bool) {
    if env.actor().traps_exits.get() {
        receive::deliver(
            env,
            env.tuple(&[atom!("EXIT"), from, reason.copy_to(env.heap())]),
            priority,
        );
    } else if reason.term() != atom!("normal") {
        env.actor().mark_exiting(reason);
    }
}

/// Returns `false`, for a `noproc` error, if the peer is dead and the caller does not trap exits.
pub fn link(env: Env<'_>, peer: Peer, priority: bool) -> bool {
    let (actor, this) = (env.actor(), env.pid());
    if peer == this.into() || !activate(actor, peer, priority) {
        return true;
    }
    let is_linked = match peer.split() {
        Ok(pid) => is_alive(pid) && Signal::Link(this.into()).try_send_to(pid).is_ok(),
        Err(port) => port::link(port, this),
    };
    if !is_linked {
        actor.relations().links.remove(peer);
        if !actor.traps_exits.get() {
            return false;
        }
        // Signals that the peer sent before it exited must arrive before the `noproc`.
        signal::handle_pending(env);
        receive_exit(env, peer.term(), atom!("noproc").into(), priority);
    }
    true
}

pub fn unlink(env: Env<'_>, peer: Peer) {
    if peer.split().is_err() {
        // A port links by a signal, even to the process that opens it, and that may be pending.
        signal::handle_pending(env);
    }
    let mut relations = env.actor().relations();
    match (relations.links.get_mut(peer), peer.split()) {
        (None | Some(Link::Unlinking(_)), _) => {}
        (Some(link), Ok(pid)) => {
            let number = env.new_id() as u32;
            *link = Link::Unlinking(number);
            drop(relations);
            Signal::Unlink(env.pid(), number).send_to(pid);
        }
        (Some(_), Err(port)) => {
            relations.links.remove(peer);
            port::unlink(port, env.pid());
        }
    }
}

pub fn send_exit(env: Env<'_>, to: Peer, reason: Term<'_>) {
    match to.split() {
        Ok(pid) => send_exit_signal(env, pid, reason, Cause::Sent),
        Err(port) => {
            port::close(port, reason);
            signal::handle_pending(env);
        }
    }
}

pub fn send_exit_to_alias(env: Env<'_>, alias: Reference, reason: Term<'_>, priority: bool) {
    if let Some(owner) = Pid::from_term(alias.owner) {
        let cause = Cause::SentToAlias { alias: alias.id.to_ne_bytes(), priority };
        send_exit_signal(env, owner, reason, cause);
    }
}

fn send_exit_signal(env: Env<'_>, to: Pid, reason: Term<'_>, cause: Cause) {
    let signal = Signal::Exit { from: env.pid().into(), reason: reason.into(), cause };
    if to == env.pid() { signal::send_to_self(env, signal) } else { signal.send_to(to) }
}
