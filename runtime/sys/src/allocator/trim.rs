//! Returns memory to the system after a spike. `malloc` would keep it, since it only shrinks its
//! heaps from their ends.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::{chunk, in_use, large, small};

/// Memory that has not been needed for this long is not likely to be needed soon.
pub(super) const QUIET_TIME: Duration = Duration::from_secs(1);
const MIN_SURPLUS_BYTES: usize = 16 << 20;

/// The peak bytes in use since the last trim and, in `RECENT_HIGH`, in the current `QUIET_TIME`.
static HIGH_WATER: AtomicUsize = AtomicUsize::new(0);
static RECENT_HIGH: AtomicUsize = AtomicUsize::new(0);
static HAS_TRIM_THREAD: AtomicBool = AtomicBool::new(false);

#[inline]
pub(super) fn note(bytes_in_use: usize) {
    if bytes_in_use > RECENT_HIGH.load(Relaxed) {
        RECENT_HIGH.fetch_max(bytes_in_use, Relaxed);
        HIGH_WATER.fetch_max(bytes_in_use, Relaxed);
    }
}

#[inline]
fn has_surplus_over(needed: usize) -> bool {
    let high = HIGH_WATER.load(Relaxed);
    high.saturating_sub(needed) > MIN_SURPLUS_BYTES.max(high / 8)
}

/// If usage is well below its peak, starts a thread that trims unless usage rises again.
#[inline]
pub fn trim_soon() {
    if has_surplus_over(in_use())
        && !HAS_TRIM_THREAD.load(Relaxed)
        && !HAS_TRIM_THREAD.swap(true, Relaxed)
    {
        // If no thread starts, never trim: that is better than retrying at every call.
        let _ = std::thread::Builder::new().name("trim".into()).spawn(watch);
    }
}

fn watch() {
    while has_surplus_over(in_use()) {
        RECENT_HIGH.store(in_use(), Relaxed);
        std::thread::sleep(QUIET_TIME);
        if has_surplus_over(RECENT_HIGH.load(Relaxed)) {
            HIGH_WATER.store(RECENT_HIGH.load(Relaxed), Relaxed);
            large::release_kept();
            small::empty_depots();
            chunk::keep_at_most(0);
            crate::os::memory::trim_c_heap();
        }
    }
    HAS_TRIM_THREAD.store(false, Relaxed);
}
