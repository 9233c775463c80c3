//! What a traced process holds, and how its trace messages are sent.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use joist_bifs::for_tracing::{Stamp, Tracer};
use joist_vm::actor::{self, Pid, remote};
use joist_vm::prelude::*;
use joist_vm::{scheduler, trace};
use smallvec::SmallVec;

use crate::flags::Flags;
use crate::meters::Metering;
use crate::session::Session;

/// The flag `cpu_timestamp`, which holds for all processes or none.
pub static USES_CPU_TIME: AtomicBool = AtomicBool::new(false);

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
    pub tracer: Tracer,
    pub flags: Flags,
}

/// Those whose session and tracer still exist. The others are forgotten.
fn with_attachments<R>(env: Env<'_>, action: impl FnOnce(&mut Vec<Attachment>) -> R) -> Option<R> {
    let mut all = trace::state::<Tracee>(env)?.attachments.borrow_mut();
    all.retain(|it| it.session.is_alive() && it.tracer.is_active(env.pid().term()));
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
    pub tracer: Option<Tracer>,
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
        let new = self.applied_to(old.clone());
        let has_changed = new != old;
        if has_changed {
            let (tracee, session) = (trace::state_or_default::<Tracee>(env), self.session.clone());
            let mut all = tracee.attachments.borrow_mut();
            all.retain(|attachment| attachment.session.id != session.id);
            all.extend(new.map(|(flags, tracer)| Attachment { session, tracer, flags }));
            tracee.settled_in.set(None);
            trace::reconsider(env);
        }
        has_changed
    }

    /// Applies it to another process, in order with the caller's other signals.
    pub fn send_to(self, pid: Pid) {
        remote::signal(pid, move |process| _ = process.map(|process| self.apply(process)));
    }

    pub fn applied_to(&self, old: Option<(Flags, Tracer)>) -> Option<(Flags, Tracer)> {
        let (flags, tracer) = old.unzip();
        let flags = flags.unwrap_or(Flags::NONE).without(self.off) | self.on;
        Some((flags, self.tracer.clone().or(tracer)?)).filter(|_| flags != Flags::NONE)
    }

    /// As [`Change::apply`], unless that would take the process from another tracer.
    pub fn apply_unless_taken(&self, env: Env<'_>) -> bool {
        let present = attachment(env, self.session.id).map(|it| it.tracer);
        let is_taken = present.zip(self.tracer.as_ref()).is_some_and(|(old, new)| old != *new);
        if !is_taken {
            self.apply(env);
        }
        !is_taken
    }
}

/// Whether a tracer may learn anything of the process. It is never told of itself.
pub fn is_visible(env: Env<'_>, tracer: &Tracer) -> bool {
    tracer.pid() != Some(env.pid()) && !trace::is_sensitive(env)
}

impl Attachment {
    pub fn send(&self, env: Env<'_>, parts: &[Term<'_>]) {
        send(env, &self.tracer, self.flags, parts, None);
    }
}

/// Sends `{trace, Pid, Parts...}`, with what a match specification and the flags add to it.
pub fn send(
    env: Env<'_>,
    tracer: &Tracer,
    flags: Flags,
    parts: &[Term<'_>],
    addition: Option<Term<'_>>,
) {
    if !is_visible(env, tracer) {
        return;
    }
    scratch_heap!(heap);
    let stamp = stamp_for(flags);
    let scheduler = (flags.has_any(Flags::SCHEDULER_ID))
        .then(|| Term::count(scheduler::current_core().map_or(0, |core| core + 1)));
    let Some(pid) = tracer.pid() else {
        let options = [
            (atom!("extra"), parts.get(2).copied()),
            (atom!("match_spec_result"), addition),
            (atom!("scheduler_id"), scheduler),
            (atom!("timestamp"), stamp.map(Stamp::name)),
        ];
        let given = options.into_iter().filter_map(|(key, value)| Some((key, value?)));
        let options = || heap.map_of(&given.collect::<Vec<_>>());
        return tracer.offer([parts[0], env.pid().term(), parts[1]], options);
    };
    let tag = if stamp.is_some() { atom!("trace_ts") } else { atom!("trace") };
    let ending = [addition, scheduler, stamp.map(|stamp| stamp.now(heap))];
    let ending: SmallVec<[_; 3]> = ending.into_iter().flatten().collect();
    actor::send(pid, heap.tuple_concat(&[&[tag, env.pid().term()], parts, &ending]));
}

fn stamp_for(flags: Flags) -> Option<Stamp> {
    if flags.has_any(Flags::TIMESTAMP) && USES_CPU_TIME.load(Relaxed) {
        return Some(Stamp::Cpu);
    }
    let asking = [Flags::TIMESTAMP, Flags::STRICT_MONOTONIC_TIMESTAMP, Flags::MONOTONIC_TIMESTAMP];
    let mut stamps = asking.into_iter().zip(Stamp::BY_PRECEDENCE);
    stamps.find(|(flag, _)| flags.has_any(*flag)).map(|(_, stamp)| stamp)
}
