//! Exceptions: the failure channel, raising, and what a handler asks.
//!
//! A failure is first *recorded*, which a guard may ignore. Raising then *captures* the innermost
//! frames as a raw trace, which becomes a list only if somebody looks at it, and unwinds.

mod failure;
mod natives;
pub mod trace;

use std::cell::Cell;

use joist_abi::code::{self, Raise};

pub use self::failure::{Class, Failure, OrBadarg};
use crate::native::NativeName;
use crate::prelude::*;
use crate::process::label::Code;
use crate::process::log::Event;
use crate::term::layout::NONE;

pub type Site = code::Site<usize>;

/// What the first frame of a trace shows besides its place.
#[derive(Clone, Copy)]
struct Top<'p> {
    /// A native's frame: the address of its [`NativeName`], or a whole frame as a tuple. Otherwise
    /// the empty list, and the rest describes the innermost Erlang function.
    native: Term<'p>,
    /// The list of the arguments, or any other term for the arity.
    arguments: Term<'p>,
    /// The `error_info` map, `{Cause}` or `true` for a native's usual one, or the empty list.
    info: Term<'p>,
}

impl Top<'_> {
    const PLAIN: Self = Self { native: Term::NIL, arguments: atom!("none"), info: Term::NIL };
}

/// The exception that is being raised.
pub struct Channel {
    class: Cell<Class>,
    reason: Root,
    /// A raw trace. Before the capture it has no sites, and for a plain top it is the empty list.
    trace: Root,
    captured: Cell<bool>,
}

impl Default for Channel {
    #[inline]
    fn default() -> Self {
        let (reason, trace) = Default::default();
        Self { class: Cell::new(Class::Error), reason, trace, captured: Cell::new(false) }
    }
}

impl Channel {
    pub fn roots(&self) -> [&Root; 2] {
        [&self.reason, &self.trace]
    }

    #[inline]
    fn set(&self, class: Class, reason: Term<'_>, trace: Term<'_>, captured: bool) {
        self.class.set(class);
        self.reason.set(reason);
        self.trace.set(trace);
        self.captured.set(captured);
    }
}

impl Process {
    /// Puts a failure in the channel, and gives the word that tells generated code so.
    #[cold]
    #[inline(never)]
    pub(crate) fn record(
        &self,
        failure: Failure<'_>,
        native: Option<&'static NativeName>,
        arguments: &[Term<'_>],
    ) -> usize {
        let usual = Term::boolean(true);
        let (reason, info) = match failure {
            Failure::Recorded => return NONE,
            Failure::Exit(reason) => return self.record_plain(Class::Exit, reason),
            Failure::Throw(reason) => return self.record_plain(Class::Throw, reason),
            Failure::Badarg => (atom!("badarg"), usual),
            Failure::Badarith => (atom!("badarith"), usual),
            Failure::SystemLimit => (atom!("system_limit"), usual),
            Failure::Error(reason) => (reason, usual),
            Failure::BadargBecause(cause) => (atom!("badarg"), self.tuple(&[cause])),
            Failure::Detailed(pair) => pair.as_array().map_or((pair, usual), <(_, _)>::from),
        };
        let top = match native {
            Some(name) => Top {
                native: Term::immediate(std::ptr::from_ref(name) as usize),
                arguments: self.list(arguments.iter().copied()),
                info,
            },
            None => Top { info: if info.is_map() { info } else { Term::NIL }, ..Top::PLAIN },
        };
        self.record_error(reason, top);
        NONE
    }

    #[inline]
    fn record_plain(&self, class: Class, reason: Term<'_>) -> usize {
        self.channel.set(class, reason, Term::NIL, false);
        NONE
    }

    fn record_error<'p>(&'p self, reason: Term<'p>, top: Top<'p>) -> Failure<'p> {
        self.channel.set(Class::Error, reason, trace::raw(self, Class::Error, top, &[]), false);
        Failure::Recorded
    }

    /// An error whose trace starts with `{Module, Function, Arguments, []}`.
    pub(crate) fn fail_in<'p>(&'p self, reason: Term<'p>, call: [Term<'p>; 3]) -> Failure<'p> {
        let native = self.object(Kind::Tuple, &[&call, &[Term::NIL]]);
        self.record_error(reason, Top { native, ..Top::PLAIN })
    }

    /// An error that adds no frame to the trace.
    pub(crate) fn fail_in_caller<'p>(&'p self, reason: Term<'p>) -> Failure<'p> {
        self.record_plain(Class::Error, reason);
        Failure::Recorded
    }

    /// An exception with a trace of its own, raw or a list.
    fn fail_with_trace<'p>(
        &'p self,
        class: Class,
        reason: Term<'p>,
        trace: Term<'p>,
    ) -> Failure<'p> {
        self.channel.set(class, reason, trace::with_class(self, trace, class), true);
        Failure::Recorded
    }

    /// Records what a site raises.
    ///
    /// # Safety
    /// The registers hold the site's operands.
    #[inline]
    unsafe fn record_site(&self, site: &'static Site) {
        // SAFETY: the caller's promise.
        let operand = |index| unsafe { self.register(index) };
        let tagged = |tag| (Class::Error, self.tuple(&[tag, operand(0)]));
        let (class, reason) = match Raise::ALL[site.raise as usize] {
            Raise::Recorded => return,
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
                let arguments = self.list((0..trace::scope(site).arity).map(operand));
                self.record_error(atom!("function_clause"), Top { arguments, ..Top::PLAIN });
                return;
            }
        };
        self.record_plain(class, reason);
    }

    /// Completes the recorded exception with the frames that lead to it.
    #[inline]
    fn capture(&self, site: Option<&'static Site>) {
        let channel = &self.channel;
        if !channel.captured.replace(true) {
            let top = trace::top(channel.trace.get(self));
            channel.trace.set(trace::capture(self, channel.class.get(), top, site));
        }
    }

    /// Goes to the handler of the recorded exception.
    #[inline(never)]
    pub(crate) fn raise_recorded(&self, site: Option<&'static Site>) -> Code {
        self.capture(site);
        self.log(Event::Raise);
        let handler = self.unwind();
        self.log(Event::Unwound);
        self.go_to(handler)
    }

    /// The class, the reason and the stack trace of the exception that was raised last.
    pub fn exception(&self) -> (Class, Term<'_>, Term<'_>) {
        let channel = &self.channel;
        (channel.class.get(), channel.reason.get(self), trace::build(self, channel.trace.get(self)))
    }

    /// As [`Process::exception`], without the work of building the trace.
    pub fn class_and_reason(&self) -> (Class, Term<'_>) {
        (self.channel.class.get(), self.channel.reason.get(self))
    }

    /// What `catch` evaluates to.
    fn caught_value(&self) -> Term<'_> {
        let reason = self.channel.reason.get(self);
        match self.channel.class.get() {
            Class::Throw => reason,
            Class::Exit => self.tuple(&[atom!("EXIT"), reason]),
            Class::Error => self.tuple(&[atom!("EXIT"), self.tuple(&[reason, self.exception().2])]),
        }
    }

    #[inline]
    fn enter_site(&self, site: usize) -> Option<&'static Site> {
        // SAFETY: generated code passes a static site, with its operands in the registers.
        unsafe { (site as *const Site).as_ref().inspect(|site| self.record_site(site)) }
    }

    fn raise_raw<'p>(
        &'p self,
        class: Term<'p>,
        reason: Term<'p>,
        raw: Term<'p>,
    ) -> NativeResult<'p> {
        match Class::from_term(class) {
            Some(class) => Err(self.fail_with_trace(class, reason, raw)),
            None => Ok(atom!("badarg")),
        }
    }
}

services! {
    words "capture"(process, site) => process.capture(process.enter_site(site));
    words "raise"(process, site) =>
        process.raise_recorded(process.enter_site(site)).0.map_or(0, |code| code as usize);
    terms "caught_class"(process) => process.channel.class.get().atom();
    terms "caught_reason"(process) => process.channel.reason.get(process);
    terms "caught_trace"(process) => process.channel.trace.get(process);
    terms "caught_value"(process) => process.caught_value();
    terms "build_trace"(process, raw) => trace::build(process, raw);
    terms "rethrow"(process, raw, reason) => process.raise_raw(trace::class(raw), reason, raw);
    terms "raise_raw"(process, class, reason, raw) => process.raise_raw(class, reason, raw);
}
