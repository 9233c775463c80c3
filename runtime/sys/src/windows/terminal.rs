//! The raw mode of the console on standard input.

use windows_sys::Win32::System::IO::CancelIoEx;

use super::console;
pub use super::console::is_raw;
use super::stdio::Stream;
use crate::Errno;

/// Turns off echo, line buffering and the translation of line ends. Ctrl+C still ends the program.
pub fn enter_raw_mode() -> Result<(), Errno> {
    change(true)
}

pub fn leave_raw_mode() -> Result<(), Errno> {
    change(false)
}

/// The console is guarded from the first change of its modes.
pub fn guard_against_signals() {}

fn change(to_raw: bool) -> Result<(), Errno> {
    if is_raw() != to_raw {
        console::set_raw(to_raw).map_err(Errno::from_io)?;
        // A read keeps the mode that it began in, so one that waits must start again.
        // SAFETY: the call has no precondition.
        unsafe { CancelIoEx(Stream::Input.handle(), std::ptr::null()) };
    }
    Ok(())
}
