//! Signals: how they reach a process, and what each one does there.
//!
//! A process handles its signals in order, before each slice and when a receive runs out of
//! messages. A signal for an idle process is handled by its sender, which saves scheduling it.

use std::cell::Cell;

use super::link::{self, Cause};
use super::request::SystemTask;
use super::table::{self, Owned};
use super::{Actor, Peer, Pid, Wait, alias, exit, monitor, receive, remote, system_monitor};
use crate::prelude::*;
use crate::process::{Pinned, Stop};
use crate::scheduler;

/// The largest inbox buffer that a thread keeps for reuse.
const LARGEST_SPARE_INBOX: usize = 256;

/// A message in transit.
pub struct Envelope {
    pub term: OwnedTerm,
    pub may_share_literals: bool,
}

impl Envelope {
    #[inline]
    #[allow(unsafe_code)]
    pub fn new(message: Foreign<'_>) -> Self {
        // SAFETY: an envelope goes straight to a mailbox, where the literal collector looks.
        let (term, may_share_literals) = unsafe { OwnedTerm::sharing_areas(message) };
        Self { term, may_share_literals }
    }
}

pub enum Signal {
    Message(Envelope),
    /// A message to an alias. It is dropped unless the alias is still active.
    Aliased {
        alias: u64,
        message: Envelope,
        priority: bool,
    },
    Exit {
        from: Peer,
        reason: OwnedTerm,
        cause: Cause,
    },
    Link(Peer),
    /// The number pairs it with its acknowledgement.
    Unlink(Pid, u32),
    UnlinkAck(Pid, u32),
    /// A port has dropped its link, and wants no acknowledgement.
    PortUnlink(Peer),
    Monitor {
        reference: u64,
        watcher: Pid,
    },
    Demonitor(u64),
    Down {
        reference: u64,
        reason: OwnedTerm,
    },
    /// The alarm that a receive set for this time has gone off.
    Alarm(u64),
    /// The reply to a request is ready.
    Wake,
    SystemTask(SystemTask),
    ExitHook(exit::ExitHook),
    Remote(remote::Arrival),
}

impl Signal {
    /// Sends the signal, from any thread. If the process has exited, the signal
    /// [bounces](Self::bounce).
    pub fn send_to(self, to: Pid) {
        if let Err(signal) = self.try_send_to(to) {
            signal.bounce(to);
        }
    }

    /// Sends the signal, or returns it if the process has exited.
    pub fn try_send_to(self, to: Pid) -> Result<(), Self> {
        let Some(slot) = table::find(to) else { return Err(self) };
        match slot.deliver(to, self) {
            None => {}
            Some((None, signal)) => return Err(signal),
            Some((Some(mut process), signal)) => {
                process.enter(|env| handle(env, signal));
                run_system_tasks(process.process_mut());
                release(process);
            }
        }
        Ok(())
    }

    /// Replies for a process that has exited: `noproc` to a link or a monitor, and an
    /// acknowledgement to an unlink.
    pub(super) fn bounce(self, dead: Pid) {
        let reason = OwnedTerm::new(atom!("noproc"));
        match self {
            Self::Link(peer) => link::break_link(dead.into(), peer, reason.term()),
            Self::Unlink(from, number) => Self::UnlinkAck(dead, number).send_to(from),
            Self::Monitor { reference, watcher } => {
                monitor::notify_watcher(watcher, reference, reason.term());
            }
            Self::Remote(action) => action(None),
            _ => {}
        }
    }
}

/// Releases a process that a sender has claimed: it joins a run queue, or becomes idle again.
#[inline]
pub(super) fn release(process: Owned) {
    if process.process().actor.needs_turn() {
        return scheduler::enqueue(process);
    }
    system_monitor::note_signal(&process);
    process.go_idle().unwrap_or_else(scheduler::enqueue);
}

/// Handles the signals in the inbox. System tasks are postponed to the end of the slice.
#[inline(never)]
pub fn handle_inbox(env: Env<'_>) {
    thread_local! {
        static SPARE: Cell<Vec<Signal>> = const { Cell::new(Vec::new()) };
    }
    let mut signals = SPARE.take();
    env.actor().slot().gate.take(&mut signals);
    signals.drain(..).for_each(|signal| handle(env, signal));
    if signals.capacity() <= LARGEST_SPARE_INBOX {
        SPARE.set(signals);
    }
}

/// As [`handle_inbox`], for a process that is running.
#[inline]
pub(super) fn handle_pending(env: Env<'_>) {
    if env.actor().has_signals() {
        handle_inbox(env);
        stop_if_needed(env);
    }
}

/// Ends the slice at the next safe point, if a signal has left work for the scheduler.
#[inline]
pub(super) fn stop_if_needed(env: Env<'_>) {
    if env.actor().is_exiting() || env.actor().has_postponed.get() {
        stop_soon(env);
    }
}

/// Ends the slice at the next safe point.
#[inline]
pub(super) fn stop_soon(env: Env<'_>) {
    env.process().stop_with(Stop::Preempted);
    env.process().heap.interrupt();
}

/// Handles a signal from the running process to itself, after those that came before.
pub(super) fn send_to_self(env: Env<'_>, signal: Signal) {
    handle_pending(env);
    handle(env, signal);
    stop_if_needed(env);
}

#[inline]
pub(crate) fn handle(env: Env<'_>, signal: Signal) {
    let actor = env.actor();
    if actor.is_exiting() {
        return postpone(actor, signal);
    }
    match signal {
        Signal::Message(message) => receive::deliver_envelope(env, message, false),
        Signal::Aliased { alias, message, priority } => {
            if let Some(takes_priority) = alias::admit_message(actor, alias) {
                receive::deliver_envelope(env, message, priority && takes_priority);
            }
        }
        Signal::Exit { from, reason, cause } => link::handle_exit(env, from, reason, cause),
        Signal::Link(peer) => link::handle_link(env, peer),
        Signal::Unlink(from, number) => link::handle_unlink(env, from, number),
        Signal::UnlinkAck(from, number) => link::handle_unlink_ack(actor, from, number),
        Signal::PortUnlink(port) => _ = link::remove_if(actor, port, |_| true),
        Signal::Monitor { reference, watcher } => {
            actor.relations().monitored_by.add(reference, watcher);
        }
        Signal::Demonitor(reference) => _ = actor.relations().monitored_by.remove(reference),
        Signal::Down { reference, reason } => monitor::handle_down(env, reference, &reason),
        Signal::Alarm(time) => receive::handle_alarm(env, time),
        Signal::Wake => actor.end_wait(Wait::Reply),
        Signal::SystemTask(_) => postpone(actor, signal),
        Signal::ExitHook(hook) => exit::add_hook(env, hook),
        Signal::Remote(action) => action(Some(env)),
    }
}

#[cold]
fn postpone(actor: &Actor, signal: Signal) {
    actor.cold().postponed.push(signal);
    actor.has_postponed.set(true);
}

/// Runs the system tasks that waited for the end of a slice.
#[inline]
pub fn run_system_tasks(process: &mut Pinned) {
    if process.actor.has_postponed.get() && !process.actor.is_exiting() {
        for signal in take_postponed(&process.actor) {
            match signal {
                Signal::SystemTask(task) if !process.actor.is_exiting() => task(process),
                other => process.enter(|env| handle(env, other)),
            }
        }
    }
}

#[cold]
pub(super) fn take_postponed(actor: &Actor) -> Vec<Signal> {
    actor.has_postponed.set(false);
    std::mem::take(&mut actor.cold().postponed)
}
