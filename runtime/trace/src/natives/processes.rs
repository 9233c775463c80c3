//! `erlang:trace/3`.

use std::sync::atomic::Ordering::Relaxed;

use joist_vm::actor::{Pid, report, table};
use joist_vm::prelude::*;

use super::{live_session, on_each, on_process};
use crate::flags::{self, Flags};
use crate::tracee::{Change, USES_CPU_TIME};

pub async fn trace<'p>(
    env: Env<'p>,
    handle: Option<Term<'p>>,
    who: Term<'p>,
    how: Term<'p>,
    list: Term<'p>,
) -> NativeResult<'p> {
    let session = live_session(handle)?;
    let (flags, named) = flags::parse(env.heap(), list, session.tracer.is_none())?;
    let is_on = how.as_boolean().or_badarg()?;
    let tracer = is_on.then(|| named.unwrap_or_else(|| session.tracer_or(env.pid())));
    let change = |flags| {
        let (off, on) = if is_on { (Flags::NONE, flags) } else { (flags, Flags::NONE) };
        Change { session: session.clone(), tracer: tracer.clone(), off, on }
    };
    if list.iter().any(|flag| flag == atom!("cpu_timestamp")) {
        (who == atom!("all")).then_some(()).or_badarg()?;
        USES_CPU_TIME.store(is_on, Relaxed);
    }
    crate::install();
    if let Some(pid) = Pid::from_term(who) {
        return trace_one(env, pid, change(flags)).await;
    }

    let (existing, new, ports) = match who {
        atom!("all") => (true, true, true),
        atom!("existing") => (true, false, true),
        atom!("new") => (false, true, true),
        atom!("processes") => (true, true, false),
        atom!("existing_processes") => (true, false, false),
        atom!("new_processes") => (false, true, false),
        atom!("ports") | atom!("existing_ports") | atom!("new_ports") => (false, false, true),
        _ if who.as_port().is_some() => (false, false, true),
        _ => return Err(Failure::Badarg),
    };
    // Tools ask for all processes and ports at once, so that alone is no reason to refuse.
    let names_port_flag =
        list.iter().any(|it| matches!(it, atom!("ports") | atom!("running_ports")));
    if is_on && (who.is_port() || (ports && names_port_flag)) {
        return Err(Failure::unsupported(env.heap(), "tracing ports"));
    }
    if new {
        let new_processes = &mut session.settings.write().new_processes;
        let old = new_processes.take().filter(|old| old.1.is_alive());
        *new_processes = change(flags.without(Flags::ONLY_FOR_PORTS)).applied_to(old);
    }
    if !existing || flags.without(Flags::ONLY_FOR_PORTS) == Flags::NONE {
        return Ok(Term::small(0));
    }
    let change = change(flags);
    Ok(Term::count(on_each(env, table::all(), move |it| change.apply_unless_taken(it)).await))
}

async fn trace_one(env: Env<'_>, pid: Pid, change: Change) -> NativeResult<'_> {
    if !on_process(env, pid, move |it| change.apply_unless_taken(it)).await.or_badarg()? {
        report::log_error(env, "** can only have one tracer per process~n", &[]);
        return Err(Failure::Badarg);
    }
    Ok(Term::small(1))
}
