//! The console's modes, and giving it back as it was. To the runtime it is a terminal with escape
//! sequences.

mod text;

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use windows_sys::Win32::Foundation::{FALSE, TRUE};
use windows_sys::Win32::System::Console::*;

pub use self::text::{read, write};
use super::errno::check;
use super::stdio::Stream;

const COOKED_INPUT: u32 = ENABLE_ECHO_INPUT | ENABLE_LINE_INPUT;
const ESCAPES: u32 = ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING;

/// The mode that each stream had, if it is a console. It is set before the first change.
static ORIGINAL: OnceLock<[Option<u32>; 3]> = OnceLock::new();
static IS_RAW: AtomicBool = AtomicBool::new(false);
static HAS_ENDED: AtomicBool = AtomicBool::new(false);

pub fn mode(stream: Stream) -> Option<u32> {
    let mut mode = 0;
    // SAFETY: the call takes any handle.
    (unsafe { GetConsoleMode(stream.handle(), &mut mode) } != FALSE).then_some(mode)
}

/// Columns and rows of the window.
pub fn size(stream: Stream) -> Option<(u16, u16)> {
    let mut info = CONSOLE_SCREEN_BUFFER_INFO::default();
    // SAFETY: the call takes any handle.
    check(unsafe { GetConsoleScreenBufferInfo(stream.handle(), &mut info) }).ok()?;
    let window = info.srWindow;
    Some(((window.Right - window.Left + 1) as u16, (window.Bottom - window.Top + 1) as u16))
}

fn set_mode(stream: Stream, change: impl FnOnce(u32) -> u32) -> io::Result<()> {
    unsafe extern "system" fn restore_at_interrupt(_event: u32) -> i32 {
        restore_for_good();
        // The next handler ends the program.
        FALSE
    }
    let original = ORIGINAL.get_or_init(|| {
        // SAFETY: the handler may run at any time, on a thread of its own.
        unsafe { SetConsoleCtrlHandler(Some(restore_at_interrupt), TRUE) };
        Stream::ALL.map(mode)
    });
    let original = original[stream as usize].ok_or(crate::Errno::EBADF)?;
    // SAFETY: the call takes any handle.
    let set = |mode| check(unsafe { SetConsoleMode(stream.handle(), mode) });
    let outcome = set(change(original));
    // The program may have begun to end on another thread.
    if HAS_ENDED.load(SeqCst) { set(original) } else { outcome }
}

/// A console that has no escape sequences refuses these modes, and still shows text.
fn set_output_modes() {
    let added = if is_raw() { ESCAPES | DISABLE_NEWLINE_AUTO_RETURN } else { ESCAPES };
    for stream in [Stream::Output, Stream::Error] {
        let _ = set_mode(stream, |mode| mode | added);
    }
}

pub fn set_raw(is_raw: bool) -> io::Result<()> {
    let raw = |mode| mode & !COOKED_INPUT | ENABLE_VIRTUAL_TERMINAL_INPUT;
    set_mode(Stream::Input, |mode| if is_raw { raw(mode) } else { mode })?;
    IS_RAW.store(is_raw, SeqCst);
    set_output_modes();
    Ok(())
}

pub fn is_raw() -> bool {
    IS_RAW.load(SeqCst)
}

/// Gives the console the modes that it had, for good. Call it before a last message is written.
pub fn restore_for_good() {
    HAS_ENDED.store(true, SeqCst);
    IS_RAW.store(false, SeqCst);
    if ORIGINAL.get().is_some() {
        // A console that has closed has no modes to restore.
        Stream::ALL.into_iter().for_each(|stream| _ = set_mode(stream, |mode| mode));
    }
}
