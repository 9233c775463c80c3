//! Converts file names, arguments and environment variables to and from bytes.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Whether the bytes are UTF-8 whatever the locale.
pub const IS_UNICODE: bool = false;

/// Whether two names of variables that differ only in case name the same one.
pub const VARIABLES_IGNORE_CASE: bool = false;

#[inline]
pub fn as_bytes(text: &OsStr) -> &[u8] {
    text.as_bytes()
}

#[inline]
pub fn into_bytes(text: OsString) -> Vec<u8> {
    text.into_vec()
}

#[inline]
pub fn from_bytes(bytes: Vec<u8>) -> OsString {
    OsString::from_vec(bytes)
}
