//! `!` and `send`.

use joist_vm::actor::remote::{SendOptions, Sent};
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
    route(env, to, message, SendOptions::default()).map(|_| message)
}

fn send_with_options<'p>(
    env: Env<'p>,
    to: Term<'p>,
    message: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let mut how = SendOptions::default();
    for_each_option(options, |option| {
        match option {
            atom!("noconnect") => how.no_connect = true,
            atom!("priority") => how.priority = true,
            atom!("nosuspend") => how.no_suspend = true,
            _ => return None,
        }
        Some(())
    })
    .ok_or(BAD_OPTION)?;
    Ok(match route(env, to, message, how)? {
        Sent::Ok => atom!("ok"),
        Sent::NoConnect => atom!("noconnect"),
        Sent::NoSuspend => atom!("nosuspend"),
    })
}
