//! What each system needs in order to start a child.

use std::ffi::{CString, c_char};
use std::io;
use std::os::fd::{AsFd, OwnedFd, RawFd};

/// No child gets a descriptor under this number or a higher one.
pub const PAST_TARGETS: RawFd = 5;

/// A copy with a number above every target, so that putting one in place cannot overwrite another.
pub fn above_targets(descriptor: impl AsFd) -> io::Result<OwnedFd> {
    Ok(rustix::io::fcntl_dupfd_cloexec(descriptor, PAST_TARGETS)?)
}

/// An array for `execve`.
pub fn pointers(texts: &[CString]) -> Vec<*mut c_char> {
    texts.iter().map(|text| text.as_ptr().cast_mut()).chain([std::ptr::null_mut()]).collect()
}
