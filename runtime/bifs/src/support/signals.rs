//! The runtime's policy on Unix signals: which it knows, and what subprocesses and writes get.

use std::sync::atomic::{AtomicBool, Ordering};

use joist_sys::signal::{self, Action, Signal, SignalSet, SigpipeGuard};
use parking_lot::Mutex;

use crate::prelude::*;

/// The signals that `os:set_signal/2` takes, with their names.
pub const SIGNALS: [(Atom, Signal); 13] = [
    (atom!("sighup"), Signal::HUP),
    (atom!("sigquit"), Signal::QUIT),
    (atom!("sigabrt"), Signal::ABRT),
    (atom!("sigalrm"), Signal::ALRM),
    (atom!("sigterm"), Signal::TERM),
    (atom!("sigusr1"), Signal::USR1),
    (atom!("sigusr2"), Signal::USR2),
    (atom!("sigchld"), Signal::CHLD),
    (atom!("sigstop"), Signal::STOP),
    (atom!("sigtstp"), Signal::TSTP),
    (atom!("sigcont"), Signal::CONT),
    (atom!("sigwinch"), Signal::WINCH),
    (atom!("sigpipe"), Signal::PIPE),
];

/// Those that an executable handles from its start, as OTP does.
pub const CAUGHT: [Signal; 3] = [Signal::TERM, Signal::QUIT, Signal::USR1];

/// The signals whose action the program has changed.
static CHANGED: Mutex<SignalSet> = Mutex::new(SignalSet::EMPTY);
static BELONG_TO_HOST: AtomicBool = AtomicBool::new(false);

/// Sets an action that subprocesses must not inherit.
pub fn change_action(signal: Signal, action: Action) {
    let mut changed = CHANGED.lock();
    *changed = changed.with(signal);
    signal::set_action(signal, action);
}

/// For a library, whose host decides what each signal does.
pub fn leave_to_host() {
    BELONG_TO_HOST.store(true, Ordering::Relaxed);
}

pub fn belong_to_host() -> bool {
    BELONG_TO_HOST.load(Ordering::Relaxed)
}

/// Lets the signals end a program that is halting, and so no longer handles them.
pub fn stop_catching() {
    if !belong_to_host() {
        CAUGHT.into_iter().for_each(|signal| signal::set_action(signal, Action::Default));
    }
}

/// The signals that a subprocess gets with their default actions. As on OTP, it inherits SIGPIPE
/// ignored, and those that were ignored when the program started.
pub fn to_reset_in_child() -> SignalSet {
    CHANGED.lock().without(Signal::PIPE).with(Signal::TERM).with(Signal::CHLD)
}

/// Makes a write whose reader may be gone. An executable ignores SIGPIPE. A library blocks the
/// signal meanwhile, and discards it if the write has raised it.
#[inline]
pub fn without_sigpipe<T>(write: impl FnOnce() -> T) -> T {
    let _guard = belong_to_host().then(SigpipeGuard::block);
    write()
}
