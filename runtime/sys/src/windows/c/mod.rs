//! What libraries of NIFs need of the C library. None can be loaded here: one that is built for
//! Windows expects OTP's table of callbacks, which the runtime lacks.

pub mod library;
pub mod thread;
pub mod variadic;

pub use crate::common::c::{exit, memory, stdio};
