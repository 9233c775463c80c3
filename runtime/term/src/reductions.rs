//! Charges reductions for work that grows with a term's size.
//!
//! Copies and collections happen deep inside natives, and often on another process's heap. So they
//! charge whichever process this thread is running. If there is none, the scheduler takes the
//! charge, and counts it towards its next check of timers and I/O.

use std::cell::Cell;

use crate::heap::RawHeap;

const WORDS_PER_REDUCTION: usize = 16;
/// Smaller copies are not charged: the operation's base cost covers them.
const MIN_WORDS: usize = 4 * WORDS_PER_REDUCTION;

thread_local! {
    static RUNNING: Cell<*const RawHeap> = const { Cell::new(std::ptr::null()) };
    static UNCLAIMED: Cell<usize> = const { Cell::new(0) };
}

/// # Safety
/// Unless it is null, `heap` stays valid until the next call of this function on this thread.
#[inline(always)]
pub unsafe fn set_running(heap: *const RawHeap) {
    RUNNING.set(heap);
}

#[inline(always)]
pub fn charge_words(words: usize) {
    if words >= MIN_WORDS {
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

/// What is left of the running process's slice, or 0.
#[inline(always)]
pub fn left() -> isize {
    // SAFETY: as `set_running` was promised; the budget is a cell.
    unsafe { RUNNING.get().as_ref() }.map_or(0, RawHeap::reductions_left)
}

/// Does work that no process pays for.
pub fn uncharged<Result>(work: impl FnOnce() -> Result) -> Result {
    let running = RUNNING.replace(std::ptr::null());
    let result = work();
    RUNNING.set(running);
    result
}

/// Takes the reductions that were charged while this thread ran no process.
#[inline(always)]
pub fn take_unclaimed() -> usize {
    UNCLAIMED.take()
}
