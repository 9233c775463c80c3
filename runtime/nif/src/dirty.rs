//! Dirty NIFs, which run on another thread while their process waits.
//!
//! The process may be collected, sent to or killed meanwhile. So the NIF gets a copy of its
//! arguments and a heap of its own, and its result is copied back.

use std::sync::Arc;

use joist_vm::actor::{self, Pid, request};
use joist_vm::native::Resumption;
use joist_vm::prelude::*;
use joist_vm::scheduler;
use parking_lot::Mutex;

use crate::api::threads::Role;
use crate::call::{Call, Ending, Target};
use crate::library::Library;
use crate::prelude::*;

struct Job {
    library: Arc<Library>,
    outcome: Mutex<Option<(Ending, OwnedTerm)>>,
}

/// It resumes with `{Job, FirstArguments}`.
static AFTER_WAKE: Resumption = Resumption(|env, state| {
    let [job, first_arguments] = state.as_array().or_badarg()?;
    let Job { library, outcome } = job.as_resource().or_badarg()?;
    let Some((ending, term)) = outcome.lock().take() else {
        return Ok(AFTER_WAKE.after_wake(env, state));
    };
    Call { env, library, first_arguments }.conclude(ending, term.copy_to(env.heap()))
});

pub fn start<'p>(call: Call<'p>, target: Target, arguments: Term<'p>) -> Step<'p> {
    let Call { env, library, first_arguments } = call;
    let job = Arc::new(Job { library: library.share(), outcome: Mutex::default() });
    let state = env.tuple(&[env.resource(0, job.clone(), 0), first_arguments]);
    let (pid, arguments) = (env.pid(), OwnedTerm::new(arguments));
    let run = move |role: Role| role.play(|| job.run(pid, target, arguments));
    match target.flags {
        Target::CPU_BOUND => scheduler::spawn_computing(|| run(Role::DirtyCpu)),
        _ => scheduler::spawn_blocking(|| run(Role::DirtyIo)),
    }
    AFTER_WAKE.after_wake(env, state)
}

impl Job {
    fn run(&self, pid: Pid, target: Target, arguments: OwnedTerm) {
        if !actor::is_alive(pid) {
            return;
        }
        let env = Environment::new(Caller::Dirty(pid), Some(&self.library));
        let (ending, term) = arguments.term().inspect(|arguments| target.invoke(&env, arguments));
        *self.outcome.lock() = Some((ending, OwnedTerm::new(term)));
        // The caller may count on its own collection being the last use of a resource.
        drop((env, arguments));
        request::wake(pid);
    }
}
