//! Threads that run C code alone. Each `c_int` is 0 or an `errno`.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

pub use crate::common::c::Start;

/// It has the size of a pointer.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Thread(usize);

impl Thread {
    pub fn current() -> Self {
        // SAFETY: the call has no precondition.
        Self(unsafe { libc::pthread_self() } as usize)
    }

    /// # Safety
    /// `start` may be called with `argument` on another thread.
    pub unsafe fn spawn(
        stack_bytes: Option<usize>,
        start: Start,
        argument: *mut c_void,
    ) -> Result<Self, c_int> {
        let (mut attributes, mut thread) = (MaybeUninit::uninit(), MaybeUninit::uninit());
        let attributes = attributes.as_mut_ptr();
        // SAFETY: the caller's promise; the attributes are initialised first and destroyed last,
        // and the handle is set if the call succeeds.
        unsafe {
            libc::pthread_attr_init(attributes);
            if let Some(bytes) = stack_bytes {
                libc::pthread_attr_setstacksize(attributes, bytes);
            }
            let status = libc::pthread_create(thread.as_mut_ptr(), attributes, start, argument);
            libc::pthread_attr_destroy(attributes);
            if status == 0 { Ok(Self(thread.assume_init() as _)) } else { Err(status) }
        }
    }

    /// # Safety
    /// The thread came from [`Thread::spawn`] and is joined once. `result` is null or writable.
    pub unsafe fn join(self, result: *mut *mut c_void) -> c_int {
        // SAFETY: the caller's promise.
        unsafe { libc::pthread_join(self.0 as libc::pthread_t, result) }
    }

    /// # Safety
    /// The calling thread came from [`Thread::spawn`], and no Rust frame on it has a value to drop.
    pub unsafe fn exit(result: *mut c_void) -> ! {
        // SAFETY: the caller's promise.
        unsafe { libc::pthread_exit(result) }
    }
}
