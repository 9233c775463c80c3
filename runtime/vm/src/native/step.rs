//! What a suspending native can do next: return, yield, call or hibernate.

use super::NativeName;
use crate::actor::hibernation;
use crate::code::call;
use crate::exception;
use crate::prelude::*;
use crate::process::Stop;
use crate::process::label::{Code, Label};

pub type StepResult<'p> = Result<Step<'p>, Failure<'p>>;

/// What the process does once the native returns. A term converts to the step that returns it.
#[must_use]
pub struct Step<'p>(Action<'p>);

enum Action<'p> {
    Return(Term<'p>),
    /// As `Return`, but the process first goes back to the scheduler, for this reason.
    Pause(Stop, Term<'p>),
    /// A tail call, whose arguments are in the registers.
    Jump(&'static Label),
    Deferred(Deferred<'p>),
}

/// A step that has yet to change the registers or the stack.
enum Deferred<'p> {
    CallFun([Term<'p>; 2]),
    Apply([Term<'p>; 3]),
    Hibernate(Option<[Term<'p>; 3]>),
}

impl<'p> From<Term<'p>> for Step<'p> {
    #[inline(always)]
    fn from(result: Term<'p>) -> Self {
        Self(Action::Return(result))
    }
}

impl<'p> Step<'p> {
    /// Ends the slice, and returns `result` in the next.
    #[inline]
    pub fn yield_with(result: Term<'p>) -> Self {
        Self(Action::Pause(Stop::Preempted, result))
    }

    /// A tail call as by `apply/2`.
    #[inline]
    pub fn call_fun(fun: Term<'p>, arguments: Term<'p>) -> Self {
        Self(Action::Deferred(Deferred::CallFun([fun, arguments])))
    }

    /// A tail call as by `apply/3`.
    #[inline]
    pub fn apply(module: Term<'p>, name: Term<'p>, arguments: Term<'p>) -> Self {
        Self(Action::Deferred(Deferred::Apply([module, name, arguments])))
    }

    /// Shrinks the process until it has a message. It then returns `ok`; or, given a module, a
    /// function and arguments, it drops its frames and wakes in that call.
    pub fn hibernate(wake_in: Option<[Term<'p>; 3]>) -> Self {
        Self(Action::Deferred(Deferred::Hibernate(wake_in)))
    }

    /// Suspends the process, and returns `result` when it is woken.
    #[inline]
    pub(crate) fn suspend_with(result: Term<'p>) -> Self {
        Self(Action::Pause(Stop::Suspended, result))
    }

    /// # Safety
    /// The registers that the label needs hold its arguments, until the step is taken.
    #[inline(always)]
    pub(crate) unsafe fn jump(label: &'static Label) -> Self {
        Self(Action::Jump(label))
    }
}

/// # Safety
/// The first `N` registers are live.
#[inline(always)]
pub unsafe fn arguments<const N: usize>(env: Env<'_>) -> [Term<'_>; N] {
    // SAFETY: the caller's promise.
    std::array::from_fn(|index| unsafe { env.register(index) })
}

/// Takes a step. If it is a failure, the trace starts with the native and its arguments.
///
/// # Safety
/// The process is not in the middle of a generated function, and it continues at the returned code
/// pointer.
#[inline(always)]
pub unsafe fn finish<'p>(
    env: Env<'p>,
    step: StepResult<'p>,
    name: Option<&'static NativeName>,
    arguments: &[Term<'p>],
) -> Code {
    let process = env.process();
    let step = match step {
        Ok(Step(Action::Deferred(deferred))) => match deferred {
            Deferred::CallFun([fun, list]) => call::apply_fun(env, fun, list),
            Deferred::Apply([module, name, list]) => call::apply(env, module, name, list),
            Deferred::Hibernate(wake_in) => Ok(hibernation::hibernate(env, wake_in)),
        },
        other => other,
    };
    match step {
        Ok(Step(Action::Return(result))) => {
            env.set_register(0, result);
            process.poll_return()
        }
        Ok(Step(Action::Pause(stop, result))) => {
            env.set_register(0, result);
            process.go_to(process.top_label());
            process.stop_with(stop)
        }
        Ok(Step(Action::Jump(label))) => process.go_to(label),
        Ok(Step(Action::Deferred(_))) => unreachable!("a deferred step leads to another kind"),
        Err(failure) => {
            exception::record(env, failure, name, arguments);
            exception::raise_recorded(env, None)
        }
    }
}
