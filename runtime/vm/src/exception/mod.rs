//! Exceptions: the failure channel, raising, and the services that handlers call.
//!
//! A failure is first *recorded*, which a guard may ignore. Raising then *captures* the innermost
//! frames as a raw trace, which becomes a list only if somebody looks at it, and unwinds.

pub mod trace;

use std::cell::Cell;

use joist_abi::code::{self, Raise};
use joist_term::NONE;

use crate::native::NativeName;
use crate::prelude::*;
use crate::process::label::Code;
use crate::services::services;
use crate::testing::frame_log::{self, Event};

pub(crate) type Site = code::Site<usize>;

/// What the top frame of a stack trace shows besides its location.
#[derive(Clone, Copy)]
struct TopFrame<'p> {
    /// A native's frame: the address of its [`NativeName`], or a whole frame as a tuple. Otherwise
    /// the empty list, and the rest describes the innermost Erlang function.
    native: Term<'p>,
    /// The list of the arguments, or any other term for the arity.
    arguments: Term<'p>,
    /// The `error_info` map, `{Cause}` or `true` for a native's usual one, or the empty list.
    info: Term<'p>,
}

impl TopFrame<'_> {
    const PLAIN: Self = Self { native: Term::NIL, arguments: atom!("none"), info: Term::NIL };
}

/// The failure channel: the exception that is being raised.
pub(crate) struct Channel<'p> {
    class: Cell<Class>,
    reason: Cell<Term<'p>>,
    /// A raw trace. Before the capture it has no sites, and is `[]` if the top frame is plain.
    trace: Cell<Term<'p>>,
    captured: Cell<bool>,
}

impl Default for Channel<'_> {
    #[inline]
    fn default() -> Self {
        let (reason, trace) = (Cell::new(Term::NIL), Cell::new(Term::NIL));
        Self { class: Cell::new(Class::Error), reason, trace, captured: Cell::new(false) }
    }
}

impl<'p> Channel<'p> {
    pub fn roots(&self) -> [&Cell<Term<'p>>; 2] {
        [&self.reason, &self.trace]
    }

    #[inline]
    fn set(&self, class: Class, reason: Term<'p>, trace: Term<'p>, captured: bool) -> Failure<'p> {
        self.class.set(class);
        self.reason.set(reason);
        self.trace.set(trace);
        self.captured.set(captured);
        Failure::Recorded
    }
}

#[inline(always)]
fn channel<'p>(env: Env<'p>) -> &'p Channel<'p> {
    &env.roots().channel
}

/// Records a failure in the channel, and returns `NONE`, which tells generated code so. With a
/// `native`, the trace starts with that native and its arguments.
#[cold]
#[inline(never)]
pub fn record<'p>(
    env: Env<'p>,
    failure: Failure<'p>,
    native: Option<&'static NativeName>,
    arguments: &[Term<'p>],
) -> usize {
    let usual = Term::boolean(true);
    let (reason, info) = match failure {
        Failure::Recorded => return NONE,
        Failure::Exit(reason) | Failure::Throw(reason) => {
            let class = if let Failure::Exit(_) = failure { Class::Exit } else { Class::Throw };
            record_plain(env, class, reason);
            return NONE;
        }
        Failure::Badarg => (atom!("badarg"), usual),
        Failure::Badarith => (atom!("badarith"), usual),
        Failure::SystemLimit => (atom!("system_limit"), usual),
        Failure::Error(reason) => (reason, usual),
        Failure::BadargBecause(cause) => (atom!("badarg"), env.tuple(&[cause])),
        Failure::Detailed(pair) => pair.as_array().map_or((pair, usual), <(_, _)>::from),
    };
    let top = match native {
        Some(name) => TopFrame {
            native: Term::immediate(std::ptr::from_ref(name) as usize),
            arguments: env.list(arguments.iter().copied()),
            info,
        },
        None => TopFrame { info: if info.is_map() { info } else { Term::NIL }, ..TopFrame::PLAIN },
    };
    record_error(env, reason, top);
    NONE
}

#[inline]
fn record_plain<'p>(env: Env<'p>, class: Class, reason: Term<'p>) -> Failure<'p> {
    channel(env).set(class, reason, Term::NIL, false)
}

fn record_error<'p>(env: Env<'p>, reason: Term<'p>, top: TopFrame<'p>) -> Failure<'p> {
    channel(env).set(Class::Error, reason, trace::without_sites(env.heap(), top), false)
}

/// An error whose trace starts with `{Module, Function, Arguments, []}`.
pub(crate) fn error_in<'p>(env: Env<'p>, reason: Term<'p>, call: [Term<'p>; 3]) -> Failure<'p> {
    let native = env.tuple_concat(&[&call, &[Term::NIL]]);
    record_error(env, reason, TopFrame { native, ..TopFrame::PLAIN })
}

/// An error that adds no frame to the trace.
#[inline]
pub fn error_in_caller<'p>(env: Env<'p>, reason: Term<'p>) -> Failure<'p> {
    record_plain(env, Class::Error, reason)
}

/// As [`error_in_caller`]. The caller's frame shows `arguments` if they are a list, and `info` as
/// its `error_info`.
pub fn error_with_arguments<'p>(
    env: Env<'p>,
    reason: Term<'p>,
    arguments: Term<'p>,
    info: Option<Term<'p>>,
) -> Failure<'p> {
    record_error(
        env,
        reason,
        TopFrame { arguments, info: info.unwrap_or(Term::NIL), ..TopFrame::PLAIN },
    )
}

/// An exception with a trace of its own, raw or a list.
pub fn with_trace<'p>(
    env: Env<'p>,
    class: Class,
    reason: Term<'p>,
    trace: Term<'p>,
) -> Failure<'p> {
    channel(env).set(class, reason, trace::with_class(env.heap(), trace, class), true)
}

/// Records what a site raises, and gives the site.
///
/// # Safety
/// The address is zero or that of a static site, whose operands are in the registers.
#[inline]
unsafe fn record_site(env: Env<'_>, address: usize) -> Option<&'static Site> {
    // SAFETY: the caller's promise.
    let site = unsafe { (address as *const Site).as_ref() }?;
    // SAFETY: the caller's promise.
    let operand = |index| unsafe { env.register(index) };
    let tagged = |tag| (Class::Error, env.tuple(&[tag, operand(0)]));
    let (class, reason) = match Raise::ALL[site.raise as usize] {
        Raise::Recorded => return Some(site),
        Raise::Error => (Class::Error, operand(0)),
        Raise::Exit => (Class::Exit, operand(0)),
        Raise::Throw => (Class::Throw, operand(0)),
        Raise::BadMatch => tagged(atom!("badmatch")),
        Raise::CaseClause => tagged(atom!("case_clause")),
        Raise::TryClause => tagged(atom!("try_clause")),
        Raise::BadRecord => tagged(atom!("badrecord")),
        Raise::IfClause => (Class::Error, atom!("if_clause")),
        Raise::BadArith => (Class::Error, atom!("badarith")),
        Raise::FunctionClause => {
            let arguments = env.list((0..trace::scope(site).arity).map(operand));
            error_with_arguments(env, atom!("function_clause"), arguments, None);
            return Some(site);
        }
    };
    record_plain(env, class, reason);
    Some(site)
}

/// Completes the recorded exception with the frames that lead to it.
#[inline]
fn capture(env: Env<'_>, site: Option<&'static Site>) {
    let channel = channel(env);
    if !channel.captured.replace(true) {
        let top = trace::top(channel.trace.get());
        channel.trace.set(trace::capture(env, channel.class.get(), top, site));
    }
}

/// Goes to the handler of the recorded exception.
#[inline(never)]
pub(crate) fn raise_recorded(env: Env<'_>, site: Option<&'static Site>) -> Code {
    capture(env, site);
    frame_log::note(env, Event::Raise);
    let handler = env.process().unwind();
    frame_log::note(env, Event::Unwound);
    env.process().go_to(handler)
}

/// The class, the reason and the stack trace of the exception that was raised last.
pub(crate) fn last(env: Env<'_>) -> (Class, Term<'_>, Term<'_>) {
    let (class, reason) = class_and_reason(env);
    (class, reason, trace::build(env.heap(), channel(env).trace.get()))
}

/// As [`last`], without the work of building the trace.
pub(crate) fn class_and_reason(env: Env<'_>) -> (Class, Term<'_>) {
    (channel(env).class.get(), channel(env).reason.get())
}

/// What `catch` evaluates to.
fn caught_value(env: Env<'_>) -> Term<'_> {
    match class_and_reason(env) {
        (Class::Throw, value) => value,
        (Class::Exit, reason) => env.tuple(&[atom!("EXIT"), reason]),
        (Class::Error, reason) => env.tuple(&[atom!("EXIT"), env.tuple(&[reason, last(env).2])]),
    }
}

fn raise_raw<'p>(
    env: Env<'p>,
    class: Term<'p>,
    reason: Term<'p>,
    raw: Term<'p>,
) -> NativeResult<'p> {
    // Only damaged code gives anything else, and handlers rely on a trace being a list.
    let is_trace = raw.is_kind(Kind::RawTrace) || raw.list_length().is_some();
    let raw = if is_trace { raw } else { Term::NIL };
    match Class::from_term(class) {
        Some(class) => Err(with_trace(env, class, reason, raw)),
        None => Ok(atom!("badarg")),
    }
}

services! {
    words "capture"(env, site) => {
        // SAFETY: generated code passes a static site, with its operands in the registers.
        capture(env, unsafe { record_site(env, site) })
    };
    words "raise"(env, site) => {
        // SAFETY: as above.
        raise_recorded(env, unsafe { record_site(env, site) }).0.map_or(0, |code| code as usize)
    };
    terms "caught_class"(env) => channel(env).class.get().atom();
    terms "caught_reason"(env) => channel(env).reason.get();
    terms "caught_trace"(env) => channel(env).trace.get();
    terms "caught_value"(env) => caught_value(env);
    terms "build_trace"(env, raw) => trace::build(env.heap(), raw);
    terms "rethrow"(env, raw, reason) => raise_raw(env, trace::class(raw), reason, raw);
    terms "raise_raw"(env, class, reason, raw) => raise_raw(env, class, reason, raw);
}
