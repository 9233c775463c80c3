//! `suspend_process` and `resume_process`.

use joist_vm::actor::request::{ask, run_on};
use joist_vm::actor::{Pid, is_alive, suspension};

use super::system_task::AsyncReply;
use crate::prelude::*;
use crate::support::options::for_each_option;

natives! {
    task "erts_internal" "suspend_process" 2 => suspend;
    leaf "erlang" "resume_process" 1 => |env, target| {
        let target = Pid::from_term(target).filter(|target| is_alive(*target)).or_badarg()?;
        suspension::resume(env, target).map(|()| true.into()).or_badarg()
    };
}

/// Returns an error as an atom and does not raise it, as OTP's Erlang wrapper expects.
async fn suspend<'p>(env: Env<'p>, target: Term<'p>, options: Term<'p>) -> NativeResult<'p> {
    let (mut is_once, mut waits, mut tag) = (false, true, None);
    let parsed = for_each_option(options, |option| {
        match (option, option.as_array()) {
            (atom!("unless_suspending"), _) => is_once = true,
            (atom!("asynchronous"), _) => waits = false,
            (_, Some([atom!("asynchronous"), reply])) => (waits, tag) = (false, Some(reply)),
            _ => return None,
        }
        Some(())
    });
    let Some(target) = Pid::from_term(target).filter(|target| *target != env.pid()) else {
        return Ok(atom!("badarg"));
    };
    if parsed.is_none() {
        return Ok(atom!("badopt"));
    }
    let (is_added, to) = (suspension::note_suspending(env, target, is_once), env.pid());
    let reply = tag.map(|tag| AsyncReply { to, start: vec![tag.into()], result: atom!("badarg") });
    let action = move |target: Env<'_>| {
        suspension::add_held(target, is_added.into());
        reply.into_iter().for_each(|reply| reply.send(atom!("suspended")));
    };
    if !waits {
        run_on(target, action);
    } else if ask(env, target, action).await.is_none() {
        return Ok(atom!("badarg"));
    }
    Ok(is_added.into())
}
