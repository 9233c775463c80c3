//! Shared libraries.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;
use std::sync::Once;

use crate::os::kernel::AMBIENT_LIBRARIES;

/// It is closed when dropped.
#[repr(transparent)]
pub struct Library(NonNull<c_void>);

// SAFETY: the system's loader takes a handle on any thread.
unsafe impl Send for Library {}
// SAFETY: as above.
unsafe impl Sync for Library {}

impl Library {
    /// Binds all symbols at once, so that a missing one is an error here.
    ///
    /// # Safety
    /// This runs the library's code.
    pub unsafe fn open(path: &CStr) -> Result<Self, String> {
        static OPEN_AMBIENT: Once = Once::new();
        // SAFETY: the caller's promise; the path ends with a zero.
        let open = |path: &CStr, flags| unsafe { libc::dlopen(path.as_ptr(), flags) };
        let attempt = || NonNull::new(open(path, libc::RTLD_NOW)).map(Self).ok_or_else(last_error);
        attempt().or_else(|error| {
            if !error.contains("undefined symbol") {
                return Err(error);
            }
            let flags = libc::RTLD_LAZY | libc::RTLD_GLOBAL;
            OPEN_AMBIENT
                .call_once(|| AMBIENT_LIBRARIES.iter().for_each(|name| _ = open(name, flags)));
            attempt()
        })
    }

    pub fn symbol(&self, name: &CStr) -> Result<NonNull<c_void>, String> {
        // SAFETY: the handle is open, and the name ends with a zero.
        NonNull::new(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) }).ok_or_else(last_error)
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: the handle is open, and is not used again.
        unsafe { libc::dlclose(self.0.as_ptr()) };
    }
}

/// Fails with the reason, unless a library that is loaded now would find this symbol.
pub fn check_exported(name: &CStr) -> Result<(), &'static str> {
    // SAFETY: the name ends with a zero.
    match unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.is_null() {
        true => Err("a program that joist built with --static, --emit lib or musl has no NIFs"),
        false => Ok(()),
    }
}

fn last_error() -> String {
    // SAFETY: the text is this thread's, and lasts until its next call of the loader.
    unsafe {
        let text = NonNull::new(libc::dlerror()).map(|text| CStr::from_ptr(text.as_ptr()));
        text.unwrap_or(c"unknown error").to_string_lossy().into_owned()
    }
}
