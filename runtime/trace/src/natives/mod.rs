//! The natives beneath `erlang:trace/3`, `erlang:trace_pattern/3` and the module `trace`.

mod info;
mod patterns;
mod processes;

use std::sync::Arc;

use joist_bifs::for_tracing::Tracer;
use joist_bifs::for_tracing::system_monitor::{add_option, describe, set};
use joist_vm::actor::{self, Pid, request, system_monitor};
use joist_vm::prelude::*;
use joist_vm::scheduler::run_blocking;

use crate::flags::BAD_OPTION;
use crate::session::{self, Session};

natives! {
    task "erts_internal" "trace" 3 => |env, who, how, flags| {
        processes::trace(env, None, who, how, flags)
    };
    task "erts_internal" "trace" 4 => |env, session, who, how, flags| {
        processes::trace(env, Some(session), who, how, flags)
    };
    task "erts_internal" "trace_pattern" 3 => |env, what, spec, flags| {
        patterns::trace_pattern(env, None, what, spec, flags)
    };
    task "erts_internal" "trace_pattern" 4 => |env, session, what, spec, flags| {
        patterns::trace_pattern(env, Some(session), what, spec, flags)
    };
    task "erlang" "trace_info" 2 => |env, what, item| info::trace_info(env, None, what, item);
    task "erts_internal" "trace_info" 3 => |env, session, what, item| {
        info::trace_info(env, Some(session), what, item)
    };
    task "erlang" "trace_delivered" 1 => trace_delivered;
    leaf "erts_internal" "trace_session_create" 3 => create_session;
    leaf "erts_internal" "system_monitor" 1 => |env, session| {
        Ok(describe(env.heap(), system_monitor::get(live_session(Some(session))?.id)))
    };
    leaf "erts_internal" "system_monitor" 3 => |env, session, who, options| match who {
        atom!("session") => monitor(session, options),
        _ => set(env.heap(), live_session(Some(session))?.id, who, options),
    };
    task "erts_internal" "trace_session_destroy" 1 => destroy_session;
}

/// With no handle, the legacy session.
fn live_session<'p>(handle: Option<Term<'_>>) -> Result<Arc<Session>, Failure<'p>> {
    let session = handle.map_or_else(|| Some(session::legacy()), session::of_handle);
    session.filter(|session| session.is_alive()).ok_or(Failure::BadargBecause(atom!("session")))
}

/// Runs `action` on a process, which may be the caller. `None` if it has exited.
async fn on_process<T: Send + 'static>(
    env: Env<'_>,
    pid: Pid,
    action: impl FnOnce(Env<'_>) -> T + Send + 'static,
) -> Option<T> {
    if pid == env.pid() { Some(action(env)) } else { request::ask(env, pid, action).await }
}

/// Runs `action` on all these processes at once, and counts those for which it gives `true`.
async fn on_each(
    env: Env<'_>,
    pids: Vec<Pid>,
    action: impl FnOnce(Env<'_>) -> bool + Clone + Send + 'static,
) -> usize {
    let (mut answers, mut count) = (Vec::new(), 0);
    for pid in pids {
        match pid == env.pid() {
            true => count += usize::from(action.clone()(env)),
            false => answers.push(request::ask(env, pid, action.clone())),
        }
        env.work(10).await;
    }
    for answer in answers {
        count += usize::from(answer.await == Some(true));
    }
    count
}

/// Waits until each of these has handled its signals, and ended the slice that it was in.
async fn synchronize(env: Env<'_>, mut pids: Vec<Pid>) {
    pids.retain(|&pid| !actor::is_idle(pid));
    on_each(env, pids, |_| true).await;
}

/// A process sends its trace messages itself, so none is ever held back.
async fn trace_delivered<'p>(env: Env<'p>, who: Term<'p>) -> NativeResult<'p> {
    let pids = match who {
        atom!("all") => actor::table::all(),
        _ => vec![Pid::from_term(who).or_badarg()?],
    };
    synchronize(env, pids).await;
    let reference = env.new_reference();
    actor::send_self(env, env.tuple(&[atom!("trace_delivered"), who, reference]));
    Ok(reference)
}

fn create_session<'p>(
    env: Env<'p>,
    name: Term<'p>,
    tracer: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let name = name.as_atom().filter(|_| options.is_nil()).or_badarg()?;
    let parts = tracer.as_tuple().filter(|parts| parts.len() == 2);
    let tracer = match tracer {
        atom!("undefined") => None,
        _ => Some(Tracer::parse(env.heap(), parts.unwrap_or(&[tracer]))?.or_badarg()?),
    };
    Ok(session::create(env.heap(), name, tracer))
}

/// For `trace:system/3`.
fn monitor<'p>(handle: Term<'p>, changes: Term<'p>) -> NativeResult<'p> {
    let session = live_session(Some(handle))?;
    let mut options = system_monitor::get(session.id).unwrap_or_default().1;
    changes.iter().try_for_each(|change| add_option(&mut options, change)).or_badarg()?;
    system_monitor::set(
        session.id,
        Some((session.tracer.as_ref().and_then(Tracer::pid).or_badarg()?, options)),
    );
    Ok(atom!("ok"))
}

async fn destroy_session<'p>(env: Env<'p>, handle: Term<'p>) -> NativeResult<'p> {
    let session = session::of_handle(handle).ok_or(BAD_OPTION)?;
    Ok(run_blocking(env, move || session.destroy()).await.into())
}
