//! The global allocator. It counts what the program takes, and ends the program with
//! `out_of_memory` where Rust would abort.
//!
//! Small sizes come from the C library through a cache on each thread, so that spawning and
//! sending take no lock. Large ones are mapped directly, so that they go back to the system.

mod chunk;
mod counter;
mod large;
mod region;
mod small;
mod trim;

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

pub use self::chunk::Chunk;
pub use self::counter::BatchedCounter;
pub use self::large::discard;
pub use self::region::Region;
pub use self::trim::trim_soon;
use crate::exit::out_of_memory;
use crate::os::memory::CHeap;
pub use crate::os::memory::pad_c_heap;

const SPARE_CHUNK_BYTES: usize = 2 << 20;

static IN_USE: BatchedCounter = BatchedCounter::new();
static PEAK: AtomicIsize = AtomicIsize::new(0);
static LIMIT: AtomicIsize = AtomicIsize::new(isize::MAX);

/// Sets the memory limit. Allocating past it ends the program with `out_of_memory`.
pub fn set_limit(bytes: usize) {
    LIMIT.store(bytes.try_into().unwrap_or(isize::MAX), Relaxed);
}

/// The bytes that are allocated.
pub fn in_use() -> usize {
    IN_USE.get()
}

/// The most bytes that were allocated at one time.
pub fn peak() -> usize {
    PEAK.load(Relaxed) as usize
}

/// Accounts for `change` bytes that were allocated or, if negative, freed.
#[inline(never)]
pub fn count(change: isize) {
    thread_local!(static UNCOUNTED: Cell<isize> = const { Cell::new(0) });
    let Some(total) = UNCOUNTED.with(|pending| IN_USE.add(pending, change)) else { return };
    trim::note(total.max(0) as usize);
    if total > PEAK.load(Relaxed) {
        PEAK.fetch_max(total, Relaxed);
        if total > LIMIT.load(Relaxed) {
            // Lift the limit, so that only this thread reports it.
            LIMIT.store(isize::MAX, Relaxed);
            out_of_memory();
        }
    }
    // Free chunks must not add much to the peak while other kinds of memory grow.
    chunk::keep_at_most((PEAK.load(Relaxed) - total).max(0) as usize + SPARE_CHUNK_BYTES);
}

#[inline]
fn or_out_of_memory(address: *mut u8) -> *mut u8 {
    if address.is_null() { out_of_memory() } else { address }
}

#[inline(never)]
fn from_system(layout: Layout) -> *mut u8 {
    count(layout.size() as isize);
    if large::is_large(layout) {
        return or_out_of_memory(large::allocate(layout.size()));
    }
    // SAFETY: no allocation is empty.
    or_out_of_memory(unsafe { CHeap.alloc(layout) })
}

/// # Safety
/// The address came from [`from_system`] with this layout, and is not used again.
#[inline(never)]
unsafe fn to_system(address: *mut u8, layout: Layout) {
    count(-(layout.size() as isize));
    // SAFETY: the caller's promise.
    unsafe {
        if large::is_large(layout) {
            large::free(address, layout.size());
        } else {
            CHeap.dealloc(address, layout);
        }
    }
}

pub struct Allocator;

// SAFETY: each layout goes to one source, which gives blocks of at least its size and alignment.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        small::class(layout).map_or_else(|| from_system(layout), small::allocate)
    }

    #[inline]
    unsafe fn dealloc(&self, address: *mut u8, layout: Layout) {
        // SAFETY: the block goes back to the source that its layout chose.
        unsafe {
            match small::class(layout) {
                Some(class) => small::free(address, class),
                None => to_system(address, layout),
            }
        }
    }

    unsafe fn realloc(&self, address: *mut u8, old: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the size is valid, and that the block has `old`.
        unsafe {
            let new = Layout::from_size_align_unchecked(size, old.align());
            if large::is_large(old)
                && large::is_large(new)
                && let Some(moved) = large::resize(address, old.size(), size)
            {
                count(size as isize - old.size() as isize);
                return moved;
            }
            let moved = self.alloc(new);
            moved.copy_from_nonoverlapping(address, old.size().min(size));
            self.dealloc(address, old);
            moved
        }
    }
}
