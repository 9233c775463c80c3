//! Per-thread free lists of small blocks, one for each size class.

use std::alloc::Layout;
use std::cell::Cell;

use super::{from_system, to_system};

/// Size classes are 8 more than a multiple of this: the sizes that `malloc` rounds up to anyway.
const STEP: usize = 16;
const CLASSES: usize = 132;
/// The most that one list holds.
const LIST_BYTES: usize = 1 << 15;

struct List {
    first: Cell<*mut u8>,
    bytes: Cell<usize>,
}

/// Frees the thread's cached blocks when the thread exits. It is separate from `LISTS`, so that
/// using them needs no check of whether a destructor is registered.
struct Drain;

thread_local! {
    static LISTS: [List; CLASSES] = const {
        [const { List { first: Cell::new(std::ptr::null_mut()), bytes: Cell::new(0) } }; CLASSES]
    };
    static DRAIN: Drain = const { Drain };
}

impl Drop for Drain {
    fn drop(&mut self) {
        for class in 0..CLASSES {
            while let Some(block) = pop(class) {
                // SAFETY: the block came from the system with its class's layout.
                unsafe { to_system(block, layout(class)) };
            }
            // Mark the list as full, so that later frees go straight to the system.
            LISTS.with(|lists| lists[class].bytes.set(LIST_BYTES));
        }
    }
}

#[inline(always)]
pub fn class(layout: Layout) -> Option<usize> {
    let class = (layout.size() + 7) / STEP;
    (class < CLASSES && layout.align() <= 8).then_some(class)
}

#[inline(always)]
fn layout(class: usize) -> Layout {
    // SAFETY: the alignment is a power of two, and the size is small.
    unsafe { Layout::from_size_align_unchecked(class * STEP + 8, 8) }
}

#[inline(always)]
fn pop(class: usize) -> Option<*mut u8> {
    LISTS.with(|lists| {
        let (list, block) = (&lists[class], lists[class].first.get());
        // SAFETY: a free block starts with the address of the next.
        list.first.set(*unsafe { block.cast::<*mut u8>().as_ref() }?);
        list.bytes.set(list.bytes.get() - layout(class).size());
        Some(block)
    })
}

#[inline(always)]
pub fn allocate(class: usize) -> *mut u8 {
    pop(class).unwrap_or_else(|| refill(class))
}

#[inline(never)]
fn refill(class: usize) -> *mut u8 {
    // Registers the destructor. It fails only during thread exit, after the lists were drained.
    let _ = DRAIN.try_with(|_| {});
    from_system(layout(class))
}

/// # Safety
/// The block came from [`allocate`] with this class, on any thread, and is not used again.
#[inline(always)]
pub unsafe fn free(block: *mut u8, class: usize) {
    LISTS.with(|lists| {
        let list = &lists[class];
        // SAFETY: the caller's promise; every block has room for an address.
        unsafe {
            if list.bytes.get() >= LIST_BYTES {
                return to_system(block, layout(class));
            }
            block.cast::<*mut u8>().write(list.first.replace(block));
        }
        list.bytes.set(list.bytes.get() + layout(class).size());
    });
}
