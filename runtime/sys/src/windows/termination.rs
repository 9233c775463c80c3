//! The last calls of a program. None allocates, or waits for a lock that its own thread may hold.

use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;

use windows_sys::Win32::Storage::FileSystem::WriteFile;
use windows_sys::Win32::System::Threading::{ExitProcess, GetCurrentProcess, TerminateProcess};

pub use super::console::restore_for_good as restore_terminal;

pub fn write_error(bytes: &[u8]) {
    let (handle, length) = (std::io::stderr().as_raw_handle(), bytes.len() as u32);
    // SAFETY: the buffer has that length. Nothing is left to do about a failure to report.
    unsafe { WriteFile(handle, bytes.as_ptr(), length, &mut 0, null_mut()) };
}

/// Exits without running a destructor or a library's clean-up, which other threads could race.
pub fn exit_now(status: i32) -> ! {
    restore_terminal();
    super::net::close_all_streams();
    // SAFETY: the calls have no precondition. The second is reached only if the first is refused.
    unsafe {
        TerminateProcess(GetCurrentProcess(), status as u32);
        ExitProcess(status as u32)
    }
}
