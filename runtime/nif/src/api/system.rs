//! Memory, the environment's variables, other shared libraries, and facts about the runtime.

use std::ffi::{CString, c_char, c_void};
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};

use joist_bifs::for_nifs::{VARIABLES, errno_name};
use joist_sys::c::library::Library as Handle;
use joist_sys::c::memory::{free, malloc, realloc};
use joist_vm::code::program;
use joist_vm::scheduler;
use parking_lot::Mutex;

use crate::entry::{self, VERSION};
use crate::ffi::Buffer;
use crate::prelude::*;

/// That of `erl_driver.h` in OTP 25 to 29.
const DRIVER_VERSION: [c_int; 2] = [3, 3];

#[repr(C)]
pub struct SystemInfo {
    driver_version: [c_int; 2],
    erts_version: *const c_char,
    otp_release: *const c_char,
    has_threads: Flag,
    has_smp: Flag,
    async_threads: c_int,
    schedulers: c_int,
    nif_version: [c_int; 2],
    has_dirty_schedulers: Flag,
}

type OnError = Option<extern "C" fn(Pointer, *const c_char)>;

/// C text that lasts for ever. It is for a few names.
fn lasting(text: &str) -> *const c_char {
    static TEXTS: Mutex<Vec<CString>> = Mutex::new(Vec::new());
    let (text, mut texts) = (CString::new(text).unwrap_or_default(), TEXTS.lock());
    if let Some(known) = texts.iter().find(|known| **known == text) {
        return known.as_ptr();
    }
    texts.push_mut(text).as_ptr()
}

fn report<T>(outcome: Result<T, String>, on_error: OnError, argument: Pointer) -> Option<T> {
    let tell = |why| {
        let why = CString::new(why).unwrap_or_default();
        on_error.inspect(|on_error| on_error(argument, why.as_ptr()));
    };
    outcome.map_err(tell).ok()
}

api! {
    /// Libraries take null for a failure, so no block is empty.
    fn enif_alloc(size: usize) -> *mut c_void {
        // SAFETY: any size may be asked for.
        unsafe { malloc(size.max(1)) }
    }

    fn enif_realloc(block: *mut c_void, size: usize) -> *mut c_void {
        // SAFETY: the block is null or came from here.
        unsafe { realloc(block, size.max(1)) }
    }

    fn enif_free(block: *mut c_void) {
        // SAFETY: as above.
        unsafe { free(block) }
    }

    /// Gives -1 if there is no such variable, and 1 if its value needs more room.
    fn enif_getenv(name: Text, value: Buffer, size: &mut usize) -> c_int {
        let Some(bytes) = VARIABLES.lock().get(name.bytes()).cloned() else { return -1 };
        let fits = bytes.len() < *size;
        if fits {
            value.fill(*size, &bytes);
        }
        *size = bytes.len() + usize::from(!fits);
        (!fits).into()
    }

    fn enif_system_info(out: *mut u8, size: usize) {
        let datum =
            |key| lasting(&program::datum(key).and_then(Term::list_text).unwrap_or_default());
        let info = SystemInfo {
            driver_version: DRIVER_VERSION,
            erts_version: datum(atom!("erts_version")),
            otp_release: datum(atom!("otp_release")),
            has_threads: true.into(),
            has_smp: true.into(),
            async_threads: 1,
            schedulers: scheduler::count() as c_int,
            nif_version: VERSION.into(),
            has_dirty_schedulers: true.into(),
        };
        // SAFETY: the library has `size` bytes there. An older one knows fewer fields.
        unsafe { out.copy_from(ptr::from_ref(&info).cast(), size.min(size_of::<SystemInfo>())) };
    }

    fn enif_dlopen(path: Text, on_error: OnError, argument: Pointer) -> Option<Handle> {
        let path = CString::new([path.bytes(), b".so"].concat()).ok()?;
        report(entry::open(&path), on_error, argument)
    }

    fn enif_dlsym(
        library: ManuallyDrop<Handle>,
        name: Text,
        on_error: OnError,
        argument: Pointer,
    ) -> Option<NonNull<c_void>> {
        report(library.symbol(name.get()), on_error, argument)
    }

    /// It is of `erl_driver.h`, but OTP's executable has it and NIFs use it.
    fn erl_errno_id(number: c_int) -> *const c_char {
        let name = errno_name(&std::io::Error::from_raw_os_error(number));
        lasting(name.atom_text().unwrap_or_default())
    }
}
