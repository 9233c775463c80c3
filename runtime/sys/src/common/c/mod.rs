//! What every C library has.

pub mod memory;
pub mod stdio;

use std::ffi::c_void;

/// What a thread runs.
pub type Start = extern "C" fn(*mut c_void) -> *mut c_void;

/// Exits as C's `exit` does: it runs the libraries' handlers and flushes their streams.
pub fn exit(status: i32) -> ! {
    std::process::exit(status)
}
