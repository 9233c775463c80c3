//! Converts file names, arguments and environment variables to and from bytes.
//!
//! The system's text is UTF-16 and the bytes are UTF-8. A lone surrogate is encoded as if it were a
//! character, so that every name survives the round trip.

use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::{OsStrExt, OsStringExt};

/// Whether the bytes are UTF-8 whatever the locale.
pub const IS_UNICODE: bool = true;

/// Whether two names of variables that differ only in case name the same one.
pub const VARIABLES_IGNORE_CASE: bool = true;

#[inline]
pub fn as_bytes(text: &OsStr) -> &[u8] {
    text.as_encoded_bytes()
}

#[inline]
pub fn into_bytes(text: OsString) -> Vec<u8> {
    text.into_encoded_bytes()
}

pub fn from_bytes(bytes: Vec<u8>) -> OsString {
    String::from_utf8(bytes)
        .map_or_else(|error| OsString::from_wide(&to_utf16(error.as_bytes())), OsString::from)
}

/// As on OTP, a byte that is not UTF-8 stands for its character in Latin-1.
pub(super) fn to_utf16(mut bytes: &[u8]) -> Vec<u16> {
    let mut units = Vec::with_capacity(bytes.len());
    while let Some(valid) = bytes.utf8_chunks().next().map(|chunk| chunk.valid()) {
        units.extend(valid.encode_utf16());
        bytes = match &bytes[valid.len()..] {
            &[0xed, high @ 0xa0..=0xbf, low @ 0x80..=0xbf, ref rest @ ..] => {
                units.push(0xd000 | u16::from(high & 0x3f) << 6 | u16::from(low & 0x3f));
                rest
            }
            &[byte, ref rest @ ..] => {
                units.push(byte.into());
                rest
            }
            [] => break,
        };
    }
    units
}

/// With a zero at its end, as the system takes it.
pub(super) fn to_wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

/// The text up to the first zero.
pub(super) fn from_wide(units: &[u16]) -> OsString {
    OsString::from_wide(units.split(|unit| *unit == 0).next().unwrap_or_default())
}

/// # Safety
/// The text ends with a zero.
pub(super) unsafe fn read_wide(text: *const u16) -> OsString {
    // SAFETY: the caller's promise.
    let units = (0..).map(|index| unsafe { *text.add(index) });
    OsString::from_wide(&units.take_while(|unit| *unit != 0).collect::<Vec<_>>())
}

/// For a call that fills a buffer and returns the text's length, or else the room that it needs.
pub(super) fn fill_wide(mut call: impl FnMut(*mut u16, u32) -> u32) -> std::io::Result<OsString> {
    let mut units = vec![0; 512];
    loop {
        match call(units.as_mut_ptr(), units.len() as u32) as usize {
            0 => return Err(std::io::Error::last_os_error()),
            length if length < units.len() => return Ok(OsString::from_wide(&units[..length])),
            room => units.resize(room + 1, 0),
        }
    }
}
