//! Libraries of NIFs that were built for OTP: loading them, calling them, and the functions of
//! `erl_nif.h` that they call.
//!
//! A library is trusted to keep the rules of `erl_nif.h`, as it is on OTP. So a term here is a
//! `Term<'static>`, whose real lifetime is that of its environment, and a value that only a
//! library can supply, such as a pointer in `ffi`, is taken to be valid.

// Unsafe code is confined to the modules that allow it.
#![deny(unsafe_code)]

/// Defines functions of `erl_nif.h`.
macro_rules! api {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident $parameters:tt $(-> $result:ty)? $body:block
    )*) => {$(
        $(#[$attribute])*
        #[allow(unsafe_code)]
        #[unsafe(no_mangle)]
        pub(crate) extern "C" fn $name $parameters $(-> $result)? $body
    )*};
}

mod api;
mod call;
mod deferred;
mod dirty;
#[allow(unsafe_code)]
mod entry;
#[allow(unsafe_code)]
mod environment;
#[allow(unsafe_code)]
mod ffi;
mod halt;
mod library;
mod load;
#[allow(unsafe_code)]
mod resource;
mod resource_type;
#[allow(unsafe_code)]
mod table;
mod tracer;

pub use self::load::{replaced_functions, unload};

mod prelude {
    pub use std::ffi::{c_int, c_uint};

    pub use joist_term::prelude::*;

    pub use crate::environment::{Caller, Environment, NifEnv};
    pub use crate::ffi::{Array, Flag, Out, Pointer, Text, Word};
}
