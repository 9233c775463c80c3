//! Where the VM lets a tracer look: events, probes at functions' entries, and frames that wait for
//! a call's end. What is traced, and who is told, is up to the [`Tracer`].
//!
//! Nothing here links the tracer, and until one is installed each hook is one test.

#[allow(unsafe_code)]
mod probe;
#[allow(unsafe_code)]
mod returns;
mod senders;
pub mod sequential;
#[allow(unsafe_code)]
pub(crate) mod stepping;

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::sync::OnceLock;

use joist_term::code::Entry;

pub use self::probe::{Probe, ProbeAction};
pub use self::returns::{Frame, await_return, frames, stack_trace};
pub(crate) use self::senders::sender;
pub use self::senders::{are_senders_wanted, set_senders_wanted, with_sender};
pub use self::stepping::{reconsider, set_calls_watched};
use crate::prelude::*;

/// Something that a process does, or that happens to it.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    Send {
        to: Term<'a>,
        message: Term<'a>,
    },
    Receive {
        /// A local pid, a node or `clock_service`, or `[]` if that is not known.
        from: Term<'static>,
        message: Term<'a>,
    },
    /// One of those of the flag `procs`, such as `link`, with its detail.
    Process(Atom, Term<'a>),
    ScheduledIn,
    ScheduledOut,
    Exited,
    Collection {
        is_major: bool,
        is_over: bool,
    },
}

/// How a call ended.
#[derive(Clone, Copy)]
pub enum Outcome<'p> {
    Returned(Term<'p>),
    Raised { class: Class, reason: Term<'p>, is_caught: bool },
}

pub trait Tracer: Sync {
    /// Only for a process that [is traced](is_traced).
    fn note(&self, env: Env<'_>, event: Event<'_>);

    /// The child has not run yet. Only a parent on this node comes with an `Env`. `call` is
    /// a module, a function and its arguments.
    fn spawned(
        &self,
        parent: (Term<'_>, Option<Env<'_>>),
        child: Env<'_>,
        call: Term<'_>,
        is_linked: bool,
    );

    /// The item `trace` of `process_info`.
    fn flag_bits(&self, env: Env<'_>) -> usize;

    /// Whether the process must stop at each entry, for [`Tracer::intercept`].
    fn must_step(&self, env: Env<'_>) -> bool;

    /// The probe that a process goes to in place of the entry at which it has stopped. The
    /// arity is the function's own, even if the entry is reshaped.
    fn intercept(
        &self,
        env: Env<'_>,
        entry: &'static Entry,
        arity: usize,
    ) -> Option<&'static Entry>;

    /// The call is over that [`await_return`] was given this state for.
    fn returned<'p>(&self, env: Env<'p>, state: Term<'p>, outcome: Outcome<'p>);
}

static TRACER: OnceLock<&'static dyn Tracer> = OnceLock::new();

/// Only the first call takes effect.
pub fn install(tracer: &'static dyn Tracer) {
    TRACER.get_or_init(|| tracer);
}

/// `None` until the program first asks for a trace.
#[inline]
pub fn tracer() -> Option<&'static dyn Tracer> {
    TRACER.get().copied()
}

/// What a process has once it has been traced.
#[derive(Default)]
pub(crate) struct Traced {
    state: OnceCell<Box<dyn Any + Send>>,
    sequence: RefCell<sequential::Sequence>,
    /// The address of the entry that a probe has just let the process go on to.
    passed: Cell<usize>,
}

pub(crate) type Slot = OnceCell<Box<Traced>>;

/// The tracer's state in a process, if it has any.
pub fn state<'p, State: Any>(env: Env<'p>) -> Option<&'p State> {
    env.actor().trace.get()?.state.get()?.downcast_ref()
}

/// As [`state`], which it makes if need be.
pub fn state_or_default<'p, State: Any + Default + Send>(env: Env<'p>) -> &'p State {
    let traced = env.actor().trace.get_or_init(Box::default);
    let state = traced.state.get_or_init(|| Box::new(State::default()));
    state.downcast_ref().expect("there is one tracer")
}

/// Whether the process has asked not to be traced.
pub fn is_sensitive(env: Env<'_>) -> bool {
    env.actor().options().is_sensitive
}

/// Whether the process is running, and not only being handled by a sender.
pub fn is_in_slice(env: Env<'_>) -> bool {
    env.process().is_running()
}

#[inline(always)]
pub fn is_traced(env: Env<'_>) -> bool {
    env.actor().trace.get().is_some()
}

#[inline(always)]
pub fn note<'a>(env: Env<'_>, event: impl FnOnce() -> Event<'a>) {
    if is_traced(env) {
        report(env, event());
    }
}

#[cold]
#[inline(never)]
fn report(env: Env<'_>, event: Event<'_>) {
    tracer().inspect(|tracer| tracer.note(env, event));
}
