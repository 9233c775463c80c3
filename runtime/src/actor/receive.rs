//! `receive`: the services that scan the mailbox, and the wait with its timeout.
//!
//! Most timeouts never expire, so a receive that ends leaves its alarm set. A later receive with a
//! later deadline needs no new one: when the old alarm goes off it is set again for what is left.

use std::cell::Cell;

use super::Wait;
use super::mailbox::Message;
use super::signal::Parcel;
use crate::prelude::*;
use crate::process::Stop;
use crate::time::{clock, timers};

/// While fewer messages wait, a new one is put straight on the heap.
const SHORT_QUEUE: usize = 16;
const NO_TIME: u64 = 0;
const EXPIRED: u64 = 1;

/// Where messages wait. It shows only in what counts towards `max_heap_size`.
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

impl Process {
    #[inline]
    fn push_message(&self, message: Message, priority: bool) {
        let mut mailbox = self.actor.mailbox.borrow_mut();
        if priority {
            mailbox.push_priority(message)
        } else {
            mailbox.push(message)
        }
        self.end_wait(Wait::Message);
    }

    #[inline]
    fn takes_messages_on_heap(&self) -> bool {
        match self.actor.placement.get() {
            // That pays if the message will soon be received.
            Placement::Cheapest => {
                matches!(self.actor.wait.get(), Wait::Nothing | Wait::Message)
                    && self.actor.mailbox.borrow().len() < SHORT_QUEUE
            }
            placement => placement == Placement::OnHeap,
        }
    }

    #[inline]
    pub(super) fn accept_owned(&self, parcel: Parcel, priority: bool) {
        if parcel.may_share_literals {
            self.note_any_area();
        }
        let message = match self.actor.placement.get() {
            Placement::OnHeap => Message::OnHeap(Root::new(parcel.term.copy_to(self))),
            _ => Message::OffHeap(parcel.term),
        };
        self.push_message(message, priority);
    }

    /// Adds a copy of a term that lies anywhere to the mailbox.
    #[inline]
    pub(super) fn accept_copy(&self, message: Term<'_>, priority: bool) {
        match self.takes_messages_on_heap() {
            true => self.push_message(Message::OnHeap(Root::new(self.copy(message))), priority),
            false => self.accept_owned(Parcel::new(message), priority),
        }
    }

    /// Adds a term of this process's heap to the mailbox.
    #[inline]
    pub(super) fn accept_own(&self, message: Term<'_>, priority: bool) {
        match self.takes_messages_on_heap() {
            true => self.push_message(Message::OnHeap(Root::new(message)), priority),
            false => self.accept_owned(Parcel::new(message), priority),
        }
    }

    /// Has the running process send itself a term of its heap.
    pub fn send_self(&self, message: Term<'_>) {
        self.catch_up();
        self.accept_own(message, false);
    }

    pub(super) fn handle_alarm(&self, time: u64) {
        let Timeout { deadline, alarm } = &self.actor.timeout;
        if alarm.get() != time {
            return;
        }
        alarm.set(NO_TIME);
        if deadline.get() > time {
            self.set_alarm(deadline.get());
        } else if deadline.get() != NO_TIME {
            deadline.set(EXPIRED);
            if matches!(self.actor.wait.get(), Wait::Message | Wait::Timeout) {
                // The wait has left `false` as its result.
                self.set_register(0, Term::boolean(true));
                self.actor.wait.set(Wait::Nothing);
            }
        }
    }

    fn set_alarm(&self, time: u64) {
        let earlier = self.actor.timeout.alarm.replace(time);
        timers::move_alarm(self.pid(), (earlier != NO_TIME).then_some(earlier), Some(time));
    }

    #[inline]
    pub(super) fn cancel_alarm(&self) {
        let alarm = self.actor.timeout.alarm.replace(NO_TIME);
        if alarm != NO_TIME {
            timers::move_alarm(self.pid(), Some(alarm), None);
        }
    }

    #[inline(always)]
    fn message_at_cursor(&self) -> Option<Term<'_>> {
        self.actor.mailbox.borrow_mut().peek(self, self.actor.placement.get() != Placement::OffHeap)
    }

    #[inline]
    fn end_receive(&self) {
        self.actor.timeout.deadline.set(NO_TIME);
        self.actor.has_scanned.set(false);
    }

    #[inline]
    fn abandon_receive(&self) {
        self.actor.mailbox.borrow_mut().rewind();
        self.end_receive();
    }
}

#[inline(always)]
fn peek(process: &Process) -> Option<Term<'_>> {
    let message = process.message_at_cursor();
    if message.is_some() {
        return message;
    }
    process.actor.has_scanned.set(true);
    if process.has_signals() { peek_at_newcomers(process) } else { None }
}

#[inline(never)]
fn peek_at_newcomers(process: &Process) -> Option<Term<'_>> {
    // A flood of messages must not put off a timeout for ever.
    if process.actor.timeout.deadline.get() == EXPIRED {
        return None;
    }
    process.catch_up();
    process.message_at_cursor()
}

#[inline]
fn wait<'p>(process: &'p Process, timeout: Term<'p>) -> StepResult<'p> {
    let Timeout { deadline, alarm } = &process.actor.timeout;
    if timeout != atom!("infinity") {
        let Some(milliseconds) = timeout.as_integer::<u32>() else {
            process.abandon_receive();
            return Err(process.fail_in_caller(atom!("timeout_value")));
        };
        if milliseconds == 0 || deadline.get() == EXPIRED {
            return Ok(Term::boolean(true).into());
        }
        if deadline.get() == NO_TIME {
            deadline.set(clock::now() + u64::from(milliseconds) * clock::MILLISECOND);
            if alarm.get() == NO_TIME || alarm.get() > deadline.get() {
                process.set_alarm(deadline.get());
            }
        }
    }
    let has_clauses = process.actor.has_scanned.get();
    if has_clauses && process.actor.mailbox.borrow().has_unseen() {
        return Ok(Term::boolean(false).into());
    }
    process.actor.wait.set(if has_clauses { Wait::Message } else { Wait::Timeout });
    Ok(Step::Pause(Stop::Suspended, Term::boolean(false)))
}

#[inline]
fn with_reference(reference: Term<'_>, action: impl FnOnce(u64)) {
    if let Some(reference) = reference.as_reference() {
        action(reference.id);
    }
}

services! {
    terms "receive_peek"(process) => peek(process);
    terms "receive_skip"(process) => {
        process.actor.mailbox.borrow_mut().skip();
        process.charge(1);
    };
    terms "receive_accept"(process) => {
        process.actor.mailbox.borrow_mut().accept();
        process.end_receive();
    };
    terms "receive_timeout"(process) => process.abandon_receive();
    terms "marker_reserve"(process) =>
        Term::count(process.actor.mailbox.borrow().arrivals() as usize);
    terms "marker_bind"(process, marker, reference) => with_reference(reference, |reference| {
        if let Some(arrivals) = marker.as_usize() {
            process.actor.mailbox.borrow_mut().bind_marker(reference, arrivals as u32);
        }
    });
    terms "marker_use"(process, reference) => with_reference(reference, |reference| {
        process.actor.mailbox.borrow_mut().use_marker(reference);
    });
    terms "marker_clear"(process, reference) => with_reference(reference, |reference| {
        process.actor.mailbox.borrow_mut().clear_marker(reference);
    });
}

natives! {
    suspending "joist" "wait" 1 => wait;
}
