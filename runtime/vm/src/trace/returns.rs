//! Frames that tell the tracer how a call ends, and the stack as the tracer reads it.

use joist_term::WORD_BYTES;

use super::{Outcome, tracer};
use crate::exception::{self, trace};
use crate::prelude::*;
use crate::process::label::{Code, RuntimeLabel};
use crate::process::{pop_frame, push_frame};

/// Its slot has the tracer's state.
static AWAITING: [RuntimeLabel; 2] = RuntimeLabel::with_handler(returned, raised, 1);

/// From a probe: has [`Tracer::returned`](super::Tracer::returned) called when the call ends.
pub fn await_return<'p>(env: Env<'p>, state: Term<'p>) {
    push_frame(env, &AWAITING[0], &[state]);
}

unsafe extern "C" fn returned(env: Env<'_>) -> Code {
    // SAFETY: this code is reached only by a return to its own frame, with the result.
    let ([state], result) = unsafe { (pop_frame(env), env.register(0)) };
    tracer().inspect(|tracer| tracer.returned(env, state, Outcome::Returned(result)));
    env.process().poll_return()
}

unsafe extern "C" fn raised(env: Env<'_>) -> Code {
    let (class, reason) = exception::class_and_reason(env);
    let is_caught = frames(env).any(|it| matches!(it, Frame::Call { has_handler: true, .. }));
    let outcome = Outcome::Raised { class, reason, is_caught };
    loop {
        // SAFETY: the unwinder leaves a handler's frame on top.
        let [state] = unsafe { pop_frame(env) };
        tracer().inspect(|tracer| tracer.returned(env, state, outcome));
        let handler = env.process().unwind();
        if !std::ptr::eq(handler, AWAITING[1].label()) {
            return env.process().go_to(handler);
        }
    }
}

pub enum Frame<'p> {
    /// It has the state that [`await_return`] was given.
    Awaiting(Term<'p>),
    Call {
        /// The caller's module, name and arity.
        function: [Term<'static>; 3],
        /// The address of the continuation.
        label: usize,
        has_handler: bool,
    },
}

/// The newest first, without the runtime's other frames. Nothing may be pushed meanwhile.
pub fn frames(env: Env<'_>) -> impl Iterator<Item = Frame<'_>> {
    env.process().frames().filter_map(|frame| {
        let label = std::ptr::from_ref(frame.continuation) as usize;
        if label == AWAITING[0].address() {
            // SAFETY: the slot above this header holds a term of the process.
            return Some(Frame::Awaiting(unsafe { *((frame.address + WORD_BYTES) as *const _) }));
        }
        let scope = trace::scope(trace::with_callers(frame.continuation.site).next()?);
        let [module, name] = [scope.module, scope.name].map(Term::immediate);
        let function = [module, name, Term::count(scope.arity)];
        Some(Frame::Call { function, label, has_handler: frame.handler().is_some() })
    })
}

/// The calls in progress, as a stack trace lists them.
pub fn stack_trace<'h>(env: Env<'_>, heap: Heap<'h>, depth: usize) -> Term<'h> {
    trace::of_process(env.process(), heap, depth)
}
