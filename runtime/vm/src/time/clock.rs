//! The clocks. All count nanoseconds.

use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU64};
use std::time::{Instant, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;

pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1_000_000_000;

/// Erlang's monotonic time when the program starts. It is negative as on OTP.
pub const MONOTONIC_START: i64 = -576_460_752 * SECOND as i64;
/// The last time, on the scale of [`now`], that a timer can be set for.
pub const END: u64 = 9_223_372_035 * SECOND;
/// The system's clock may stray this far from Erlang's system time before the offset follows it.
const TOLERANCE: u64 = 10 * MILLISECOND;

/// The time since the program started.
#[inline]
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    let elapsed = START.elapsed();
    elapsed.as_secs() * SECOND + u64::from(elapsed.subsec_nanos())
}

#[inline]
pub fn monotonic_time() -> i64 {
    MONOTONIC_START + now() as i64
}

pub fn os_system_time() -> i64 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(since) => since.as_nanos() as i64,
        Err(before) => -(before.duration().as_nanos() as i64),
    }
}

#[inline]
pub fn system_time() -> i64 {
    let now = now();
    MONOTONIC_START + now as i64 + offset_at(now)
}

/// Erlang system time minus Erlang monotonic time.
pub fn time_offset() -> i64 {
    offset_at(now())
}

static OFFSET: AtomicI64 = AtomicI64::new(0);
static NEXT_CHECK: AtomicU64 = AtomicU64::new(0);

#[inline]
fn offset_at(now: u64) -> i64 {
    if now >= NEXT_CHECK.load(Relaxed) || OFFSET.load(Relaxed) == 0 {
        check_offset();
    }
    OFFSET.load(Relaxed)
}

/// Whether the time offset may change.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Warp {
    Multi,
    /// Only as it is finalized, which the flag says that it has been.
    Single(bool),
    Never,
}

static WARP: Mutex<Warp> = Mutex::new(Warp::Multi);

pub fn warp() -> Warp {
    *WARP.lock()
}

pub fn set_warp(warp: Warp) {
    time_offset();
    *WARP.lock() = warp;
}

/// Makes a preliminary offset final. Gives the mode as it was.
pub fn finalize_offset() -> Warp {
    let mut warp = WARP.lock();
    let old = *warp;
    if old == Warp::Single(false) {
        *warp = Warp::Single(true);
        let offset = os_system_time() - monotonic_time();
        OFFSET.store(offset, Relaxed);
        drop(warp);
        crate::actor::monitor::announce_time_offset(offset);
    }
    old
}

/// Updates the time offset if the system's clock has jumped.
#[cold]
fn check_offset() {
    if warp() != Warp::Multi {
        return NEXT_CHECK.store(u64::MAX, Relaxed);
    }
    let (before, system, after) = (monotonic_time(), os_system_time(), monotonic_time());
    let (old, new) = (OFFSET.load(Relaxed), system - after);
    // Allow for the time between the readings, in case the thread was descheduled.
    let has_leapt = old.abs_diff(new) > TOLERANCE + before.abs_diff(after);
    if has_leapt && OFFSET.compare_exchange(old, new, Relaxed, Relaxed).is_ok() && old != 0 {
        crate::actor::monitor::announce_time_offset(new);
    }
    NEXT_CHECK.store(now() + SECOND, Relaxed);
}
