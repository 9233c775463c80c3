//! Counts of bytes that all threads change often.

use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// How far one thread's part may run ahead of the total.
const BATCH: isize = 1 << 16;

/// A total that is right to within 64 KiB for each thread.
#[derive(Default)]
pub struct BatchedCounter(AtomicIsize);

impl BatchedCounter {
    pub const fn new() -> Self {
        Self(AtomicIsize::new(0))
    }

    pub fn get(&self) -> usize {
        self.0.load(Relaxed).max(0) as usize
    }

    /// `pending` is this thread's part. Gives the total whenever that is brought up to date.
    #[inline]
    pub fn add(&self, pending: &Cell<isize>, change: isize) -> Option<isize> {
        pending.set(pending.get().saturating_add(change));
        (pending.get().abs() >= BATCH).then(|| {
            let change = pending.take();
            self.0.fetch_add(change, Relaxed).saturating_add(change)
        })
    }
}
