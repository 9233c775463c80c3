//! What happens at a call that has a pattern, and at its end.
//!
//! To learn of the end, a call leaves a frame whose state is `{Purpose, SessionId, Detail}`:
//!
//! | Purpose | Detail |
//! |---|---|
//! | `return_from`, `exception_from` | The function, and the meta tracer or `[]` |
//! | `return_to` | `[]` |
//! | `call_time`, `call_memory` | How many metered calls are beneath it |

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use joist_bifs::for_tracing::{Dialect, Tracer, Verdict};
use joist_loader::probes::{self, Call};
use joist_vm::prelude::*;
use joist_vm::trace::{self, Frame, Outcome};

use crate::actions;
use crate::flags::Flags;
use crate::meters::{self, Meter, Quantity};
use crate::patterns::{self, Spec};
use crate::session::{self, Session};
use crate::tracee::{self, Tracee};

/// A meta trace has no flags to choose.
const META_FLAGS: Flags = Flags::TIMESTAMP;

pub fn is_observed(env: Env<'_>) -> bool {
    patterns::concerns_all_processes() || tracee::has_flag(env, Flags::CALL)
}

pub fn must_step(env: Env<'_>) -> bool {
    let generation = Some(patterns::generation());
    if !is_observed(env) {
        return false;
    }
    let settled_in = &trace::state_or_default::<Tracee>(env).settled_in;
    let must_step = settled_in.get() != generation && probes::can_bypass(env);
    settled_in.set(generation.filter(|_| !must_step));
    must_step
}

pub fn called<'p>(env: Env<'p>, call: Call<'_, 'p>) {
    let Some(patterns) = patterns::of(call.module, call.name, call.arguments.len()) else { return };
    meters::pause(env);
    for (session, pattern) in patterns.iter() {
        let has_several = pattern.meters.iter().flatten().count() > 1;
        let counting = has_several.then(|| meters::COUNTING.read());
        for (quantity, meter) in Quantity::ALL.into_iter().zip(&pattern.meters) {
            if let Some(meter) = meter.as_ref().filter(|meter| !meter.is_paused.load(Relaxed)) {
                measure(env, session, quantity, meter);
            }
        }
        drop(counting);
        if let Some(spec) = pattern.global.as_ref().filter(|_| call.is_remote) {
            report(env, session, spec, call, false);
        }
        if let Some(spec) = &pattern.local {
            report(env, session, spec, call, true);
        }
        if let Some((tracer, spec)) = &pattern.meta {
            report_to_meta(env, session, spec, call, tracer);
        }
    }
    meters::resume(env);
}

/// The detail of a frame for this purpose that the present call would return to first. If there is
/// one, the call is a tail call.
fn awaited<'p>(env: Env<'p>, purpose: Atom, session: &Session) -> Option<Term<'p>> {
    let mut states = trace::frames(env).map_while(|frame| match frame {
        Frame::Awaiting(state) => state.as_array(),
        Frame::Call { .. } => None,
    });
    states.find(|&[its, id, _]| its == purpose && id == session.id).map(|[.., detail]| detail)
}

fn await_return<'p>(env: Env<'p>, purpose: Atom, session: &Session, detail: Term<'p>) {
    trace::await_return(env, env.tuple(&[purpose, session.id, detail]));
}

fn measure(env: Env<'_>, session: &Session, quantity: Quantity, meter: &Arc<Meter>) {
    if quantity == Quantity::Count {
        return meter.count();
    } else if !tracee::attachment(env, session.id).is_some_and(|it| it.flags.has_any(Flags::CALL)) {
        return;
    }
    let replaced = awaited(env, quantity.name(), session).and_then(Term::as_usize);
    let depth = meters::enter(env, (session.id, quantity), meter, replaced);
    if replaced.is_none() {
        await_return(env, quantity.name(), session, Term::count(depth));
    }
}

/// A local call may pass a match context in place of a bit string.
fn argument_list<'p>(env: Env<'p>, call: Call<'_, 'p>) -> Term<'p> {
    env.list(call.arguments.iter().map(|&argument| match argument.kind() {
        Some(Kind::MatchContext) => {
            env.sub_bits(argument, 0, argument.as_bits().map_or(0, |rest| rest.length))
        }
        // Only damaged code passes one.
        Some(Kind::RawTrace) => Term::NIL,
        _ => argument,
    }))
}

fn report<'p>(
    env: Env<'p>,
    session: &Arc<Session>,
    spec: &Spec,
    call: Call<'_, 'p>,
    is_local: bool,
) {
    let Some(before) = tracee::attachment(env, session.id) else { return };
    if !before.flags.has_any(Flags::CALL) || !tracee::is_visible(env, &before.tracer) {
        return;
    }
    let arguments = argument_list(env, call);
    let verdict = actions::run(env, session, Dialect::Call, spec, arguments);
    // The specification may have changed the flags.
    let flags = tracee::attachment(env, session.id).map_or(Flags::NONE, |after| after.flags);
    if flags.has_any(Flags::SILENT) {
        return;
    }
    let shown =
        if flags.has_any(Flags::ARITY) { Term::count(call.arguments.len()) } else { arguments };
    let parts = [atom!("call"), env.tuple(&[call.module, call.name, shown])];
    actions::send(env, &before.tracer, flags, &parts, &verdict);

    let tells_return =
        is_local && flags.has_any(Flags::RETURN_TO) && verdict.message.term() != atom!("false");
    if tells_return && awaited(env, atom!("return_to"), session).is_none() {
        await_return(env, atom!("return_to"), session, Term::NIL);
    }
    await_end(env, session, call, &verdict, Term::NIL);
}

fn report_to_meta<'p>(
    env: Env<'p>,
    session: &Arc<Session>,
    spec: &Spec,
    call: Call<'_, 'p>,
    tracer: &Tracer,
) {
    if tracee::is_visible(env, tracer) && tracer.is_active(env.pid().term()) {
        let arguments = argument_list(env, call);
        let verdict = actions::run(env, session, Dialect::Call, spec, arguments);
        let parts = [atom!("call"), env.tuple(&[call.module, call.name, arguments])];
        actions::send(env, tracer, META_FLAGS, &parts, &verdict);
        await_end(env, session, call, &verdict, tracer.term(env.heap()));
    }
}

fn await_end<'p>(
    env: Env<'p>,
    session: &Session,
    call: Call<'_, 'p>,
    verdict: &Verdict,
    meta_tracer: Term<'p>,
) {
    let purpose = match verdict {
        Verdict { exception_trace: true, .. } => atom!("exception_from"),
        Verdict { return_trace: true, .. } => atom!("return_from"),
        _ => return,
    };
    let function = env.tuple(&[call.module, call.name, Term::count(call.arguments.len())]);
    await_return(env, purpose, session, env.tuple(&[function, meta_tracer]));
}

pub fn returned<'p>(env: Env<'p>, state: Term<'p>, outcome: Outcome<'p>) {
    let [purpose, id, detail] = state.as_array().expect("`await_return` made the state");
    meters::pause(env);
    if let Some((quantity, depth)) = Quantity::named(purpose).zip(detail.as_usize()) {
        meters::leave(env, (id, quantity), depth);
    } else if let Some([function, meta_tracer]) = detail.as_array() {
        let ending = match outcome {
            Outcome::Returned(result) => Some((atom!("return_from"), result)),
            Outcome::Raised { .. } if purpose == atom!("return_from") => None,
            Outcome::Raised { class: Class::Throw, reason, is_caught: false } => Some((
                purpose,
                env.tuple(&[atom!("error"), env.tuple(&[atom!("nocatch"), reason])]),
            )),
            Outcome::Raised { class, reason, .. } => {
                Some((purpose, env.tuple(&[class.atom(), reason])))
            }
        };
        if let Some((tag, value)) = ending {
            report_end(env, id, Tracer::from_term(meta_tracer), &[tag, function, value]);
        }
    } else if !matches!(outcome, Outcome::Raised { is_caught: false, .. }) {
        report_return_to(env, id, matches!(outcome, Outcome::Raised { .. }));
    }
    meters::resume(env);
}

fn report_end(env: Env<'_>, id: Term<'_>, meta_tracer: Option<Tracer>, parts: &[Term<'_>]) {
    let is_heard = |flags: Flags| flags.has_any(Flags::CALL) && !flags.has_any(Flags::SILENT);
    match meta_tracer {
        Some(tracer) => {
            _ = session::with_id(id)
                .inspect(|_| tracee::send(env, &tracer, META_FLAGS, parts, None))
        }
        None => {
            _ = tracee::attachment(env, id)
                .filter(|it| is_heard(it.flags))
                .inspect(|it| it.send(env, parts))
        }
    }
}

/// An exception returns to the function that catches it, and only the last frame on its way tells.
fn report_return_to(env: Env<'_>, id: Term<'_>, is_raising: bool) {
    let wanted = tracee::attachment(env, id).filter(|it| it.flags.has_any(Flags::RETURN_TO));
    let Some(attachment) = wanted else { return };
    let mut destination = atom!("undefined");
    for frame in trace::frames(env) {
        match frame {
            Frame::Awaiting(state)
                if state.as_array() == Some([atom!("return_to"), id, Term::NIL]) =>
            {
                return;
            }
            Frame::Call { function, has_handler, .. } if has_handler || !is_raising => {
                destination = env.tuple(&function);
                break;
            }
            _ => {}
        }
    }
    attachment.send(env, &[atom!("return_to"), destination]);
}
