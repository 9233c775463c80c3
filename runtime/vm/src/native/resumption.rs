//! Natives that pause with their state in a term. Unlike a task, such a native lets its process be
//! collected meanwhile.

use super::step;
use crate::actor::request;
use crate::prelude::*;
use crate::process::label::{Code, RuntimeLabel};
use crate::process::{pop_frame, push_frame};

/// What a suspending native goes on with. It is given the state that the native paused with.
pub struct Resumption(pub for<'p> fn(Env<'p>, Term<'p>) -> StepResult<'p>);

/// Its frame's slot has the address of a [`Resumption`], and the state is returned to it.
static RESUME: RuntimeLabel = RuntimeLabel::continuation(resume, 1);

impl Resumption {
    /// Ends the slice, and goes on in the next.
    pub fn after_yield<'p>(&'static self, env: Env<'p>, state: Term<'p>) -> Step<'p> {
        self.push(env);
        Step::yield_with(state)
    }

    /// Goes on after [`request::wake`], or perhaps sooner.
    pub fn after_wake<'p>(&'static self, env: Env<'p>, state: Term<'p>) -> Step<'p> {
        self.push(env);
        request::sleep(env, state)
    }

    fn push(&'static self, env: Env<'_>) {
        push_frame(env, &RESUME, &[Term::immediate(std::ptr::from_ref(self) as usize)]);
    }
}

unsafe extern "C" fn resume(env: Env<'_>) -> Code {
    // SAFETY: this code is reached only by a return to its own frame, which `push` made.
    unsafe {
        let [address] = pop_frame(env);
        let Resumption(function) = *(address.word() as *const Resumption);
        step::finish(env, function(env, env.register(0)), None, &[])
    }
}
