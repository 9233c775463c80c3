//! What a traced process holds, and how its trace messages are sent.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use joist_bifs::for_tracing::{timestamp, unique_integer, unique_microsecond};
use joist_vm::actor::{self, Pid, remote};
use joist_vm::prelude::*;
use joist_vm::time::clock;
use joist_vm::{scheduler, trace};
use smallvec::SmallVec;

use crate::flags::Flags;
use crate::meters::Metering;
use crate::session::Session;

#[derive(Default)]
pub struct Tracee {
    attachments: RefCell<Vec<Attachment>>,
    /// The [generation](crate::patterns::generation) of patterns whose probes it cannot bypass.
    pub settled_in: Cell<Option<usize>>,
    pub meterings: RefCell<Vec<Metering>>,
}

/// A process's flags in one session.
#[derive(Clone)]
pub struct Attachment {
    pub session: Arc<Session>,
    pub tracer: Pid,
    pub flags: Flags,
}

/// Those whose session and tracer still exist. The others are forgotten.
fn with_attachments<R>(env: Env<'_>, action: impl FnOnce(&mut Vec<Attachment>) -> R) -> Option<R> {
    let mut all = trace::state::<Tracee>(env)?.attachments.borrow_mut();
    let is_alive = |tracer| tracer == env.pid() || actor::is_alive(tracer);
    all.retain(|attachment| attachment.session.is_alive() && is_alive(attachment.tracer));
    Some(action(&mut all))
}

pub fn attachments(env: Env<'_>) -> SmallVec<[Attachment; 2]> {
    with_attachments(env, |all| all.iter().cloned().collect()).unwrap_or_default()
}

pub fn attachment(env: Env<'_>, session_id: Term<'_>) -> Option<Attachment> {
    with_attachments(env, |all| all.iter().find(|it| it.session.id == session_id).cloned())?
}

pub fn has_flag(env: Env<'_>, flag: Flags) -> bool {
    with_attachments(env, |all| all.iter().any(|it| it.flags.has_any(flag))) == Some(true)
}

/// A change of a process's flags in one session.
#[derive(Clone)]
pub struct Change {
    pub session: Arc<Session>,
    /// It takes the place of the one that the process has.
    pub tracer: Option<Pid>,
    pub off: Flags,
    pub on: Flags,
}

impl Change {
    pub fn adding(Attachment { session, tracer, flags }: Attachment) -> Self {
        Self { session, tracer: Some(tracer), off: Flags::NONE, on: flags }
    }

    /// Gives whether anything changed.
    pub fn apply(&self, env: Env<'_>) -> bool {
        let old = attachment(env, self.session.id).map(|it| (it.flags, it.tracer));
        let new = self.applied_to(old);
        if new != old {
            let (tracee, session) = (trace::state_or_default::<Tracee>(env), self.session.clone());
            let mut all = tracee.attachments.borrow_mut();
            all.retain(|attachment| attachment.session.id != session.id);
            all.extend(new.map(|(flags, tracer)| Attachment { session, tracer, flags }));
            tracee.settled_in.set(None);
            trace::reconsider(env);
        }
        new != old
    }

    /// Applies it to another process, in order with the caller's other signals.
    pub fn send_to(self, pid: Pid) {
        remote::signal(pid, move |process| _ = process.map(|process| self.apply(process)));
    }

    pub fn applied_to(&self, old: Option<(Flags, Pid)>) -> Option<(Flags, Pid)> {
        let flags = old.map_or(Flags::NONE, |old| old.0).without(self.off) | self.on;
        Some((flags, self.tracer.or(old.map(|old| old.1))?)).filter(|_| flags != Flags::NONE)
    }

    /// As [`Change::apply`], unless that would take the process from another tracer.
    pub fn apply_unless_taken(&self, env: Env<'_>) -> bool {
        let present = attachment(env, self.session.id).map(|it| it.tracer);
        let is_taken = present.zip(self.tracer).is_some_and(|(old, new)| old != new);
        if !is_taken {
            self.apply(env);
        }
        !is_taken
    }
}

/// Whether a tracer may learn anything of the process. It is never told of itself.
pub fn is_visible(env: Env<'_>, tracer: Pid) -> bool {
    tracer != env.pid() && !trace::is_sensitive(env)
}

impl Attachment {
    pub fn send(&self, env: Env<'_>, parts: &[Term<'_>]) {
        send(env, self.tracer, self.flags, parts);
    }
}

/// Sends `{trace, Pid, Parts...}`, with what the flags add to it.
pub fn send(env: Env<'_>, tracer: Pid, flags: Flags, parts: &[Term<'_>]) {
    if !is_visible(env, tracer) {
        return;
    }
    scratch_heap!(heap);
    let time = time_for(heap, flags);
    let tag = if time.is_some() { atom!("trace_ts") } else { atom!("trace") };
    let scheduler = (flags.has_any(Flags::SCHEDULER_ID))
        .then(|| Term::count(scheduler::current_core().map_or(0, |core| core + 1)));
    let ending: SmallVec<[_; 2]> = scheduler.into_iter().chain(time).collect();
    actor::send(tracer, heap.tuple_concat(&[&[tag, env.pid().term()], parts, &ending]));
}

fn time_for(heap: Heap<'_>, flags: Flags) -> Option<Term<'_>> {
    let monotonic = || heap.integer(clock::monotonic_time());
    if flags.has_any(Flags::TIMESTAMP) {
        Some(timestamp(heap, unique_microsecond()))
    } else if flags.has_any(Flags::STRICT_MONOTONIC_TIMESTAMP) {
        Some(heap.tuple(&[monotonic(), unique_integer(heap, Term::NIL).ok()?]))
    } else {
        flags.has_any(Flags::MONOTONIC_TIMESTAMP).then(monotonic)
    }
}
