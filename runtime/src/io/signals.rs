//! Turns Unix signals into messages for `init`.
//!
//! The handler marks its signal as pending and wakes a thread, which sends the message. That
//! thread starts a little after the program, and what was caught until then stays pending.

use std::io::Read;
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};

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

/// The same for those that `os:set_signal/2` has changed.
static CHANGED: AtomicU64 = AtomicU64::new(0);
static BELONG_TO_HOST: AtomicBool = AtomicBool::new(false);

natives! {
    leaf "joist" "catch_signals" 0 => |_| {
        // A write to a closed pipe or socket must be an error for its writer alone.
        set_action(libc::SIGPIPE, Action::Ignore);
        set_action(libc::SIGTERM, Action::Handle);
        // If a parent has left it ignored, the system discards the statuses of subprocesses.
        set_action(libc::SIGCHLD, Action::Default);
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
    CHANGED.fetch_or(1 << signal, Ordering::Relaxed);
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

/// For a library, whose host decides what each signal does.
pub fn leave_to_host() {
    BELONG_TO_HOST.store(true, Ordering::Relaxed);
}

pub fn belong_to_host() -> bool {
    BELONG_TO_HOST.load(Ordering::Relaxed)
}

/// Lets SIGTERM end a program that is halting, and so no longer handles it.
pub fn stop_catching() {
    if !belong_to_host() {
        set_action(libc::SIGTERM, Action::Default);
    }
}

pub fn set_of(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: a set is plain bits, and the calls only change them.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        signals.into_iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}

/// The signals that a subprocess gets with their default actions. As on OTP, it inherits SIGPIPE
/// ignored, and those that were ignored when the program started.
pub fn to_reset_in_child() -> libc::sigset_t {
    let changed = CHANGED.load(Ordering::Relaxed) & !(1 << libc::SIGPIPE);
    let changed = SIGNALS.into_iter().map(|it| it.1).filter(|signal| changed >> signal & 1 != 0);
    set_of(changed.chain([libc::SIGTERM, libc::SIGCHLD]))
}

/// Keeps every handler off the calling thread.
pub fn block_all() {
    // SAFETY: a set is plain bits, and the mask is only this thread's.
    unsafe {
        let mut all = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
    }
}

/// Makes a write that may find its reader gone. An executable ignores SIGPIPE. In a library the
/// signal is blocked meanwhile, and taken back if the write has raised it.
#[inline]
pub fn without_sigpipe<T>(write: impl FnOnce() -> T) -> T {
    let _blocked = belong_to_host().then(BlockedSigpipe::new);
    write()
}

struct BlockedSigpipe {
    old_mask: libc::sigset_t,
}

impl BlockedSigpipe {
    fn new() -> Self {
        let mut old_mask = set_of([]);
        // SAFETY: both sets are initialised, and the mask is only this thread's.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &set_of([libc::SIGPIPE]), &mut old_mask) };
        Self { old_mask }
    }
}

impl Drop for BlockedSigpipe {
    /// A write that is cut short raises the signal too, so its result does not tell.
    fn drop(&mut self) {
        let at_once = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the sets are initialised, and the mask is only this thread's.
        unsafe {
            libc::sigtimedwait(&set_of([libc::SIGPIPE]), std::ptr::null_mut(), &at_once);
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.old_mask, std::ptr::null_mut());
        }
    }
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
