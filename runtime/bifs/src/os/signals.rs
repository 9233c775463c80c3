//! `os:set_signal/2`.

use joist_sys::signal::{self, Action, Signal};

use crate::prelude::*;
use crate::support::signals;
use crate::support::signals::SIGNALS;

natives! {
    leaf "os" "set_signal" 2 => set_signal;
}

fn set_signal<'p>(_: Env<'p>, name: Term<'p>, action: Term<'p>) -> NativeResult<'p> {
    let known = SIGNALS.into_iter().find(|&(known, _)| known == name).map(|it| it.1);
    let known = known.filter(|_| signal::EXIST);
    let action = match action {
        // Ignoring SIGCHLD would discard the exit statuses that ports wait for.
        atom!("ignore") if known == Some(Signal::CHLD) => Action::Default,
        atom!("ignore") => Action::Ignore,
        atom!("default") => Action::Default,
        atom!("handle") => Action::Handle,
        _ => return Err(Failure::BadargBecause(atom!("badopt"))),
    };
    signals::change_action(known.ok_or(Failure::BadargBecause(atom!("badsignal")))?, action);
    Ok(atom!("ok"))
}
