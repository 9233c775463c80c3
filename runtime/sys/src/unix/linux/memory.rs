//! Moving pages and giving them back.

#[cfg(not(target_env = "musl"))]
pub use std::alloc::System as CHeap;

use rustix::mm;

#[cfg(target_env = "musl")]
pub use super::musl::heap::{CHeap, trim_c_heap};

/// Gives a mapping another length and keeps its pages.
///
/// # Safety
/// The mapping is the caller's, and is not used at its old address if this succeeds.
pub unsafe fn remap(start: usize, old: usize, new: usize) -> Option<usize> {
    // SAFETY: the caller's promise.
    Some(unsafe { mm::mremap(start as _, old, new, mm::MremapFlags::MAYMOVE) }.ok()? as usize)
}

pub fn prefer_huge_pages(start: usize, bytes: usize) {
    // SAFETY: the advice changes no contents, and may be ignored.
    let _ = unsafe { mm::madvise(start as _, bytes, mm::Advice::LinuxHugepage) };
}

/// Lets the system take back the pages of a range, which stays mapped.
///
/// # Safety
/// The range is the caller's, and its contents no longer matter.
pub unsafe fn discard(start: usize, bytes: usize) {
    // SAFETY: the caller's promise.
    let _ = unsafe { mm::madvise(start as _, bytes, mm::Advice::LinuxDontNeed) };
}

/// Has the C library give the free pages of its heaps back to the system.
#[cfg(not(target_env = "musl"))]
pub fn trim_c_heap() {
    // SAFETY: the call has no precondition.
    unsafe { libc::malloc_trim(0) };
}

/// Has the C library keep some free memory at the end of each heap. By default it keeps 128 KiB,
/// so a stream of buffers gives its pages back at each collection and faults them in again.
pub fn pad_c_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the calls have no precondition.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 4 << 20);
        // Setting either one stops the library from adapting the other.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 2 << 20);
    }
}
