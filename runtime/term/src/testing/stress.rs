//! The collector's hostile mode, `JOIST_STRESS=collect`, which makes a missed root fail at once.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

static ALWAYS_COLLECTS: AtomicBool = AtomicBool::new(false);

/// From now on heaps are kept as small as they can be, and memory is overwritten as it is freed.
pub fn collect_always() {
    ALWAYS_COLLECTS.store(true, Relaxed);
}

#[inline]
pub fn always_collects() -> bool {
    ALWAYS_COLLECTS.load(Relaxed)
}

/// In the hostile mode, overwrites each word with an invalid pointer.
///
/// # Safety
/// The words are the caller's, and are not read again.
#[inline]
pub(crate) unsafe fn poison(start: *mut usize, words: usize) {
    if always_collects() {
        // SAFETY: the caller's promise.
        unsafe { start.write_bytes(0xDE, words) };
    }
}
