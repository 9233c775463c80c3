//! Charges reductions for work that grows with a term's size.
//!
//! Copies and collections happen deep inside natives, and often on another process's heap. So they
//! charge the budget of the heap whose code this thread is running. If there is none, the work is
//! kept for the scheduler to count towards its next look at timers and I/O.

use std::cell::Cell;

use crate::heap::RawHeap;

const WORDS_PER_REDUCTION: usize = 16;
/// Less than this is covered by what the operation costs anyway.
const LEAST_WORDS: usize = 4 * WORDS_PER_REDUCTION;

thread_local! {
    static RUNNING: Cell<*const RawHeap> = const { Cell::new(std::ptr::null()) };
    static UNCLAIMED: Cell<usize> = const { Cell::new(0) };
}

/// # Safety
/// Unless it is null, the heap stays until this is called again on this thread.
#[inline(always)]
pub unsafe fn set_running(heap: *const RawHeap) {
    RUNNING.set(heap);
}

#[inline(always)]
pub fn charge_words(words: usize) {
    if words >= LEAST_WORDS {
        charge(words / WORDS_PER_REDUCTION);
    }
}

#[inline(never)]
fn charge(reductions: usize) {
    // SAFETY: as `set_running` was promised; the budget is a cell.
    match unsafe { RUNNING.get().as_ref() } {
        Some(heap) => heap.charge(reductions),
        None => UNCLAIMED.set(UNCLAIMED.get().saturating_add(reductions)),
    }
}

/// What was charged while no process ran.
#[inline(always)]
pub fn take_unclaimed() -> usize {
    UNCLAIMED.take()
}
