//! What libraries of NIFs need of the C library: loading, memory, threads and formatting.

pub mod library;
pub mod memory;
pub mod stdio;
pub mod thread;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod variadic;

/// Exits as C's `exit` does: it runs the libraries' handlers and flushes their streams.
pub fn exit(status: i32) -> ! {
    std::process::exit(status)
}
