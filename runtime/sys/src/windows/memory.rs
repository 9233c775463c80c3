//! Virtual memory. Addresses and lengths are multiples of the page size.

pub use std::alloc::System as CHeap;
use std::ptr::null;

use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, MEM_RESET, PAGE_NOACCESS, PAGE_READWRITE, VirtualAlloc,
    VirtualFree, VirtualUnlock,
};

/// Whether [`unmap`] takes a part of a mapping.
pub const CAN_SPLIT: bool = false;

fn map_with(bytes: usize, kind: u32, access: u32) -> Option<usize> {
    // SAFETY: a new mapping, at an address of the system's choice.
    let start = unsafe { VirtualAlloc(null(), bytes, kind, access) };
    (!start.is_null()).then_some(start as usize)
}

/// A new mapping that can be read and written.
pub fn map(bytes: usize) -> Option<usize> {
    map_with(bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
}

/// Address space that cannot be used before [`commit`].
pub fn reserve(bytes: usize) -> Option<usize> {
    map_with(bytes, MEM_RESERVE, PAGE_NOACCESS)
}

/// # Safety
/// The range lies in what [`reserve`] gave the caller.
pub unsafe fn commit(start: usize, bytes: usize) -> Option<()> {
    // SAFETY: the caller's promise.
    let start = unsafe { VirtualAlloc(start as _, bytes, MEM_COMMIT, PAGE_READWRITE) };
    (!start.is_null()).then_some(())
}

/// # Safety
/// The range is a whole mapping, and is not used again.
pub unsafe fn unmap(start: usize, _bytes: usize) {
    // SAFETY: the caller's promise. If it fails, the mapping is merely lost.
    unsafe { VirtualFree(start as _, 0, MEM_RELEASE) };
}

/// A mapping cannot change its length.
///
/// # Safety
/// The mapping is the caller's.
pub unsafe fn remap(start: usize, old: usize, new: usize) -> Option<usize> {
    (old == new).then_some(start)
}

/// Large pages need a privilege, and cannot be paged out.
pub fn prefer_huge_pages(_start: usize, _bytes: usize) {}

/// Lets the system take back the pages of a range. They stay committed, so that using them again
/// cannot fail.
///
/// # Safety
/// The range is the caller's, and its contents no longer matter.
pub unsafe fn discard(start: usize, bytes: usize) {
    // SAFETY: the caller's promise. Pages that are not committed make both calls fail harmlessly.
    unsafe {
        VirtualAlloc(start as _, bytes, MEM_RESET, PAGE_NOACCESS);
        // Unlocking pages that are not locked takes them out of the working set.
        VirtualUnlock(start as _, bytes);
    }
}

/// The system's heap gives its free pages back by itself.
pub fn trim_c_heap() {}

/// The system's heap has no such setting.
pub fn pad_c_heap() {}
