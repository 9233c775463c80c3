//! Signals: how they reach a process, and what each one does there.
//!
//! A process handles its signals in order, before each slice and when a receive runs out of
//! messages. An idle process has them handled by their senders, which spares it a turn.

use std::cell::Cell;

use super::answer::Visit;
use super::link::Cause;
use super::table::{self, Owned};
use super::{Peer, Pid, Wait};
use crate::prelude::*;
use crate::process::Stop;
use crate::scheduler;

/// An inbox that has grown past this is not kept for another process.
const LARGEST_SPARE_INBOX: usize = 256;

/// A message on its way.
pub struct Parcel {
    pub term: OwnedTerm,
    pub may_share_literals: bool,
}

impl Parcel {
    #[inline]
    pub fn new(message: Term<'_>) -> Self {
        let (term, may_share_literals) = OwnedTerm::for_mailbox(message);
        Self { term, may_share_literals }
    }
}

pub enum Signal {
    Message(Parcel),
    /// A message that counts only if the alias is still active.
    Aliased {
        alias: u64,
        message: Parcel,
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
    Unlinked(Pid, u32),
    /// A port has dropped its link, and wants no acknowledgement.
    Released(Peer),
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
    /// An answer is ready.
    Wake,
    Visit(Visit),
    ExitHook(super::ExitHook),
}

impl Signal {
    /// Sends the signal, from any thread. If the process is dead it answers as the dead do.
    pub fn send_to(self, to: Pid) {
        if let Err(signal) = self.try_send_to(to) {
            signal.refuse(to);
        }
    }

    /// Gives the signal back if the process is dead.
    pub fn try_send_to(self, to: Pid) -> Result<(), Self> {
        let Some(slot) = table::find(to) else { return Err(self) };
        match slot.deliver(to, self) {
            None => {}
            Some((None, signal)) => return Err(signal),
            Some((Some(mut process), signal)) => {
                process.handle(signal);
                process.receive_visits();
                release(process);
            }
        }
        Ok(())
    }

    pub(super) fn refuse(self, dead: Pid) {
        let reason = OwnedTerm::new(atom!("noproc"));
        match self {
            Self::Link(peer) => super::link::break_link(dead.into(), peer, reason.term()),
            Self::Unlink(from, number) => Self::Unlinked(dead, number).send_to(from),
            Self::Monitor { reference, watcher } => {
                Self::Down { reference, reason }.send_to(watcher)
            }
            _ => {}
        }
    }
}

/// Passes on a process that was claimed: to a run queue, or back to rest.
#[inline]
pub(super) fn release(process: Owned) {
    if process.actor.needs_turn() {
        scheduler::enqueue(process);
    } else if let Err(process) = process.go_idle() {
        scheduler::enqueue(process);
    }
}

impl Process {
    #[inline]
    pub fn has_signals(&self) -> bool {
        self.actor.slot().gate.has_signals()
    }

    /// Handles the signals in the inbox. Those that need the process at rest are postponed.
    #[inline(never)]
    pub fn handle_signals(&self) {
        thread_local! {
            static SPARE: Cell<Vec<Signal>> = const { Cell::new(Vec::new()) };
        }
        let mut signals = SPARE.take();
        self.actor.slot().gate.take(&mut signals);
        signals.drain(..).for_each(|signal| self.handle(signal));
        if signals.capacity() <= LARGEST_SPARE_INBOX {
            SPARE.set(signals);
        }
    }

    /// As [`Process::handle_signals`], for a process that is running.
    #[inline]
    pub(super) fn catch_up(&self) {
        if self.has_signals() {
            self.handle_signals();
            self.stop_if_needed();
        }
    }

    /// Ends the slice at the next safe point, if a signal has left work for the scheduler.
    #[inline]
    pub fn stop_if_needed(&self) {
        if self.actor.is_exiting() || self.actor.has_postponed.get() {
            self.stop_with(Stop::Preempted);
            self.interrupt();
        }
    }

    /// Takes a signal that the running process has sent to itself, after those that came before.
    pub(super) fn signal_self(&self, signal: Signal) {
        self.catch_up();
        self.handle(signal);
        self.stop_if_needed();
    }

    #[inline]
    fn handle(&self, signal: Signal) {
        if self.actor.is_exiting() {
            return self.postpone(signal);
        }
        match signal {
            Signal::Message(message) => self.accept_owned(message, false),
            Signal::Aliased { alias, message, priority } => {
                if let Some(takes_priority) = self.use_alias(alias) {
                    self.accept_owned(message, priority && takes_priority);
                }
            }
            Signal::Exit { from, reason, cause } => self.handle_exit(from, reason, cause),
            Signal::Link(peer) => self.handle_link(peer),
            Signal::Unlink(from, number) => self.handle_unlink(from, number),
            Signal::Unlinked(from, number) => self.handle_unlinked(from, number),
            Signal::Released(port) => self.remove_link_if(port, |_| true),
            Signal::Monitor { reference, watcher } => {
                self.actor.relations.borrow_mut().watchers.add(reference, watcher);
            }
            Signal::Demonitor(reference) => {
                self.actor.relations.borrow_mut().watchers.remove(reference);
            }
            Signal::Down { reference, reason } => self.handle_down(reference, &reason),
            Signal::Alarm(time) => self.handle_alarm(time),
            Signal::Wake => self.end_wait(Wait::Answer),
            Signal::Visit(_) => self.postpone(signal),
            Signal::ExitHook(hook) => self.on_exit(hook),
        }
    }

    #[inline]
    pub(super) fn end_wait(&self, wait: Wait) {
        if self.actor.wait.get() == wait {
            self.actor.wait.set(Wait::Nothing);
        }
    }

    #[cold]
    fn postpone(&self, signal: Signal) {
        self.actor.rare().postponed.push(signal);
        self.actor.has_postponed.set(true);
    }

    /// Lets in the visits that waited for the process to be at rest.
    #[inline]
    pub fn receive_visits(&mut self) {
        if self.actor.has_postponed.get() && !self.actor.is_exiting() {
            for signal in self.take_postponed() {
                match signal {
                    Signal::Visit(visit) if !self.actor.is_exiting() => visit(self),
                    other => self.handle(other),
                }
            }
        }
    }

    #[cold]
    pub(super) fn take_postponed(&self) -> Vec<Signal> {
        self.actor.has_postponed.set(false);
        std::mem::take(&mut self.actor.rare().postponed)
    }
}
