//! Stands in for the parts of musl that are much slower than glibc's. With glibc they are compiled
//! only to be tested.

mod compare;
#[cfg(target_arch = "x86_64")]
mod copy;
pub mod heap;
