//! Hibernation: a process gives up all the memory that it can until a message comes.

use joist_term::heap::Collection;

use super::{Wait, signal};
use crate::code::call;
use crate::native::step;
use crate::prelude::*;
use crate::process::label::{Code, RuntimeLabel};
use crate::process::{pop_frame, push_frame};

/// The frame of `hibernate/3`, with the module, the function and the arguments to wake in.
static WAKE: RuntimeLabel = RuntimeLabel::continuation(wake, 3);

unsafe extern "C" fn wake(env: Env<'_>) -> Code {
    env.actor().is_hibernating.set(false);
    // SAFETY: this code is reached only by a return to its own frame.
    unsafe {
        let [module, name, arguments] = pop_frame(env);
        step::finish(env, call::apply(env, module, name, arguments), None, &[])
    }
}

/// Shrinks the process and suspends it until a message arrives, unless it already has one.
pub fn hibernate<'p>(env: Env<'p>, wake_in: Option<[Term<'p>; 3]>) -> Step<'p> {
    if let Some(call) = wake_in {
        env.process().drop_frames();
        push_frame(env, &WAKE, &call);
        env.actor().is_hibernating.set(true);
    }
    signal::handle_pending(env);
    let mut mailbox = env.roots().mailbox.borrow_mut();
    if mailbox.len() == 0 {
        mailbox.shrink();
        env.process().heap.request(Collection::Compact);
        env.actor().wait.set(Wait::Message);
    }
    Step::suspend_with(atom!("ok"))
}
