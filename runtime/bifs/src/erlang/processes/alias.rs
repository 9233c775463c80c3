//! `alias/1` and `unalias/1`.

use joist_vm::actor::alias::{self, Alias};

use crate::prelude::*;
use crate::support::options::for_each_option;

natives! {
    leaf "erlang" "alias" 1 => create;
    leaf "erlang" "unalias" 1 => |env, reference| match reference.as_reference() {
        Some(local) => Ok(alias::deactivate(env, local.id).into()),
        None => reference.is_reference().then_some(false.into()).or_badarg(),
    };
}

fn create<'p>(env: Env<'p>, options: Term<'p>) -> NativeResult<'p> {
    let (mut mode, mut priority) = (Alias::Explicit, false);
    for_each_option(options, |option| {
        match option {
            atom!("explicit_unalias") => mode = Alias::Explicit,
            atom!("reply") => mode = Alias::Reply,
            atom!("priority") => priority = true,
            _ => return None,
        }
        Some(())
    })
    .or_badarg()?;
    Ok(env.reference(alias::create(env, mode, priority)))
}
