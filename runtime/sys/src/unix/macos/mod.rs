//! macOS.

pub mod fs;
#[cfg(not(miri))]
pub mod image;
pub mod launcher;
#[cfg(not(miri))]
pub mod memory;
pub mod net;
pub mod sigpipe;

use std::ffi::{CStr, c_int};

use mio::Interest;

/// The target triple without its architecture.
pub const PLATFORM: &str = "apple-darwin";

/// The events that the poller asks for.
pub const INTEREST: Interest = Interest::READABLE.add(Interest::WRITABLE);

/// What `getrusage` must be asked about for the calling thread, which has no count of its own.
pub const PREEMPTIONS_OF: c_int = libc::RUSAGE_SELF;
pub const RESIDENT_UNITS_IN_KIB: usize = 1024;

/// A library of NIFs names all that it uses here, but for the executable.
pub const AMBIENT_LIBRARIES: &[&CStr] = &[];
