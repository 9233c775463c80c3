//! Virtual memory. Addresses and lengths are multiples of the page size.

use std::ptr::null_mut;

use rustix::mm::{self, MapFlags, MprotectFlags, ProtFlags};

pub use super::kernel::memory::{
    CHeap, discard, pad_c_heap, prefer_huge_pages, remap, trim_c_heap,
};

/// Whether [`unmap`] takes a part of a mapping.
pub const CAN_SPLIT: bool = true;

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
