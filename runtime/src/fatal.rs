//! Ends the program when the runtime cannot go on.

/// The status of a program that ran out of a resource or met a fault of the runtime.
pub const RESOURCE_STATUS: i32 = 70;

/// Prints a line and exits, without allocating.
#[cold]
pub fn fatal(status: i32, message: &str) -> ! {
    for part in ["joist: ", message, "\n"] {
        // Nothing is left to do about a failure to report.
        let _ = rustix::io::write(rustix::stdio::stderr(), part.as_bytes());
    }
    // SAFETY: `_exit` has no precondition. It runs no destructor that other threads could race.
    unsafe { libc::_exit(status) }
}

#[cold]
pub fn out_of_memory() -> ! {
    fatal(RESOURCE_STATUS, "out_of_memory")
}
