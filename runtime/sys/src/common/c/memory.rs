//! The C library's heap. Unlike the runtime's allocator it needs no size to free a block, and
//! reports a refusal to its caller.

pub use libc::{free, malloc, realloc};

/// No system maps memory in smaller pieces.
pub const SMALLEST_PAGE: usize = 4096;
