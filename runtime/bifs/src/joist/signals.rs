//! Turns Unix signals into messages for `init`.
//!
//! A thread sends the messages. It starts a little after the program, and a signal that is caught
//! before then stays pending.

use joist_sys::signal::{Action, Listener, Signal, set_action};
use joist_vm::actor;

use crate::prelude::*;
use crate::support::signals::{CAUGHT, SIGNALS};

natives! {
    leaf "joist" "catch_signals" 0 => |_| {
        // A write to a closed pipe or socket must be an error for its writer alone.
        set_action(Signal::PIPE, Action::Ignore);
        CAUGHT.into_iter().for_each(|signal| set_action(signal, Action::Handle));
        // If a parent has left it ignored, the system discards the statuses of subprocesses.
        set_action(Signal::CHLD, Action::Default);
        Ok(atom!("ok"))
    };
    leaf "joist" "deliver_signals" 0 => |env| {
        if deliver_to(env.pid()).is_err() {
            CAUGHT.into_iter().for_each(|signal| set_action(signal, Action::Default));
        }
        Ok(atom!("ok"))
    };
}

fn deliver_to(receiver: actor::Pid) -> std::io::Result<()> {
    let mut listener = Listener::new()?;
    let deliver = move || {
        loop {
            let pending = listener.take_pending();
            for (name, _) in SIGNALS.into_iter().filter(|(_, signal)| pending.contains(*signal)) {
                scratch_heap!(heap);
                actor::send(receiver, heap.tuple(&[atom!("signal"), name]));
            }
            listener.wait();
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(deliver).map(drop)
}
