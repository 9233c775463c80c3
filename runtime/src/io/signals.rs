//! Turns Unix signals into messages for `init`.
//!
//! The handler marks its signal as pending and wakes a thread, which sends the message. That
//! thread starts a little after the program, and what was caught until then stays pending.

use std::io::Read;
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use libc::c_int;

use crate::actor;
use crate::prelude::*;

/// The signals that `os:set_signal/2` takes.
const SIGNALS: [(Atom, c_int); 13] = [
    (atom!("sighup"), libc::SIGHUP),
    (atom!("sigquit"), libc::SIGQUIT),
    (atom!("sigabrt"), libc::SIGABRT),
    (atom!("sigalrm"), libc::SIGALRM),
    (atom!("sigterm"), libc::SIGTERM),
    (atom!("sigusr1"), libc::SIGUSR1),
    (atom!("sigusr2"), libc::SIGUSR2),
    (atom!("sigchld"), libc::SIGCHLD),
    (atom!("sigstop"), libc::SIGSTOP),
    (atom!("sigtstp"), libc::SIGTSTP),
    (atom!("sigcont"), libc::SIGCONT),
    (atom!("sigwinch"), libc::SIGWINCH),
    (atom!("sigpipe"), libc::SIGPIPE),
];

/// A bit for each signal's number.
static PENDING: AtomicU64 = AtomicU64::new(0);

/// The pipe that wakes the thread, or a negative number before there is one.
static BELL: AtomicI32 = AtomicI32::new(-1);

natives! {
    leaf "joist" "catch_signals" 0 => |_| {
        // A write to a closed pipe or socket must be an error for its writer alone.
        set_action(libc::SIGPIPE, Action::Ignore);
        set_action(libc::SIGTERM, Action::Handle);
        Ok(atom!("ok"))
    };
    leaf "joist" "deliver_signals" 0 => |process| {
        if deliver_to(process.pid()).is_err() {
            set_action(libc::SIGTERM, Action::Default);
        }
        Ok(atom!("ok"))
    };
    leaf "os" "set_signal" 2 => set_signal;
}

enum Action {
    Default,
    Ignore,
    Handle,
}

fn set_signal<'p>(_: &'p Process, name: Term<'p>, action: Term<'p>) -> NativeResult<'p> {
    let known = SIGNALS.into_iter().find(|&(known, _)| known == name);
    let (_, signal) = known.ok_or(Failure::BadargBecause(atom!("badsignal")))?;
    let action = match action {
        // Ignoring SIGCHLD would discard the exit statuses that ports wait for.
        atom!("ignore") if signal == libc::SIGCHLD => Action::Default,
        atom!("ignore") => Action::Ignore,
        atom!("default") => Action::Default,
        atom!("handle") => Action::Handle,
        _ => return Err(Failure::BadargBecause(atom!("badopt"))),
    };
    set_action(signal, action);
    Ok(atom!("ok"))
}

fn set_action(signal: c_int, action: Action) {
    let handler = match action {
        Action::Default => libc::SIG_DFL,
        Action::Ignore => libc::SIG_IGN,
        Action::Handle => note as extern "C" fn(c_int) as libc::sighandler_t,
    };
    // SAFETY: `note` does only what a signal handler may.
    unsafe { libc::signal(signal, handler) };
}

extern "C" fn note(signal: c_int) {
    let was_pending = PENDING.fetch_or(1 << signal, Ordering::SeqCst) != 0;
    let bell = BELL.load(Ordering::SeqCst);
    if !was_pending && bell >= 0 {
        // SAFETY: the pipe is never closed. It never holds more than a few bytes, so the write
        // neither blocks nor fails, and leaves `errno` alone.
        let _ = rustix::io::write(unsafe { BorrowedFd::borrow_raw(bell) }, &[0]);
    }
}

fn deliver_to(receiver: actor::Pid) -> std::io::Result<()> {
    let (mut rung, bell) = std::io::pipe()?;
    BELL.store(bell.into_raw_fd(), Ordering::SeqCst);
    let deliver = move || {
        loop {
            let pending = PENDING.swap(0, Ordering::SeqCst);
            for (name, _) in SIGNALS.into_iter().filter(|(_, signal)| pending >> signal & 1 != 0) {
                actor::send(receiver, Heap::new().tuple(&[atom!("signal"), name]));
            }
            // An interrupted read only leads to another look.
            let _ = rung.read(&mut [0]);
        }
    };
    std::thread::Builder::new().name("signals".into()).spawn(deliver).map(drop)
}

/// Ends the program as that signal does by default, which tells a shell what happened.
pub fn die_by(signal: c_int) -> ! {
    const SIGNAL_STATUS: c_int = 128;
    set_action(signal, Action::Default);
    // SAFETY: neither call has a precondition. The second is reached if the signal is blocked.
    unsafe {
        libc::raise(signal);
        libc::_exit(SIGNAL_STATUS + signal)
    }
}
