//! Reads and writes the console in UTF-8. It takes and gives UTF-16, whatever its code page.

use std::io;
use std::ptr::null;
use std::sync::{Mutex, Once};

use windows_sys::Win32::Foundation::{ERROR_OPERATION_ABORTED, FALSE, WAIT_FAILED};
use windows_sys::Win32::System::Console::{
    INPUT_RECORD, KEY_EVENT, PeekConsoleInputW, ReadConsoleInputW, ReadConsoleW, WriteConsoleW,
};
use windows_sys::Win32::System::Threading::{INFINITE, WaitForSingleObject};

use super::{is_raw, set_output_modes};
use crate::os::errno::{check, has_code};
use crate::os::stdio::Stream;
use crate::os::{lock, os_string};

/// A character that is typed by its number comes as this key is released.
const ALT_KEY: u16 = 0x12;
/// Ctrl+Z, which ends the input at the start of a line.
const END_OF_INPUT: u16 = 0x1a;
const UNITS_AT_ONCE: usize = 4096;

/// Returns how many bytes it has taken. A character may be split between two calls.
pub fn write(stream: Stream, bytes: &[u8]) -> io::Result<usize> {
    static PREPARE: Once = Once::new();
    static UNFINISHED: [Mutex<Vec<u8>>; 3] = [const { Mutex::new(Vec::new()) }; 3];
    PREPARE.call_once(set_output_modes);
    let (mut text, count) = (lock(&UNFINISHED[stream as usize]), bytes.len().min(UNITS_AT_ONCE));
    text.extend(&bytes[..count]);
    let last = text.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let is_unfinished = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
    let whole = text.len() - if is_unfinished { last.len() } else { 0 };
    let units = os_string::to_utf16(text.drain(..whole).as_slice());
    let mut rest = &units[..];
    while !rest.is_empty() {
        let (length, mut written) = (rest.len() as u32, 0);
        // SAFETY: the buffer has that length.
        check(unsafe {
            WriteConsoleW(stream.handle(), rest.as_ptr(), length, &mut written, null())
        })?;
        rest = &rest[written as usize..];
    }
    Ok(count)
}

/// Blocks until it has whole characters. An empty result is the end of the input.
pub fn read() -> io::Result<Vec<u8>> {
    let mut units = Vec::new();
    while units.last().is_none_or(|last| (0xd800..0xdc00).contains(last)) {
        await_typing()?;
        let (mut room, mut count) = ([0u16; UNITS_AT_ONCE], 0);
        let (handle, start) = (Stream::Input.handle(), room.as_mut_ptr().cast());
        // SAFETY: the buffer has that length.
        match check(unsafe { ReadConsoleW(handle, start, room.len() as u32, &mut count, null()) }) {
            Err(error) if !has_code(&error, ERROR_OPERATION_ABORTED) => return Err(error),
            // Ctrl+C or a change of mode has interrupted it.
            Err(_) => {}
            Ok(()) => units.extend(&room[..count as usize]),
        }
    }
    let is_end = units[0] == END_OF_INPUT && !is_raw();
    Ok(if is_end { Vec::new() } else { String::from_utf16_lossy(&units).into_bytes() })
}

/// Waits until the next event is a key for a read, and drops those before it. A read keeps the mode
/// that it began in, so none begins earlier.
fn await_typing() -> io::Result<()> {
    let (handle, mut record, mut count) = (Stream::Input.handle(), INPUT_RECORD::default(), 0);
    // SAFETY: there is room for one record.
    unsafe {
        loop {
            check(PeekConsoleInputW(handle, &mut record, 1, &mut count))?;
            if count == 0 {
                check((WaitForSingleObject(handle, INFINITE) != WAIT_FAILED).into())?;
            } else if is_typing(&record) {
                return Ok(());
            } else {
                check(ReadConsoleInputW(handle, &mut record, 1, &mut count))?;
            }
        }
    }
}

/// The console's own line editor also uses keys that have no character.
fn is_typing(record: &INPUT_RECORD) -> bool {
    // SAFETY: the members of both unions are integers.
    let (key, character) =
        unsafe { (record.Event.KeyEvent, record.Event.KeyEvent.uChar.UnicodeChar) };
    u32::from(record.EventType) == KEY_EVENT
        && match key.bKeyDown {
            FALSE => key.wVirtualKeyCode == ALT_KEY && character != 0,
            _ => character != 0 || !is_raw(),
        }
}
