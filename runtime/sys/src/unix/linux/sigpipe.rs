//! Keeps a library's writes from ending its host. Linux sends SIGPIPE to the thread that wrote.

use std::marker::PhantomData;

use crate::signal::{Signal, SignalSet};

/// Blocks SIGPIPE on this thread until it is dropped, and then discards one that is pending.
pub struct SigpipeGuard {
    old_mask: libc::sigset_t,
    on_this_thread: PhantomData<*const ()>,
}

fn only_sigpipe() -> libc::sigset_t {
    SignalSet::EMPTY.with(Signal::PIPE).to_sigset()
}

impl SigpipeGuard {
    pub fn block() -> Self {
        let mut old_mask = SignalSet::EMPTY.to_sigset();
        // SAFETY: both sets are initialised, and the mask is only this thread's.
        unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, &only_sigpipe(), &mut old_mask) };
        Self { old_mask, on_this_thread: PhantomData }
    }
}

impl Drop for SigpipeGuard {
    /// It always checks, since a partial write raises the signal without returning an error.
    fn drop(&mut self) {
        let at_once = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the sets are initialised, and the mask is only this thread's.
        unsafe {
            libc::sigtimedwait(&only_sigpipe(), std::ptr::null_mut(), &at_once);
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.old_mask, std::ptr::null_mut());
        }
    }
}
