//! `!` and `send`.

use joist_vm::actor::route;

use crate::prelude::*;
use crate::support::options::{BAD_OPTION, for_each_option};

natives! {
    leaf "erlang" "!" 2 => send_plain;
    leaf "erlang" "send" 2 => send_plain;
    leaf "erlang" "send" 3 => send_with_options;
}

#[inline]
fn send_plain<'p>(env: Env<'p>, to: Term<'p>, message: Term<'p>) -> NativeResult<'p> {
    route(env, to, message, false).map(|_| message)
}

fn send_with_options<'p>(
    env: Env<'p>,
    to: Term<'p>,
    message: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let (mut connects, mut priority) = (true, false);
    for_each_option(options, |option| {
        match option {
            atom!("noconnect") => connects = false,
            atom!("priority") => priority = true,
            atom!("nosuspend") => {}
            _ => return None,
        }
        Some(())
    })
    .ok_or(BAD_OPTION)?;
    let is_local = route(env, to, message, priority)?;
    Ok(if is_local || connects { atom!("ok") } else { atom!("noconnect") })
}
