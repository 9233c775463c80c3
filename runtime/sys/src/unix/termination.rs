//! The last calls of a program. None allocates, or takes a lock that its own thread may hold.

use std::sync::OnceLock;

/// It is set by the first use of raw mode, so that other programs do not link that code.
static TERMINAL_RESTORER: OnceLock<extern "C" fn()> = OnceLock::new();

pub(crate) fn set_terminal_restorer(restore: extern "C" fn()) {
    if TERMINAL_RESTORER.set(restore).is_ok() {
        // SAFETY: the function may run at any time. This covers `exit` in a NIF or a host.
        unsafe { libc::atexit(restore) };
    }
}

/// Gives the terminal the modes that it had, for good. Call it before a last message is written.
pub fn restore_terminal() {
    TERMINAL_RESTORER.get().inspect(|restore| restore());
}

pub fn write_error(bytes: &[u8]) {
    // Nothing is left to do about a failure to report.
    let _ = rustix::io::write(rustix::stdio::stderr(), bytes);
}

/// Exits without running a destructor, which other threads could race.
pub fn exit_now(status: i32) -> ! {
    restore_terminal();
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status) }
}
