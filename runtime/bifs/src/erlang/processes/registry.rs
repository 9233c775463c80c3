//! Registered names.

use joist_vm::actor::Peer;
use joist_vm::actor::registry::{self, RegisterError};

use crate::prelude::*;

natives! {
    leaf "erlang" "register" 2 => register;
    leaf "erlang" "unregister" 1 => |_, name| {
        name.as_atom().and_then(registry::unregister).map(|()| true.into()).or_badarg()
    };
    leaf "erlang" "whereis" 1 => |_, name| {
        Ok(registry::whereis(name.as_atom().or_badarg()?).map_or(atom!("undefined"), Peer::term))
    };
    leaf "erlang" "registered" 0 => |env| Ok(env.list(registry::all()));
}

fn register<'p>(_: Env<'p>, name: Term<'p>, holder: Term<'p>) -> NativeResult<'p> {
    let name = name.as_atom().filter(|name| *name != atom!("undefined"));
    let outcome = name.zip(Peer::from_term(holder)).map(|(name, it)| registry::register(name, it));
    Err(Failure::BadargBecause(match outcome {
        Some(Ok(())) => return Ok(true.into()),
        Some(Err(RegisterError::HolderDead)) => atom!("notalive"),
        Some(Err(RegisterError::HolderHasName)) => atom!("registered_name"),
        Some(Err(RegisterError::NameTaken)) | None => atom!("none"),
    }))
}
