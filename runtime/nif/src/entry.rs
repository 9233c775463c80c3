//! Opens a library, and reads its `ErlNifEntry` in any of the layouts that OTP accepts.

use std::ffi::{CStr, c_void};

use joist_sys::c::library::Library as Handle;

use crate::call::{Function, Target};
use crate::prelude::*;

/// The version of `erl_nif.h` that is implemented.
pub const VERSION: (c_int, c_int) = (2, 18);
const VARIANT: &CStr = c"beam.vanilla";

type Private = *mut *mut c_void;

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Callbacks {
    pub load: Option<extern "C" fn(&Environment, Private, Word) -> c_int>,
    _reload: usize,
    pub upgrade: Option<extern "C" fn(&Environment, Private, Private, Word) -> c_int>,
    pub unload: Option<extern "C" fn(&Environment, Pointer)>,
}

/// What every version starts with. From 2.1 on, the name of the VM's variant follows.
#[repr(C)]
struct RawEntry {
    major: c_int,
    minor: c_int,
    module: Text,
    count: c_int,
    functions: *const RawFunction,
    callbacks: Callbacks,
}

/// From 2.7 on, a word with the flags follows.
#[repr(C)]
struct RawFunction {
    name: Text,
    arity: c_uint,
    function: Function,
}

pub struct Entry {
    pub module: String,
    pub functions: Vec<(String, usize, Target)>,
    pub callbacks: Callbacks,
}

/// The error is the system's.
pub fn open(path: &CStr) -> Result<Handle, String> {
    // SAFETY: the program has asked to run this library.
    unsafe { Handle::open(path) }
}

impl Entry {
    /// The error says what makes it a bad library.
    pub fn of(library: &Handle) -> Result<Self, String> {
        let init = library.symbol(c"nif_init");
        let init = init.map_err(|why| format!("Failed to find library init function: '{why}'"))?;
        // SAFETY: `ERL_NIF_INIT` defines the function so, and its result is static.
        let start = unsafe {
            std::mem::transmute::<*mut c_void, extern "C" fn() -> *const RawEntry>(init.as_ptr())()
        };
        // SAFETY: as above.
        let raw = unsafe { start.as_ref() }.ok_or("Library init-call unsuccessful")?;
        let version @ (major, minor) = (raw.major, raw.minor);
        // 2.5 was an experiment, which no release of OTP loads.
        if !((2, 0)..=VERSION).contains(&version) || version == (2, 5) {
            let newest = VERSION.1;
            return Err(format!(
                "The library has NIF version {major}.{minor}, and joist loads 2.0 to 2.{newest}"
            ));
        }
        // SAFETY: this version has the field.
        let variant = (version >= (2, 1)).then(|| unsafe { start.add(1).cast::<Text>().read() });
        if let Some(other) = variant.filter(|variant| variant.get() != VARIANT) {
            let other = other.latin1();
            return Err(format!(
                "Library ({other}) not compiled for this vm variant (beam.vanilla)."
            ));
        }

        let has_flags = version >= (2, 7);
        let stride = size_of::<RawFunction>() + usize::from(has_flags) * size_of::<usize>();
        // SAFETY: the array has `count` elements of this version's layout.
        let function = |index: usize| unsafe {
            let at = raw.functions.byte_add(index * stride);
            let flags = if has_flags { at.add(1).cast::<c_uint>().read() } else { 0 };
            let RawFunction { name, arity, function } = at.read();
            (name.latin1(), arity as usize, Target { function, flags })
        };
        let functions = (0..raw.count.max(0) as usize).map(function).collect();
        Ok(Self { module: raw.module.latin1(), functions, callbacks: raw.callbacks })
    }
}
