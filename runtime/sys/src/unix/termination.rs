//! The last calls of a program. Neither allocates or takes a lock.

pub fn write_error(bytes: &[u8]) {
    // Nothing is left to do about a failure to report.
    let _ = rustix::io::write(rustix::stdio::stderr(), bytes);
}

/// Exits without running a destructor, which other threads could race.
pub fn exit_now(status: i32) -> ! {
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(status) }
}
