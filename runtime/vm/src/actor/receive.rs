//! `receive`: the services that scan the mailbox, and the wait with its timeout.
//!
//! Most timeouts never expire, so a finished receive leaves its timer, the *alarm*, running. A
//! later receive with a later deadline reuses it: when the alarm fires early, it is set again.

use std::cell::{Cell, RefMut};

use super::mailbox::{Mailbox, Message};
use super::signal::{self, Envelope};
use super::{Actor, Wait};
use crate::exception;
use crate::prelude::*;
use crate::services::services;
use crate::time::{clock, timers};
use crate::trace::{self, Event, sequential};

/// While the queue is shorter than this, a new message is copied straight to the heap.
const SHORT_QUEUE: usize = 16;
const NO_TIME: u64 = 0;
const EXPIRED: u64 = 1;

/// Where queued messages are kept. Programs see it only in what counts towards `max_heap_size`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Placement {
    #[default]
    Cheapest,
    OnHeap,
    OffHeap,
}

#[derive(Default)]
pub struct Timeout {
    /// When the receive in progress times out, `NO_TIME`, or `EXPIRED`.
    deadline: Cell<u64>,
    /// When the process's alarm goes off, or `NO_TIME`.
    alarm: Cell<u64>,
}

#[inline(always)]
fn mailbox<'p>(env: Env<'p>) -> RefMut<'p, Mailbox<'p>> {
    env.roots().mailbox.borrow_mut()
}

#[inline]
fn push<'p>(env: Env<'p>, mut message: Message<'p>, priority: bool) {
    if trace::is_traced(env) {
        message = note_arrival(env, message);
    }
    match priority {
        true => mailbox(env).push_priority(message),
        false => mailbox(env).push(message),
    }
    env.actor().end_wait(Wait::Message);
}

#[cold]
fn note_arrival<'p>(env: Env<'p>, message: Message<'p>) -> Message<'p> {
    let token = sequential::take_arriving();
    message.term().inspect(|message| {
        trace::note(env, || Event::Receive { from: trace::sender(), message });
    });
    match token {
        Some(token) => Message::WithToken(Box::new((message.term().into(), *token))),
        None => message,
    }
}

/// The process takes over the token of the message at the cursor.
#[cold]
fn take_token(env: Env<'_>) {
    let pair = match mailbox(env).at_cursor() {
        Some(Message::WithToken(pair)) => pair.clone(),
        _ => return sequential::clear(env),
    };
    pair.0.term().inspect(|message| sequential::received(env, pair.1.clone(), message));
}

#[inline]
fn takes_messages_on_heap(env: Env<'_>) -> bool {
    match env.actor().placement.get() {
        // The heap is cheaper only if the message will be received soon.
        Placement::Cheapest => {
            matches!(env.actor().wait.get(), Wait::Nothing | Wait::Message)
                && env.roots().mailbox.borrow().len() < SHORT_QUEUE
        }
        placement => placement == Placement::OnHeap,
    }
}

#[inline]
pub(super) fn deliver_envelope(env: Env<'_>, envelope: Envelope, priority: bool) {
    if envelope.may_share_literals {
        env.process().heap.note_any_area();
    }
    let message = match env.actor().placement.get() {
        Placement::OnHeap => Message::OnHeap(envelope.term.copy_to(env.heap())),
        _ => Message::OffHeap(envelope.term),
    };
    push(env, message, priority);
}

/// Adds a copy of a term to the mailbox.
#[inline]
pub(super) fn deliver_copy(env: Env<'_>, message: Foreign<'_>, priority: bool) {
    match takes_messages_on_heap(env) {
        true => push(env, Message::OnHeap(env.copy(message)), priority),
        false => deliver_envelope(env, Envelope::new(message), priority),
    }
}

/// Adds a term of the process's own heap to the mailbox.
#[inline]
pub(super) fn deliver<'p>(env: Env<'p>, message: Term<'p>, priority: bool) {
    match takes_messages_on_heap(env) {
        true => push(env, Message::OnHeap(message), priority),
        false => deliver_envelope(env, Envelope::new(message.into()), priority),
    }
}

pub(super) fn handle_alarm(env: Env<'_>, time: u64) {
    let Actor { timeout: Timeout { deadline, alarm }, wait, .. } = env.actor();
    if alarm.get() != time {
        return;
    }
    alarm.set(NO_TIME);
    if deadline.get() > time {
        set_alarm(env.actor(), deadline.get());
    } else if deadline.get() != NO_TIME {
        deadline.set(EXPIRED);
        if matches!(wait.get(), Wait::Message | Wait::Timeout) {
            // `wait` suspended with the result `false`. Change that to `true`, for a timeout.
            env.set_register(0, Term::boolean(true));
            wait.set(Wait::Nothing);
        }
    }
}

fn set_alarm(actor: &Actor, time: u64) {
    let earlier = actor.timeout.alarm.replace(time);
    timers::move_alarm(actor.pid(), (earlier != NO_TIME).then_some(earlier), Some(time));
}

#[inline]
pub(super) fn cancel_alarm(actor: &Actor) {
    let alarm = actor.timeout.alarm.replace(NO_TIME);
    if alarm != NO_TIME {
        timers::move_alarm(actor.pid(), Some(alarm), None);
    }
}

/// For a process whose alarm was cancelled this long ago.
pub(super) fn postpone_timeout(actor: &Actor, by: u64) {
    let deadline = &actor.timeout.deadline;
    if deadline.get() > EXPIRED {
        deadline.update(|deadline| deadline + by);
        set_alarm(actor, deadline.get());
    }
}

#[inline(always)]
fn message_at_cursor(env: Env<'_>) -> Option<Term<'_>> {
    mailbox(env).peek(env.heap(), env.actor().placement.get() != Placement::OffHeap)
}

#[inline]
fn end_receive(actor: &Actor) {
    actor.timeout.deadline.set(NO_TIME);
    actor.has_scanned.set(false);
}

#[inline]
fn abandon_receive(env: Env<'_>) {
    mailbox(env).rewind();
    end_receive(env.actor());
}

#[inline(always)]
fn peek(env: Env<'_>) -> Option<Term<'_>> {
    let message = message_at_cursor(env);
    if message.is_some() {
        return message;
    }
    env.actor().has_scanned.set(true);
    if env.actor().has_signals() { peek_after_signals(env) } else { None }
}

#[inline(never)]
fn peek_after_signals(env: Env<'_>) -> Option<Term<'_>> {
    // A flood of messages must not put off a timeout for ever.
    if env.actor().timeout.deadline.get() == EXPIRED {
        return None;
    }
    signal::handle_pending(env);
    message_at_cursor(env)
}

/// Gives `true` if the receive has timed out.
#[inline]
fn wait<'p>(env: Env<'p>, timeout: Term<'p>) -> StepResult<'p> {
    let actor = env.actor();
    let Timeout { deadline, alarm } = &actor.timeout;
    if timeout != atom!("infinity") {
        let Some(milliseconds) = timeout.as_integer::<u32>() else {
            abandon_receive(env);
            return Err(exception::error_in_caller(env, atom!("timeout_value")));
        };
        if milliseconds == 0 || deadline.get() == EXPIRED {
            return Ok(Term::boolean(true).into());
        }
        if deadline.get() == NO_TIME {
            deadline.set(clock::now() + u64::from(milliseconds) * clock::MILLISECOND);
            if alarm.get() == NO_TIME || alarm.get() > deadline.get() {
                set_alarm(actor, deadline.get());
            }
        }
    }
    let has_clauses = actor.has_scanned.get();
    if has_clauses && env.roots().mailbox.borrow().has_unseen() {
        return Ok(Term::boolean(false).into());
    }
    actor.wait.set(if has_clauses { Wait::Message } else { Wait::Timeout });
    Ok(Step::suspend_with(Term::boolean(false)))
}

#[inline]
fn with_reference(reference: Term<'_>, action: impl FnOnce(u64)) {
    if let Some(reference) = reference.as_reference() {
        action(reference.id);
    }
}

services! {
    terms "receive_peek"(env) => peek(env);
    terms "receive_skip"(env) => {
        mailbox(env).skip();
        env.charge(1);
    };
    terms "receive_accept"(env) => {
        if trace::is_traced(env) {
            take_token(env);
        }
        mailbox(env).accept();
        end_receive(env.actor());
    };
    terms "receive_timeout"(env) => {
        abandon_receive(env);
        let (from, message) = (atom!("clock_service"), atom!("timeout"));
        trace::note(env, || Event::Receive { from, message });
    };
    terms "marker_reserve"(env) => Term::count(mailbox(env).arrivals() as usize);
    terms "marker_bind"(env, marker, reference) => with_reference(reference, |reference| {
        if let Some(arrivals) = marker.as_usize() {
            mailbox(env).bind_marker(reference, arrivals as u32);
        }
    });
    terms "marker_use"(env, reference) =>
        with_reference(reference, |reference| mailbox(env).use_marker(reference));
    terms "marker_clear"(env, reference) =>
        with_reference(reference, |reference| mailbox(env).clear_marker(reference));
}

// This would be a service, but generated code can suspend only in a call.
#[allow(unsafe_code)]
const _: () = {
    natives! { suspending "joist" "wait" 1 => wait; }
};
