//! Process exit. A process's resources are released before anyone can learn that it has exited.

use super::link::{Link, break_link, break_traced_link};
use super::signal::{self, Signal};
use super::table::Owned;
use super::{Actor, Pid, monitor, receive, registry, remote, report, suspension};
use crate::prelude::*;
use crate::process::{self, Stop};
use crate::trace::{self, Event};
use crate::{exception, scheduler};

/// Releases something that a process holds, such as its tables.
pub type ExitHook = fn(Pid);

pub(super) type OnEnd = Box<dyn for<'p> FnOnce(Env<'p>, Ending<'p>) + Send>;

pub(super) type OnExit = Box<dyn FnOnce(Foreign<'_>) + Send>;

#[derive(Clone, Copy)]
pub enum Ending<'p> {
    Returned(Term<'p>),
    Raised {
        class: Class,
        reason: Term<'p>,
        trace: Term<'p>,
    },
    /// A signal or a limit ended the process, with this reason.
    Killed(Term<'p>),
}

/// Registers `hook` to run once when the process exits, before links and monitors are notified.
pub fn add_hook(env: Env<'_>, hook: ExitHook) {
    let hooks = &mut env.actor().cold().exit_hooks;
    if !hooks.iter().any(|known| std::ptr::fn_addr_eq(*known, hook)) {
        hooks.push(hook);
    }
}

/// As [`add_hook`], for any process. Returns `false` if that has exited.
pub fn add_hook_to(pid: Pid, hook: ExitHook) -> bool {
    Signal::ExitHook(hook).try_send_to(pid).is_ok()
}

/// Registers `action` to receive the way the process ends. It replaces the crash report.
pub fn on_end(env: Env<'_>, action: impl for<'p> FnOnce(Env<'p>, Ending<'p>) + Send + 'static) {
    env.actor().cold().on_end = Some(Box::new(action));
}

/// As [`add_hook`], for an action that needs the exit reason.
pub fn on_exit(env: Env<'_>, action: impl FnOnce(Foreign<'_>) + Send + 'static) {
    env.actor().cold().on_exit.push(Box::new(action));
}

/// Keeps a value until the process has exited and its links and monitors have been notified.
pub fn drop_last(env: Env<'_>, value: impl Send + 'static) {
    env.actor().cold().dropped_last.push(Box::new(value));
}

/// Kills the process at its next safe point, without running handlers. The first reason wins.
pub fn kill(env: Env<'_>, reason: Term<'_>) {
    env.actor().mark_exiting(reason.into());
    if env.process().is_running() {
        signal::stop_if_needed(env);
    }
}

/// Returns `result` from a native, or yields to the scheduler if the native has killed its caller.
pub fn return_unless_exiting<'p>(env: Env<'p>, result: Term<'p>) -> Step<'p> {
    if env.actor().is_exiting() { Step::yield_with(result) } else { result.into() }
}

/// Reports the end of the process, and gives its exit reason.
#[inline]
fn report_end(env: Env<'_>, stop: Stop) -> OwnedTerm {
    let (signalled, on_end) = env.actor().cold.get().map_or_else(Default::default, |cold| {
        let mut cold = cold.borrow_mut();
        (std::mem::take(&mut cold.exit_reason), cold.on_end.take())
    });
    let is_killed = env.actor().is_exiting();
    let reason = match stop {
        _ if is_killed => signalled,
        Stop::Raised => reason_of_exception(env, on_end.is_none()).into(),
        _ => atom!("normal").into(),
    };
    if let Some(on_end) = on_end {
        let ending = match stop {
            _ if is_killed => Ending::Killed(reason.copy_to(env.heap())),
            Stop::Raised => {
                let (class, reason, trace) = exception::last(env);
                Ending::Raised { class, reason, trace }
            }
            _ => Ending::Returned(process::result(env)),
        };
        on_end(env, ending);
    }
    reason
}

fn reason_of_exception(env: Env<'_>, reports: bool) -> Term<'_> {
    let error = match exception::class_and_reason(env) {
        (Class::Exit, reason) => return reason,
        (Class::Throw, value) => env.tuple(&[atom!("nocatch"), value]),
        (Class::Error, reason) => reason,
    };
    let reason = env.tuple(&[error, exception::last(env).2]);
    if reports {
        report::crash(env, reason);
    }
    reason
}

fn signal_relations(actor: &Actor, reason: Foreign<'_>) {
    let this = actor.pid();
    let mut relations = actor.relations();
    relations.links.drain(|peer, link| match link {
        Link::Unlinking(_) => {}
        _ if actor.trace.get().is_some() => break_traced_link(actor, peer, reason),
        _ => break_link(this.into(), peer, reason),
    });
    relations.monitored_by.drain(|reference, watcher| {
        monitor::notify_watcher(watcher, reference, reason);
    });
    relations.monitors.drain(|reference, monitor| {
        monitor::notify_target(monitor.subject, monitor.target, reference);
    });
}

/// Ends a process that is marked as exiting, or else whose slice ended with `stop`.
pub(crate) fn terminate(owned: Owned, stop: Stop) {
    let (reason, late) = owned.process().enter(|env| {
        let actor = env.actor();
        // Handle pending links and monitors first, so that they get the real reason, not `noproc`.
        if actor.has_signals() {
            signal::handle_inbox(env);
        }
        let reason = report_end(env, stop);
        actor.is_exiting.set(true);
        if trace::is_traced(env) {
            note_exit(env, &reason);
        }
        env.process().task.take();
        receive::cancel_alarm(actor);
        registry::release(actor);
        let mut late = Vec::new();
        if actor.cold.get().is_some() {
            late = signal::take_postponed(actor);
            run_hooks(env, &late);
            let actions = std::mem::take(&mut actor.cold().on_exit);
            actions.into_iter().for_each(|action| action(reason.term()));
            remote::cut_ties(actor, reason.term());
        }
        (reason, late)
    });
    let (process, untaken) = owned.remove();
    if !untaken.is_empty() {
        process.enter(|env| run_hooks(env, &untaken));
    }
    signal_relations(&process.actor, reason.term());
    late.into_iter().chain(untaken).for_each(|signal| signal.bounce(process.actor.pid()));
    let messages = process.enter(|env| env.roots().mailbox.borrow().len());
    scheduler::dispose(process, messages);
}

#[cold]
fn note_exit(env: Env<'_>, reason: &OwnedTerm) {
    reason.term().inspect(|reason| trace::note(env, || Event::Process(atom!("exit"), reason)));
    if let Some(name) = registry::name_of(env) {
        trace::note(env, || Event::Process(atom!("unregister"), name));
    }
    trace::note(env, || Event::Exited);
}

/// Runs the exit hooks, including those in signals that arrived too late to be handled.
#[cold]
fn run_hooks(env: Env<'_>, late: &[Signal]) {
    for signal in late {
        if let Signal::ExitHook(hook) = signal {
            add_hook(env, *hook);
        }
    }
    let hooks = std::mem::take(&mut env.actor().cold().exit_hooks);
    hooks.into_iter().for_each(|hook| hook(env.pid()));
    suspension::resume_all(env.actor());
}
