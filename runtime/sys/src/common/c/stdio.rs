//! C's formatting and streams.

use std::ffi::{CStr, c_int, c_longlong, c_void};

#[derive(Clone, Copy)]
pub enum Argument {
    Character(c_int),
    Integer(c_longlong),
    Float(f64),
    Pointer(*const c_void),
}

/// Appends what `printf` makes of one directive.
///
/// # Safety
/// The directive takes exactly this argument.
pub unsafe fn format(directive: &CStr, argument: Argument, out: &mut Vec<u8>) {
    // SAFETY: the caller's promise; no more is written than the room has.
    let print = |room: &mut [u8]| unsafe {
        let (at, size, format) = (room.as_mut_ptr().cast(), room.len(), directive.as_ptr());
        match argument {
            Argument::Character(value) => libc::snprintf(at, size, format, value),
            Argument::Integer(value) => libc::snprintf(at, size, format, value),
            Argument::Float(value) => libc::snprintf(at, size, format, value),
            Argument::Pointer(value) => libc::snprintf(at, size, format, value),
        }
    };
    let (start, length) = (out.len(), print(&mut []).max(0) as usize);
    out.resize(start + length + 1, 0);
    print(&mut out[start..]);
    out.pop();
}

/// Returns whether all bytes were written.
///
/// # Safety
/// The stream is an open `FILE`.
pub unsafe fn write(stream: *mut c_void, bytes: &[u8]) -> bool {
    // SAFETY: the caller's promise.
    unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), stream.cast()) == bytes.len() }
}
