//! The program's command line.

use std::ffi::{OsString, c_char, c_int};
use std::sync::LazyLock;

/// Those that `main` gets have lost the characters that the code page lacks, so they are not used.
///
/// # Safety
/// The arguments are those of a C `main`.
pub unsafe fn record(_count: c_int, _arguments: *const *const c_char) {}

/// The first is the program's name. In a library, they are the host's.
pub fn all() -> &'static [OsString] {
    static ALL: LazyLock<Vec<OsString>> = LazyLock::new(|| std::env::args_os().collect());
    &ALL
}

/// What the program was started by.
pub fn program_name() -> OsString {
    all().first().cloned().unwrap_or_default()
}
