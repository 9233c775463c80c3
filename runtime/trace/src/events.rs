//! The trace messages for all but calls, and the flags that pass to children and along links.

use joist_bifs::for_tracing::Dialect;
use joist_term::Node;
use joist_vm::actor::{self, Pid, info};
use joist_vm::prelude::*;
use joist_vm::trace::Event;

use crate::flags::Flags;
use crate::tracee::{self, Attachment, Change};
use crate::{actions, meters, session};

pub fn note(env: Env<'_>, event: Event<'_>) {
    meters::note(env, event);
    for attachment in tracee::attachments(env) {
        if let Event::Process(atom!("link"), peer) = event {
            pass_along_link(env, &attachment, peer);
        }
        if attachment.flags.has_any(flags_for(event)) && tracee::is_visible(env, &attachment.tracer)
        {
            report(env, &attachment, event);
        }
    }
}

fn flags_for(event: Event<'_>) -> Flags {
    match event {
        Event::Send { .. } => Flags::SEND,
        Event::Receive { .. } => Flags::RECEIVE,
        Event::Process(..) => Flags::PROCS,
        Event::ScheduledIn | Event::ScheduledOut => Flags::RUNNING | Flags::RUNNING_PROCS,
        Event::Exited => Flags::EXITING,
        Event::Collection { .. } => Flags::GARBAGE_COLLECTION,
    }
}

fn report(env: Env<'_>, attachment: &Attachment, event: Event<'_>) {
    scratch_heap!(heap);
    let item = |name| info::item(env, heap, name).unwrap_or(Term::NIL);
    let send = |parts: &[Term<'_>]| attachment.send(env, parts);
    let function = || Some(item(atom!("current_function"))).filter(|it| it.is_tuple());
    match event {
        Event::Send { to, message } => {
            let is_dead = Pid::from_term(to).is_some_and(|pid| !actor::is_alive(pid));
            let tag = if is_dead { atom!("send_to_non_existing_process") } else { atom!("send") };
            let subject = heap.list([to, message]);
            report_message(env, attachment, Dialect::Send, subject, &[tag, message, to]);
        }
        Event::Receive { from, message } => {
            let [node, sender] = origin(from, message);
            let subject = heap.list([node, sender, message]);
            report_message(
                env,
                attachment,
                Dialect::Receive,
                subject,
                &[atom!("receive"), message],
            );
        }
        Event::Process(tag, detail) => send(&[tag, detail]),
        Event::ScheduledIn => send(&[atom!("in"), function().unwrap_or(Term::small(0))]),
        Event::ScheduledOut => send(&[atom!("out"), function().unwrap_or(Term::small(0))]),
        Event::Exited => send(&[atom!("out_exited"), Term::small(0)]),
        Event::Collection { is_major, is_over } => {
            let tag = match (is_major, is_over) {
                (false, false) => atom!("gc_minor_start"),
                (false, true) => atom!("gc_minor_end"),
                (true, false) => atom!("gc_major_start"),
                (true, true) => atom!("gc_major_end"),
            };
            let needed = heap.tuple(&[atom!("wordsize"), Term::small(0)]);
            send(&[tag, heap.cons(needed, item(atom!("garbage_collection_info")))]);
        }
    }
}

/// The node and the process that a message is from. One that the runtime made may say so itself.
fn origin<'a>(from: Term<'a>, message: Term<'a>) -> [Term<'a>; 2] {
    let from = match (from, message.as_tuple()) {
        (Term::NIL, Some(&([atom!("EXIT"), pid, _] | [atom!("DOWN"), _, _, pid, _])))
            if pid.is_pid() =>
        {
            pid
        }
        _ => from,
    };
    let node = from.as_atom().or(from.as_external().map(|external| external.node));
    [node.unwrap_or(Node::this().name), if from.is_pid() { from } else { atom!("undefined") }]
}

/// `subject` is what the session's specification for such messages is run on.
fn report_message(
    env: Env<'_>,
    attachment: &Attachment,
    dialect: Dialect,
    subject: Term<'_>,
    parts: &[Term<'_>],
) {
    let settings = attachment.session.settings.read();
    let spec = if dialect == Dialect::Send { &settings.send } else { &settings.receive }.clone();
    drop(settings);
    let Some(spec) = spec else { return };
    let verdict = actions::run(env, &attachment.session, dialect, &spec, subject);
    if spec.term() == Term::NIL {
        return attachment.send(env, parts);
    }
    // The specification may have changed the flags.
    let now = tracee::attachment(env, attachment.session.id);
    let flags = now.map_or(Flags::NONE, |now| now.flags);
    if !flags.has_any(Flags::SILENT) {
        actions::send(env, &attachment.tracer, flags, parts, &verdict);
    }
}

/// The attachment that another process gets, if this one has the flag `always` or `once`.
fn bequeath(env: Env<'_>, own: &Attachment, always: Flags, once: Flags) -> Option<Attachment> {
    let off = if own.flags.has_any(once) { always | once } else { Flags::NONE };
    Change { session: own.session.clone(), tracer: None, off, on: Flags::NONE }.apply(env);
    own.flags
        .has_any(always | once)
        .then(|| Attachment { flags: own.flags.without(off), ..own.clone() })
}

fn pass_along_link(env: Env<'_>, own: &Attachment, peer: Term<'_>) {
    if let Some(peer) =
        Pid::from_term(peer).filter(|&peer| peer != env.pid() && actor::is_alive(peer))
        && let Some(gift) = bequeath(env, own, Flags::SET_ON_LINK, Flags::SET_ON_FIRST_LINK)
    {
        Change::adding(gift).send_to(peer);
    }
}

pub fn spawned(
    (parent_pid, parent): (Term<'_>, Option<Env<'_>>),
    child: Env<'_>,
    call: Term<'_>,
    is_linked: bool,
) {
    let give = |gift: Option<Attachment>| gift.map(|gift| Change::adding(gift).apply(child));
    for session in session::all() {
        let new = session.settings.read().new_processes.clone();
        give(new.map(|(flags, tracer)| Attachment { session, tracer, flags }));
    }
    let tell = |env: Env<'_>, parts: &[Term<'_>]| {
        let wanted =
            tracee::attachments(env).into_iter().filter(|it| it.flags.has_any(Flags::PROCS));
        wanted.for_each(|attachment| attachment.send(env, parts));
    };
    if let Some(parent) = parent {
        tell(parent, &[atom!("spawn"), child.pid().term(), call]);
        if is_linked {
            tell(parent, &[atom!("link"), child.pid().term()]);
        }
        for own in tracee::attachments(parent) {
            give(bequeath(parent, &own, Flags::SET_ON_SPAWN, Flags::SET_ON_FIRST_SPAWN));
        }
        for own in tracee::attachments(parent).iter().filter(|_| is_linked) {
            give(bequeath(parent, own, Flags::SET_ON_LINK, Flags::SET_ON_FIRST_LINK));
        }
    }
    tell(child, &[atom!("spawned"), parent_pid, call]);
    if is_linked {
        tell(child, &[atom!("getting_linked"), parent_pid]);
    }
}
