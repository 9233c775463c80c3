//! What a suspending native can do next: return, call, or suspend.

use super::NativeName;
use crate::prelude::*;
use crate::process::Stop;
use crate::process::label::{Code, CodeFunction, Label, RuntimeLabel};

pub type StepResult<'p> = Result<Step<'p>, Failure<'p>>;

#[must_use]
pub enum Step<'p> {
    /// Returns to the newest frame: the caller's, unless the native has pushed its own.
    Return(Term<'p>),
    /// As `Return`, but the process first goes back to the scheduler, for this reason.
    Pause(Stop, Term<'p>),
    /// A tail call, whose arguments are in place. [`Process::call`] and its kin make one.
    Call(Callee),
}

pub struct Callee(&'static Label);

impl<'p> From<Term<'p>> for Step<'p> {
    #[inline(always)]
    fn from(result: Term<'p>) -> Self {
        Self::Return(result)
    }
}

impl Step<'_> {
    /// # Safety
    /// The registers that the label needs hold terms.
    #[inline(always)]
    pub(crate) unsafe fn call(label: &'static Label) -> Self {
        Self::Call(Callee(label))
    }
}

/// What goes on from a frame, given the result of the call and the frame's slots.
pub type Resume<const N: usize> =
    for<'p> fn(&'p Process, Term<'p>, [Term<'p>; N]) -> StepResult<'p>;

/// A kind of frame with `N` terms, declared with [`frame!`](super::frame).
pub struct RuntimeFrame<const N: usize>(RuntimeLabel);

impl<const N: usize> RuntimeFrame<N> {
    pub const fn new(code: CodeFunction) -> Self {
        Self(RuntimeLabel::continuation(code, N))
    }

    /// # Safety
    /// The process has just returned to a frame of this kind.
    #[inline(always)]
    pub unsafe fn resume(process: &Process, function: Resume<N>) -> Code {
        process.lift_barrier();
        // SAFETY: the caller's promise; after a return the first register is live.
        let (result, slots) = unsafe { (process.register(0), process.pop_slots()) };
        process.finish_step(function(process, result, slots), None, &[])
    }
}

impl Process {
    /// Pushes a frame for the native's step to return to. Only a suspending native may.
    #[inline]
    pub fn push_frame<const N: usize>(&self, kind: &'static RuntimeFrame<N>, slots: [Term<'_>; N]) {
        self.push_slots(&kind.0, &slots);
    }

    /// # Safety
    /// That many registers are live.
    #[inline(always)]
    pub(crate) unsafe fn arguments<const N: usize>(&self) -> [Term<'_>; N] {
        // SAFETY: the caller's promise.
        std::array::from_fn(|index| unsafe { self.register(index) })
    }

    /// Takes a step. If it is a failure, the trace starts with the native and its arguments.
    #[inline(always)]
    pub(crate) fn finish_step(
        &self,
        step: StepResult<'_>,
        name: Option<&'static NativeName>,
        arguments: &[Term<'_>],
    ) -> Code {
        match step {
            Ok(Step::Return(result)) => {
                self.set_register(0, result);
                self.poll_return()
            }
            Ok(Step::Pause(stop, result)) => {
                self.set_register(0, result);
                self.go_to(self.top_label());
                self.stop_with(stop)
            }
            Ok(Step::Call(Callee(label))) => self.go_to(label),
            Err(failure) => {
                self.record(failure, name, arguments);
                self.raise_recorded(None)
            }
        }
    }
}
