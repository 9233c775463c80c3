//! What libraries of NIFs need of the C library: loading, memory, threads and formatting.

pub mod library;
pub mod thread;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod variadic;

pub use crate::common::c::{exit, memory, stdio};
