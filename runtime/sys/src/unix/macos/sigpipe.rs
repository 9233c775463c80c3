//! Keeps a library's writes from ending its host. macOS sends SIGPIPE to any thread, so blocking it
//! on the one that writes would not do.

use std::ffi::c_int;

use crate::signal::has_default_action;

/// Gives SIGPIPE a handler that does nothing, unless the host has chosen an action. Unlike ignoring
/// the signal, that does not reach the host's subprocesses.
pub struct SigpipeGuard(());

impl SigpipeGuard {
    pub fn block() -> Self {
        extern "C" fn nothing(_: c_int) {}
        if has_default_action(libc::SIGPIPE) {
            let handler = nothing as extern "C" fn(c_int) as libc::sighandler_t;
            // SAFETY: the handler is async-signal-safe.
            unsafe { libc::signal(libc::SIGPIPE, handler) };
        }
        Self(())
    }
}
