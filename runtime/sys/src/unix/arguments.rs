//! The program's command line.

use std::ffi::{CStr, OsString, c_char, c_int};
use std::sync::OnceLock;

use super::os_string;

/// With musl, the standard library knows the arguments only if `main` is written in Rust.
static GIVEN: OnceLock<Vec<OsString>> = OnceLock::new();

/// # Safety
/// The arguments are those of a C `main`.
pub unsafe fn record(count: c_int, arguments: *const *const c_char) {
    // SAFETY: the caller's promise.
    let argument = |index| unsafe { CStr::from_ptr(*arguments.offset(index as isize)) }.to_bytes();
    GIVEN.get_or_init(|| (0..count).map(|at| os_string::from_bytes(argument(at).into())).collect());
}

/// The first is the program's name. In a library, they are the host's.
pub fn all() -> &'static [OsString] {
    GIVEN.get_or_init(|| std::env::args_os().collect())
}

/// What the program was started by.
pub fn program_name() -> OsString {
    all().first().cloned().unwrap_or_default()
}
