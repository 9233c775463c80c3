//! Shared libraries, of which none can be opened.

use std::ffi::{CStr, c_void};
use std::num::NonZeroUsize;
use std::ptr::NonNull;

const REFUSAL: &str = "joist does not support NIFs on Windows";

/// It has the layout of a pointer that is not null.
#[repr(transparent)]
pub struct Library(NonZeroUsize);

impl Library {
    /// # Safety
    /// On other systems, this runs the library's code.
    pub unsafe fn open(_path: &CStr) -> Result<Self, String> {
        Err(REFUSAL.into())
    }

    pub fn symbol(&self, _name: &CStr) -> Result<NonNull<c_void>, String> {
        Err(REFUSAL.into())
    }
}

/// Fails with the reason, unless a library that is loaded now would find this symbol.
pub fn check_exported(_name: &CStr) -> Result<(), &'static str> {
    Err(REFUSAL)
}

/// Its users close it by dropping it, as on other systems.
impl Drop for Library {
    fn drop(&mut self) {}
}
