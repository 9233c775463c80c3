//! The functions that take `...` or a `va_list`.

mod format;

use std::ffi::c_void;
use std::sync::atomic::Ordering::Relaxed;

use joist_sys::c::stdio;
use joist_sys::c::variadic::{VaList, VaParameter};
use joist_sys::{Errno, variadic};

use crate::ffi::Buffer;
use crate::prelude::*;

const DELAY_HALT: c_int = 1;
const ON_HALT: c_int = 2;
const ON_UNLOAD_THREAD: c_int = 3;

/// A library's arguments, which have the types that `erl_nif.h` or a format gives them.
#[repr(transparent)]
pub struct Arguments(VaList);

impl From<VaParameter> for Arguments {
    fn from(parameter: VaParameter) -> Self {
        // SAFETY: only a library's call makes a parameter.
        Self(unsafe { parameter.list() })
    }
}

impl Arguments {
    /// `T` is a pointer or an integer of that size. A narrower one is read as `usize`, and cast.
    fn next<T>(&mut self) -> T {
        const { assert!(size_of::<T>() == size_of::<usize>()) };
        // SAFETY: the library has passed a `T`.
        unsafe { std::mem::transmute_copy(&self.0.word()) }
    }

    fn float(&mut self) -> f64 {
        // SAFETY: as above.
        unsafe { self.0.float() }
    }

    /// A count, and that many terms.
    fn terms(&mut self) -> impl ExactSizeIterator<Item = Term<'static>> {
        (0..self.next::<usize>() as c_uint).map(|_| self.next::<Word>().term())
    }
}

variadic!(enif_make_tuple(2) => make_tuple);
variadic!(enif_make_list(2) => make_list);
variadic!(enif_snprintf(3) => print_to_buffer);
variadic!(enif_fprintf(2) => print_to_stream);
variadic!(enif_set_option(2) => set_option);

extern "C" fn make_tuple(arguments: &mut Arguments) -> Word {
    arguments.next::<NifEnv>().heap().tuple_from(arguments.terms()).into()
}

extern "C" fn make_list(arguments: &mut Arguments) -> Word {
    let (env, terms) = (arguments.next::<NifEnv>(), arguments.terms());
    // The empty list needs no environment.
    if terms.len() == 0 { Term::NIL } else { env.heap().list(terms) }.into()
}

extern "C" fn print_to_buffer(arguments: &mut Arguments) -> c_int {
    fill(arguments.next(), arguments.next(), arguments.next(), arguments)
}

extern "C" fn print_to_stream(arguments: &mut Arguments) -> c_int {
    write(arguments.next(), arguments.next(), arguments)
}

extern "C" fn set_option(arguments: &mut Arguments) -> c_int {
    let library = arguments.next::<NifEnv>().get().and_then(|env| env.library);
    let Some(library) = library.filter(|library| library.opened.lock().is_some()) else {
        return Errno::EINVAL.number();
    };
    let is_set = match arguments.next::<usize>() as c_int {
        DELAY_HALT => !library.delays_halt.swap(true, Relaxed),
        ON_HALT => arguments.next::<Option<_>>().is_some_and(|it| library.on_halt.set(it).is_ok()),
        ON_UNLOAD_THREAD => return Errno::ENOTSUP.number(),
        _ => false,
    };
    if is_set { 0 } else { Errno::EINVAL.number() }
}

fn fill(out: Buffer, size: usize, format: Text, arguments: &mut Arguments) -> c_int {
    let Some(text) = format::expand(format.bytes(), arguments) else {
        return -Errno::EINVAL.number();
    };
    out.fill(size, &text);
    text.len() as c_int
}

fn write(stream: *mut c_void, format: Text, arguments: &mut Arguments) -> c_int {
    let Some(text) = format::expand(format.bytes(), arguments) else {
        return -Errno::EINVAL.number();
    };
    // SAFETY: the library passes an open stream.
    if unsafe { stdio::write(stream, &text) } { text.len() as c_int } else { -Errno::EIO.number() }
}

api! {
    fn enif_vsnprintf(out: Buffer, size: usize, format: Text, arguments: VaParameter) -> c_int {
        fill(out, size, format, &mut arguments.into())
    }

    fn enif_vfprintf(stream: *mut c_void, format: Text, arguments: VaParameter) -> c_int {
        write(stream, format, &mut arguments.into())
    }
}
