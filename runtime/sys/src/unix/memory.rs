//! Virtual memory. Addresses and lengths are multiples of the page size.

use std::ptr::null_mut;

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

fn map_with(bytes: usize, access: ProtFlags) -> Option<usize> {
    // SAFETY: a new mapping, at an address of the system's choice.
    let mapped = unsafe { mm::mmap_anonymous(null_mut(), bytes, access, MapFlags::PRIVATE) };
    Some(mapped.ok()? as usize)
}

/// A new mapping that can be read and written.
pub fn map(bytes: usize) -> Option<usize> {
    map_with(bytes, ProtFlags::READ | ProtFlags::WRITE)
}

/// Address space that cannot be used before [`commit`].
pub fn reserve(bytes: usize) -> Option<usize> {
    map_with(bytes, ProtFlags::empty())
}

/// # Safety
/// The range lies in what [`reserve`] gave the caller.
pub unsafe fn commit(start: usize, bytes: usize) -> Option<()> {
    // SAFETY: the caller's promise.
    unsafe { mm::mprotect(start as _, bytes, MprotectFlags::READ | MprotectFlags::WRITE) }.ok()
}

/// # Safety
/// The range is mapped, and is not used again.
pub unsafe fn unmap(start: usize, bytes: usize) {
    // SAFETY: the caller's promise. If it fails, the mapping is merely lost.
    let _ = unsafe { mm::munmap(start as _, bytes) };
}

/// Gives a mapping another length and keeps its pages, where the system can.
///
/// # Safety
/// The mapping is the caller's, and is not used at its old address if this succeeds.
pub unsafe fn remap(start: usize, old: usize, new: usize) -> Option<usize> {
    #[cfg(target_os = "linux")]
    if old != new {
        // SAFETY: the caller's promise.
        let moved = unsafe { mm::mremap(start as _, old, new, mm::MremapFlags::MAYMOVE) };
        return Some(moved.ok()? as usize);
    }
    (old == new).then_some(start)
}

pub fn prefer_huge_pages(start: usize, bytes: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents, and may be ignored.
    let _ = unsafe { mm::madvise(start as _, bytes, mm::Advice::LinuxHugepage) };
}

/// Lets the system take back the pages of a range, which stays mapped.
///
/// # Safety
/// The range is the caller's, and its contents no longer matter.
pub unsafe fn discard(start: usize, bytes: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: the caller's promise.
    let _ = unsafe { mm::madvise(start as _, bytes, mm::Advice::LinuxDontNeed) };
}

/// Has the C library give the free pages of its heaps back to the system.
pub fn trim_c_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: the call has no precondition.
    unsafe {
        libc::malloc_trim(0)
    };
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
