//! Purging. Once it has begun nothing can enter the code, so the code can be freed as soon as no
//! process is found in it.

use std::sync::Arc;

use joist_vm::actor::{Pid, request, table};
use joist_vm::code::usage;
use joist_vm::prelude::*;

use super::module_to_change;
use crate::code::Code;
use crate::modules::{self, Versions};

natives! {
    leaf "joist" "begin_purge" 2 => begin_purge;
    task "joist" "finish_purge" 1 => finish_purge;
    leaf "joist" "cancel_purge" 1 => |env, module| {
        let module = module_to_change(env, module)?;
        modules::change(|table| table.of(module).purging = None);
        Ok(atom!("ok"))
    };
    task "joist" "runs_old_code" 2 => runs_old_code;
}

fn begin_purge<'p>(env: Env<'p>, module: Term<'p>, version: Term<'p>) -> NativeResult<'p> {
    let module = module_to_change(env, module)?;
    Ok(modules::change(|table| {
        let versions = table.of(module);
        if versions.purging.is_some() {
            return atom!("busy");
        }
        let code = if version == atom!("pending") { &versions.pending } else { &versions.old };
        versions.purging = code.clone();
        versions.purging.as_ref().inspect(|code| code.unbind_lambdas()).is_some().into()
    }))
}

/// Whether the process is in the version that `choose` picks.
fn is_in(env: Env<'_>, module: Atom, choose: fn(&Versions) -> Option<&Arc<Code>>) -> bool {
    let check = |versions: &Versions| {
        let code = choose(versions)?;
        let others = || versions.all().filter(|other| !Arc::ptr_eq(other, code));
        // Compiled code is the built-in version's, which therefore has all that no other has.
        Some(usage::is_in_module(env, module, |label| match code.built_in {
            Some(_) => !others().any(|other| other.has_label(label)),
            None => code.has_label(label),
        }))
    };
    modules::read(module, check).unwrap_or(false)
}

/// The processes that are in the code that is being purged.
async fn users(env: Env<'_>, module: Atom) -> Vec<Pid> {
    let check = move |process: Env<'_>| is_in(process, module, |it| it.purging.as_ref());
    let others = table::all().into_iter().filter(|&pid| pid != env.pid());
    let answers: Vec<_> = others.map(|pid| (pid, request::ask(env, pid, check))).collect();
    let mut users = Vec::from_iter(check(env).then(|| env.pid()));
    for (pid, answer) in answers {
        users.extend((answer.await == Some(true)).then_some(pid));
        env.work(10).await;
    }
    users
}

/// Frees the code, unless a process is in it. Gives those processes.
async fn finish_purge<'p>(env: Env<'p>, module: Term<'p>) -> NativeResult<'p> {
    let module = module_to_change(env, module)?;
    let code = modules::read(module, |versions| versions.purging.clone()).or_badarg()?;
    let users = users(env, module).await;
    if users.is_empty() {
        let is_purged = modules::change(|table| {
            let Versions { purging, old, pending, .. } = table.of(module);
            // If the purge was called off meanwhile, the check has proved nothing.
            let is_purged = purging.take_if(|purging| Arc::ptr_eq(purging, &code)).is_some();
            old.take_if(|old| is_purged && Arc::ptr_eq(old, &code));
            pending.take_if(|pending| is_purged && Arc::ptr_eq(pending, &code));
            is_purged
        });
        if is_purged {
            joist_nif::unload(module, code.version);
        }
    }
    Ok(env.list(users.into_iter().map(|pid| pid.term())))
}

async fn runs_old_code<'p>(env: Env<'p>, pid: Term<'p>, module: Term<'p>) -> NativeResult<'p> {
    let (module, pid) = (module_to_change(env, module)?, Pid::from_term(pid).or_badarg()?);
    let check = move |process: Env<'_>| is_in(process, module, |it| it.old.as_ref());
    let answer =
        if pid == env.pid() { Some(check(env)) } else { request::ask(env, pid, check).await };
    Ok((answer == Some(true)).into())
}
