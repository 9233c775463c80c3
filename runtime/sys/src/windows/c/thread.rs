//! Threads that run C code alone, of which none can be started. Each `c_int` is an error's number.

use std::ffi::{c_int, c_void};

use windows_sys::Win32::System::Threading::{ExitThread, GetCurrentThreadId};

use crate::Errno;
pub use crate::common::c::Start;

/// It has the size of a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Thread(usize);

impl Thread {
    pub fn current() -> Self {
        // SAFETY: the call has no precondition.
        Self(unsafe { GetCurrentThreadId() } as usize)
    }

    /// # Safety
    /// `start` may be called with `argument` on another thread.
    pub unsafe fn spawn(_: Option<usize>, _: Start, _: *mut c_void) -> Result<Self, c_int> {
        Err(Errno::ENOTSUP.number())
    }

    /// # Safety
    /// The thread came from [`Thread::spawn`].
    pub unsafe fn join(self, _result: *mut *mut c_void) -> c_int {
        Errno::ENOTSUP.number()
    }

    /// # Safety
    /// No Rust frame on the calling thread has a value to drop.
    pub unsafe fn exit(_result: *mut c_void) -> ! {
        // SAFETY: the caller's promise.
        unsafe { ExitThread(0) }
    }
}
