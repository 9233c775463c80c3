//! Giving pages back.

pub use std::alloc::System as CHeap;
use std::ffi::c_void;

use rustix::mm::{self, MapFlags, ProtFlags};

/// The system cannot give a mapping another length.
///
/// # Safety
/// It has no precondition here.
pub unsafe fn remap(start: usize, old: usize, new: usize) -> Option<usize> {
    (old == new).then_some(start)
}

/// The system has none to offer.
pub fn prefer_huge_pages(_start: usize, _bytes: usize) {}

/// Lets the system take back the pages of a range, which stays mapped.
///
/// # Safety
/// The range is the caller's, and its contents no longer matter.
pub unsafe fn discard(start: usize, bytes: usize) {
    let (access, flags) = (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED);
    // After `madvise`, the pages would count as the program's until memory ran short.
    // SAFETY: the caller's promise.
    let _ = unsafe { mm::mmap_anonymous(start as _, bytes, access, flags) };
}

/// Has the C library give the free pages of its heaps back to the system.
pub fn trim_c_heap() {
    unsafe extern "C" {
        fn malloc_zone_pressure_relief(zone: *mut c_void, goal: usize) -> usize;
    }
    // SAFETY: null means every zone, and 0 as much as there is.
    unsafe { malloc_zone_pressure_relief(std::ptr::null_mut(), 0) };
}

/// The C library keeps enough free memory by itself.
pub fn pad_c_heap() {}
