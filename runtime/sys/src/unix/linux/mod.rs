//! Linux, with glibc or musl.

pub mod fs;
#[cfg(not(miri))]
pub mod image;
pub mod launcher;
#[cfg(not(miri))]
pub mod memory;
#[cfg(all(any(target_env = "musl", test), not(miri)))]
mod musl;
pub mod net;
pub mod sigpipe;
mod spawn;

use std::ffi::{CStr, c_int};

use mio::Interest;

/// The target triple without its architecture.
pub const PLATFORM: &str =
    if cfg!(target_env = "musl") { "unknown-linux-musl" } else { "unknown-linux-gnu" };

/// The events that the poller asks for.
pub const INTEREST: Interest = Interest::READABLE.add(Interest::WRITABLE).add(Interest::PRIORITY);

/// What `getrusage` must be asked about for the calling thread.
pub const PREEMPTIONS_OF: c_int = libc::RUSAGE_THREAD;
pub const RESIDENT_UNITS_IN_KIB: usize = 1;

/// OTP's executable has these, so a library of NIFs may use them without naming them.
pub const AMBIENT_LIBRARIES: &[&CStr] = &[c"libm.so.6", c"libstdc++.so.6", c"libz.so.1"];
