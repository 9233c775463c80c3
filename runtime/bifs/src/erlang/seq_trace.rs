//! The natives beneath the module `seq_trace`.

use std::mem::replace;
use std::sync::Arc;

use joist_term::foreign_reader;
use joist_vm::actor;
use joist_vm::trace::sequential::{self, PRINT, RECEIVE, SEND, Token};
use parking_lot::Mutex;

use crate::prelude::*;
use crate::support::time_terms::Stamp;
use crate::support::tracer::Tracer;

const FLAGS: [(Atom, usize); 6] = [
    (atom!("send"), SEND),
    (atom!("receive"), RECEIVE),
    (atom!("print"), PRINT),
    (atom!("timestamp"), 8),
    (atom!("strict_monotonic_timestamp"), 16),
    (atom!("monotonic_timestamp"), 32),
];

static TRACER: Mutex<Option<Tracer>> = Mutex::new(None);

natives! {
    leaf "erlang" "seq_trace" 2 => |env, part, value| set(env, part, value).or_badarg();
    leaf "erlang" "seq_trace_info" 1 => info;
    leaf "erlang" "seq_trace_print" 1 => |env, message| Ok(print(env, message));
    leaf "erlang" "seq_trace_print" 2 => |env, label, message| {
        let has_label = sequential::token(env).is_some_and(|it| it.label.term().identical(label));
        Ok(if has_label { print(env, message) } else { false.into() })
    };
}

pub(super) fn is_part(name: Term<'_>) -> bool {
    bit_of(name).is_some() || matches!(name, atom!("label") | atom!("serial"))
}

fn bit_of(flag: Term<'_>) -> Option<usize> {
    Some(FLAGS.iter().find(|it| it.0 == flag)?.1)
}

fn serial_of<'h>(heap: Heap<'h>, token: &Token) -> Term<'h> {
    heap.tuple(&[token.previous, token.serial].map(Term::count))
}

/// Sets a part of the process's token, and gives what it was.
pub fn set<'p>(env: Env<'p>, part: Term<'_>, value: Term<'_>) -> Option<Term<'p>> {
    let heap = env.heap();
    Some(match part {
        atom!("label") => {
            sequential::update(env, |token| replace(&mut token.label, value.into())).copy_to(heap)
        }
        atom!("serial") => {
            let [previous, serial] = value.as_array()?.map(Term::as_usize);
            let (previous, serial) = previous.zip(serial)?;
            let old = sequential::update(env, |token| serial_of(heap, token));
            sequential::update(env, |token| (token.previous, token.serial) = (previous, serial));
            sequential::set_counters(env, previous, serial);
            old
        }
        atom!("sequential_trace_token") if value.is_nil() => {
            let old = sequential::token(env).map_or(Term::NIL, |token| token.term(heap));
            sequential::clear(env);
            old
        }
        _ => {
            let (bit, is_on) = bit_of(part).zip(value.as_boolean())?;
            let change = |token: &mut Token| {
                let flags = if is_on { token.flags | bit } else { token.flags & !bit };
                replace(&mut token.flags, flags)
            };
            (sequential::update(env, change) & bit != 0).into()
        }
    })
}

fn info<'p>(env: Env<'p>, part: Term<'p>) -> NativeResult<'p> {
    let value = match (part, sequential::token(env)) {
        (atom!("label") | atom!("serial"), None) => return Ok(Term::NIL),
        (atom!("label"), Some(token)) => token.label.copy_to(env.heap()),
        (atom!("serial"), Some(token)) => serial_of(env.heap(), &token),
        (_, token) => (bit_of(part).or_badarg()? & token.map_or(0, |it| it.flags) != 0).into(),
    };
    Ok(env.tuple(&[part, value]))
}

fn print<'p>(env: Env<'p>, message: Term<'p>) -> Term<'p> {
    sequential::step(env, PRINT, Term::NIL, message).is_some().into()
}

/// The tracer, or `false`.
pub(super) fn tracer(heap: Heap<'_>) -> Term<'_> {
    let tracer = TRACER.lock().clone().filter(Tracer::is_alive);
    tracer.map_or(false.into(), |tracer| tracer.term(heap))
}

/// Gives the one that it replaces.
pub(super) fn set_tracer<'p>(heap: Heap<'p>, new: Term<'p>) -> NativeResult<'p> {
    let alone = [new];
    let parsed = Tracer::parse(heap, new.as_tuple().unwrap_or(&alone))?.filter(Tracer::is_alive);
    (parsed.is_some() || new == atom!("false")).then_some(()).or_badarg()?;
    let old = tracer(heap);
    TRACER.lock().clone_from(&parsed);
    *sequential::TRACER.write() = parsed.map(|tracer| {
        Arc::new(move |token: &Token, step: Term<'_>| tell(&tracer, token, step)) as _
    });
    Ok(old)
}

fn tell(tracer: &Tracer, token: &Token, step: Term<'_>) {
    foreign_reader!(reader);
    scratch_heap!(heap);
    let mut stamps = FLAGS[3..].iter().zip(Stamp::BY_PRECEDENCE);
    let stamp = stamps.find(|(flag, _)| token.flags & flag.1 != 0).map(|(_, stamp)| stamp);
    let start = [atom!("seq_trace"), reader.read(&token.label), step];
    match tracer.pid() {
        Some(pid) => {
            let time = stamp.map(|stamp| stamp.now(heap));
            actor::send(pid, heap.tuple_concat(&[&start, time.as_slice()]));
        }
        None => tracer.offer(start, || {
            heap.map_of(stamp.map(|stamp| (atom!("timestamp"), stamp.name())).as_slice())
        }),
    }
}
