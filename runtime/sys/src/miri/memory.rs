//! Virtual memory under Miri, which cannot reserve address space. Nothing is given back.

pub use std::alloc::System as CHeap;
use std::alloc::{GlobalAlloc, Layout, System};

/// Miri allocates all that is reserved, so a region must make do with this.
const MAX_RESERVED_BYTES: usize = 1 << 20;

/// Whether [`unmap`] takes a part of a mapping.
pub const CAN_SPLIT: bool = true;

unsafe extern "Rust" {
    /// Tells the leak check that an allocation is meant to last.
    fn miri_static_root(start: *const u8);
}

pub fn map(bytes: usize) -> Option<usize> {
    // SAFETY: no mapping is empty.
    let start = unsafe { System.alloc(Layout::from_size_align(bytes, 1 << 12).ok()?) };
    if start.is_null() {
        return None;
    }
    // SAFETY: this is the start of an allocation.
    unsafe { miri_static_root(start) };
    Some(start as usize)
}

pub fn reserve(bytes: usize) -> Option<usize> {
    if bytes <= MAX_RESERVED_BYTES { map(bytes) } else { None }
}

pub unsafe fn commit(_start: usize, _bytes: usize) -> Option<()> {
    Some(())
}

pub unsafe fn unmap(_start: usize, _bytes: usize) {}

pub unsafe fn remap(start: usize, old: usize, new: usize) -> Option<usize> {
    (old == new).then_some(start)
}

pub fn prefer_huge_pages(_start: usize, _bytes: usize) {}

pub unsafe fn discard(_start: usize, _bytes: usize) {}

pub fn trim_c_heap() {}

pub fn pad_c_heap() {}
