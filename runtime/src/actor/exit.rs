//! The end of a process. What it held is released before anyone can hear that it has ended.

use super::link::{Link, break_link};
use super::monitor::Watch;
use super::table::Owned;
use super::{Pid, Signal, control, registry, report};
use crate::prelude::*;
use crate::process::Stop;
use crate::scheduler;

/// Releases something that a process holds, such as its tables.
pub type ExitHook = fn(&mut Process);

pub type OnEnd = Box<dyn FnOnce(&Process, Ending<'_>) + Send>;

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    /// See [`Process::result`].
    Returned,
    /// See [`Process::exception`].
    Raised,
    /// A signal or a limit ended the process, with this reason.
    Killed(Term<'a>),
}

/// As [`Process::on_exit`], for any process. Gives `false` if it is dead.
pub fn on_exit_of(pid: Pid, hook: ExitHook) -> bool {
    Signal::ExitHook(hook).try_send_to(pid).is_ok()
}

impl Process {
    /// Has `hook` called once when the process ends, before its links and monitors are told.
    pub fn on_exit(&self, hook: ExitHook) {
        let hooks = &mut self.actor.rare().exit_hooks;
        if !hooks.iter().any(|known| std::ptr::fn_addr_eq(*known, hook)) {
            hooks.push(hook);
        }
    }

    /// Has the scheduler end the process, with no handler run. The first reason counts.
    #[cold]
    pub fn doom(&self, reason: OwnedTerm) {
        if !self.actor.is_exiting.replace(true) {
            self.actor.rare().exit_reason = reason;
        }
    }

    /// Has `action` told how the process ends, in place of the report of a crash.
    pub fn on_end(&self, action: impl FnOnce(&Process, Ending<'_>) + Send + 'static) {
        self.actor.rare().on_end = Some(Box::new(action));
    }

    /// Drops a value once the process has ended and everyone has been told.
    pub fn keep_until_gone(&self, value: impl Send + 'static) {
        self.actor.rare().keepsakes.push(Box::new(value));
    }

    /// Reports the end of the process, and gives its exit reason.
    #[inline]
    fn conclude(&self, stop: Stop) -> OwnedTerm {
        let (signalled, on_end) = self.actor.rare.get().map_or_else(Default::default, |rare| {
            let mut rare = rare.borrow_mut();
            (std::mem::take(&mut rare.exit_reason), rare.on_end.take())
        });
        let (ending, reason) = match stop {
            _ if self.actor.is_exiting() => (Ending::Killed(signalled.term()), signalled.term()),
            Stop::Raised => (Ending::Raised, self.reason_of_exception(on_end.is_none())),
            _ => (Ending::Returned, atom!("normal")),
        };
        if let Some(on_end) = on_end {
            on_end(self, ending);
        }
        reason.into()
    }

    fn reason_of_exception(&self, reports: bool) -> Term<'_> {
        let error = match self.class_and_reason() {
            (Class::Exit, reason) => return reason,
            (Class::Throw, value) => self.tuple(&[atom!("nocatch"), value]),
            (Class::Error, reason) => reason,
        };
        let reason = self.tuple(&[error, self.exception().2]);
        if reports {
            report::crash(self, reason);
        }
        reason
    }

    fn tell_relations(&self, reason: Term<'_>) {
        let this = self.pid();
        let mut relations = self.actor.relations.borrow_mut();
        relations.links.drain(|peer, link| {
            if matches!(link, Link::Active { .. }) {
                break_link(this.into(), peer, reason);
            }
        });
        relations.watchers.drain(|reference, watcher| {
            Signal::Down { reference, reason: reason.into() }.send_to(watcher);
        });
        relations.watches.drain(|reference, watch| {
            Watch::withdraw(watch.subject, watch.target, reference);
        });
    }
}

impl Owned {
    /// Ends a process that was doomed, or else whose slice ended with `stop`.
    pub fn end(mut self, stop: Stop) {
        // A monitor or a link that was made in time learns the true reason.
        if self.has_signals() {
            self.handle_signals();
        }
        let reason = self.conclude(stop);
        self.actor.is_exiting.set(true);
        self.task.take();
        self.cancel_alarm();
        registry::release(&self);
        let mut late = Vec::new();
        if self.actor.rare.get().is_some() {
            late = self.take_postponed();
            release_holdings(&mut self, &late);
        }
        let (mut process, untaken) = self.retire();
        if !untaken.is_empty() {
            release_holdings(&mut process, &untaken);
        }
        process.tell_relations(reason.term());
        late.into_iter().chain(untaken).for_each(|signal| signal.refuse(process.pid()));
        let messages = process.actor.mailbox.get_mut().len();
        scheduler::dispose(process, messages);
    }
}

/// Runs the exit hooks, also those that came among signals too late to be handled.
#[cold]
fn release_holdings(process: &mut Process, late: &[Signal]) {
    for signal in late {
        if let Signal::ExitHook(hook) = signal {
            process.on_exit(*hook);
        }
    }
    let hooks = std::mem::take(&mut process.actor.rare().exit_hooks);
    hooks.into_iter().for_each(|hook| hook(process));
    control::resume_all(process);
}
