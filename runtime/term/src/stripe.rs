//! Shared state that is spread over cache lines, so that threads do not contend for one.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// More stripes than this cost those who need them all more than they save the others.
pub const STRIPES: usize = 8;

/// A value with a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
pub struct Padded<T>(pub T);

/// The running thread's stripe among `count`, which is a power of two.
#[inline]
pub fn own_stripe(count: usize) -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    thread_local! {
        static NUMBER: usize = THREADS.fetch_add(1, Relaxed);
    }
    if count == 1 { 0 } else { NUMBER.with(|number| number & (count - 1)) }
}
