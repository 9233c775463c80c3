//! musl's `malloc`, behind lists of free blocks of middling size.
//!
//! musl unmaps such blocks soon after they are freed, so a stream of buffers would fault its pages
//! in again and again.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// Blocks of more than the first size are kept, up to the second.
const SMALLEST: usize = 1 << 11;
const LARGEST: usize = 1 << 17;
const CLASSES_PER_DOUBLING: usize = 8;
const CLASSES: usize = (LARGEST / SMALLEST).ilog2() as usize * CLASSES_PER_DOUBLING;
const MAX_KEPT_BYTES: usize = 8 << 20;
const ALIGNMENT: usize = 16;

/// The first free block of each class, or 0. A free block starts with the address of the next.
static LISTS: [Mutex<usize>; CLASSES] = [const { Mutex::new(0) }; _];
static KEPT_BYTES: AtomicUsize = AtomicUsize::new(0);

fn class(layout: Layout) -> Option<usize> {
    let last = layout.size() - 1;
    ((SMALLEST..LARGEST).contains(&last) && layout.align() <= ALIGNMENT).then(|| {
        let doublings = (last / SMALLEST).ilog2();
        let step = (SMALLEST << doublings) / CLASSES_PER_DOUBLING;
        doublings as usize * CLASSES_PER_DOUBLING + last / step - CLASSES_PER_DOUBLING
    })
}

fn layout_of(class: usize) -> Layout {
    let step = (SMALLEST << (class / CLASSES_PER_DOUBLING)) / CLASSES_PER_DOUBLING;
    let size = step * (CLASSES_PER_DOUBLING + class % CLASSES_PER_DOUBLING + 1);
    Layout::from_size_align(size, ALIGNMENT).expect("the size is small")
}

fn take(class: usize) -> Option<*mut u8> {
    let mut first = LISTS[class].lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: a block in the list is free, and starts with an address.
    let next = *unsafe { (*first as *const usize).as_ref() }?;
    KEPT_BYTES.fetch_sub(layout_of(class).size(), Relaxed);
    Some(std::mem::replace(&mut *first, next) as *mut u8)
}

pub struct CHeap;

// SAFETY: a block has the layout of its class, which is at least what was asked for.
unsafe impl GlobalAlloc for CHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let class = class(layout);
        // SAFETY: neither layout is empty.
        class
            .and_then(take)
            .unwrap_or_else(|| unsafe { System.alloc(class.map_or(layout, layout_of)) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let class = class(layout);
        // SAFETY: the block came from `alloc` with this layout, and is not used again.
        unsafe {
            let Some(class) = class.filter(|_| KEPT_BYTES.load(Relaxed) < MAX_KEPT_BYTES) else {
                return System.dealloc(block, class.map_or(layout, layout_of));
            };
            let mut first = LISTS[class].lock().unwrap_or_else(PoisonError::into_inner);
            block.cast::<usize>().write(std::mem::replace(&mut *first, block as usize));
            KEPT_BYTES.fetch_add(layout_of(class).size(), Relaxed);
        }
    }
}

/// Gives the free blocks back to the system.
pub fn trim_c_heap() {
    for class in 0..CLASSES {
        while let Some(block) = take(class) {
            // SAFETY: the block has left its list.
            unsafe { System.dealloc(block, layout_of(class)) };
        }
    }
}

#[test]
fn a_block_is_large_enough_and_serves_again() {
    for size in (SMALLEST - 2..LARGEST + 2).step_by(61).chain([SMALLEST + 1, LARGEST]) {
        let layout = Layout::from_size_align(size, 8).unwrap();
        let Some(room) = class(layout).map(|class| layout_of(class).size()) else {
            assert!(size <= SMALLEST || size > LARGEST);
            continue;
        };
        assert!((size..=size + size / CLASSES_PER_DOUBLING).contains(&room));
        // SAFETY: each block is freed once, with its layout.
        unsafe {
            let block = CHeap.alloc(layout);
            CHeap.dealloc(block, layout);
            assert_eq!(CHeap.alloc(layout), block);
            CHeap.dealloc(block, layout);
        }
    }
    trim_c_heap();
    assert_eq!(KEPT_BYTES.load(Relaxed), 0);
}
