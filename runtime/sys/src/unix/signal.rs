//! Signal actions and masks.
//!
//! The handler only marks its signal as pending and writes to a pipe, which wakes a [`Listener`].
//! A signal that is caught before there is a listener stays pending.

use std::io::{self, PipeReader, Read};
use std::os::fd::{BorrowedFd, IntoRawFd};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU64, Ordering};

use libc::c_int;

pub use super::kernel::sigpipe::SigpipeGuard;
pub(crate) use crate::common::signal::SIGNAL_STATUS;
pub use crate::common::signal::{Action, Signal, SignalSet};

/// Whether the system has signals.
pub const EXIST: bool = true;

impl Signal {
    pub const HUP: Self = Self(libc::SIGHUP);
    pub const QUIT: Self = Self(libc::SIGQUIT);
    pub const ABRT: Self = Self(libc::SIGABRT);
    pub const ALRM: Self = Self(libc::SIGALRM);
    pub const TERM: Self = Self(libc::SIGTERM);
    pub const USR1: Self = Self(libc::SIGUSR1);
    pub const USR2: Self = Self(libc::SIGUSR2);
    pub const CHLD: Self = Self(libc::SIGCHLD);
    pub const STOP: Self = Self(libc::SIGSTOP);
    pub const TSTP: Self = Self(libc::SIGTSTP);
    pub const CONT: Self = Self(libc::SIGCONT);
    pub const WINCH: Self = Self(libc::SIGWINCH);
    pub const PIPE: Self = Self(libc::SIGPIPE);
}

impl SignalSet {
    pub(crate) fn to_sigset(self) -> libc::sigset_t {
        let (mut left, mut set) = (self.0, std::mem::MaybeUninit::zeroed());
        // SAFETY: a set is plain bits, and the calls only change them.
        unsafe {
            libc::sigemptyset(set.as_mut_ptr());
            while left != 0 {
                libc::sigaddset(set.as_mut_ptr(), left.trailing_zeros() as c_int);
                left &= left - 1;
            }
            set.assume_init()
        }
    }
}

/// The bits of a [`SignalSet`].
static PENDING: AtomicU64 = AtomicU64::new(0);

/// The pipe that wakes the listener, or a negative number before there is one.
static WAKE_PIPE: AtomicI32 = AtomicI32::new(-1);

static HAS_CAUGHT_SIGTERM: AtomicBool = AtomicBool::new(false);

/// The handler that stands for the default action of these signals.
static REPLACED_DEFAULTS: OnceLock<(&[c_int], libc::sighandler_t)> = OnceLock::new();

pub fn set_action(signal: Signal, action: Action) {
    let handler = match action {
        Action::Default => match REPLACED_DEFAULTS.get() {
            Some(&(numbers, handler)) if numbers.contains(&signal.0) => handler,
            _ => libc::SIG_DFL,
        },
        Action::Ignore => libc::SIG_IGN,
        Action::Handle => handler as extern "C" fn(c_int) as libc::sighandler_t,
    };
    // SAFETY: the handler does only what is async-signal-safe.
    unsafe { libc::signal(signal.0, handler) };
}

pub(crate) fn has_default_action(number: c_int) -> bool {
    // SAFETY: an action is plain data, and the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(number, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_DFL
    }
}

/// Puts a handler in the place of these signals' default actions, now and whenever one is set
/// again. It must be async-signal-safe, and call [`raise_with_default_action`]. Only the first call
/// counts.
pub(crate) fn replace_defaults(numbers: &'static [c_int], handler: extern "C" fn(c_int)) {
    if REPLACED_DEFAULTS.set((numbers, handler as libc::sighandler_t)).is_ok() {
        for &number in numbers.iter().filter(|it| has_default_action(**it)) {
            set_action(Signal(number), Action::Default);
        }
    }
}

/// Takes the system's own action for a signal, from within its handler. It returns if that action
/// only stops the program.
pub(crate) fn raise_with_default_action(number: c_int) {
    let only_this = SignalSet::EMPTY.with(Signal(number)).to_sigset();
    // SAFETY: the calls are async-signal-safe, and the handler that is put back was there before.
    unsafe {
        let handler = libc::signal(number, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &only_this, std::ptr::null_mut());
        libc::raise(number);
        libc::signal(number, handler);
    }
}

pub(crate) fn has_caught_sigterm() -> bool {
    HAS_CAUGHT_SIGTERM.load(Ordering::SeqCst)
}

extern "C" fn handler(signal: c_int) {
    HAS_CAUGHT_SIGTERM.fetch_or(signal == libc::SIGTERM, Ordering::SeqCst);
    let was_pending = PENDING.fetch_or(1 << signal, Ordering::SeqCst) != 0;
    let pipe = WAKE_PIPE.load(Ordering::SeqCst);
    if !was_pending && pipe >= 0 {
        // SAFETY: the pipe is never closed. It never holds more than a few bytes, so the write
        // neither blocks nor fails, and leaves `errno` alone.
        let _ = rustix::io::write(unsafe { BorrowedFd::borrow_raw(pipe) }, &[0]);
    }
}

/// Receives the signals whose action is [`Action::Handle`]. A program makes at most one.
pub struct Listener(&'static PipeReader);

impl Listener {
    pub fn new() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        WAKE_PIPE.store(writer.into_raw_fd(), Ordering::SeqCst);
        // The handler may write at any time, so the reading end stays open too.
        Ok(Self(Box::leak(Box::new(reader))))
    }

    pub fn take_pending(&self) -> SignalSet {
        SignalSet(PENDING.swap(0, Ordering::SeqCst))
    }

    /// Blocks until a signal comes after the last [`Self::take_pending`]. It may return early.
    pub fn wait(&mut self) {
        let _ = self.0.read(&mut [0]);
    }
}

/// Blocks every signal on the calling thread, so that no handler runs there. Returns the old mask.
pub(crate) fn block_all() -> libc::sigset_t {
    // SAFETY: a set is plain bits, and the mask is only this thread's.
    unsafe {
        let (mut all, mut old_mask) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut old_mask);
        old_mask
    }
}

pub(crate) fn with_all_blocked<T>(action: impl FnOnce() -> T) -> T {
    let old_mask = block_all();
    let result = action();
    // SAFETY: the set is initialised, and the mask is only this thread's.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &old_mask, std::ptr::null_mut()) };
    result
}

/// Ends the program by that signal's default action, which tells a shell what happened.
pub fn die_by(signal: Signal) -> ! {
    set_action(signal, Action::Default);
    // SAFETY: the call has no precondition.
    unsafe { libc::raise(signal.0) };
    // This is reached if the signal is blocked.
    super::termination::exit_now(SIGNAL_STATUS + signal.0)
}
