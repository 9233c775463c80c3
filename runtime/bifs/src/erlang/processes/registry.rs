//! Registered names.

use joist_vm::actor::Peer;
use joist_vm::actor::registry::{self, RegisterError};
use joist_vm::actor::remote;
use joist_vm::trace::{self, Event};

use crate::prelude::*;

natives! {
    leaf "erlang" "register" 2 => register;
    leaf "erlang" "unregister" 1 => |env, name| {
        let name = name.as_atom().or_badarg()?;
        note(env, registry::unregister(name).or_badarg()?, atom!("unregister"), name);
        Ok(true.into())
    };
    leaf "erlang" "whereis" 1 => |_, name| {
        Ok(registry::whereis(name.as_atom().or_badarg()?).map_or(atom!("undefined"), Peer::term))
    };
    leaf "erlang" "registered" 0 => |env| Ok(env.list(registry::all()));
}

fn register<'p>(env: Env<'p>, name: Term<'p>, holder: Term<'p>) -> NativeResult<'p> {
    let name = name.as_atom().filter(|name| *name != atom!("undefined"));
    let outcome = name.zip(Peer::from_term(holder)).map(|(name, holder)| {
        registry::register(name, holder).map(|()| note(env, holder, atom!("register"), name))
    });
    Err(Failure::BadargBecause(match outcome {
        Some(Ok(())) => return Ok(true.into()),
        Some(Err(RegisterError::HolderDead)) => atom!("notalive"),
        Some(Err(RegisterError::HolderHasName)) => atom!("registered_name"),
        Some(Err(RegisterError::NameTaken)) | None => atom!("none"),
    }))
}

/// The event is the holder's, whoever makes the call.
fn note(env: Env<'_>, holder: Peer, action: Atom, name: Atom) {
    let note = move |holder: Env<'_>| trace::note(holder, || Event::Process(action, name));
    match trace::tracer().and(holder.split().ok()) {
        Some(pid) if pid == env.pid() => note(env),
        Some(pid) => remote::signal(pid, move |holder| holder.into_iter().for_each(note)),
        None => {}
    }
}
