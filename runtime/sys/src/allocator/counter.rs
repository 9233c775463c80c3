//! A byte counter that all threads update in batches, to avoid contention.

use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// A thread adds its pending change to the total once the change reaches this size.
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

    /// Adds `change` to this thread's `pending` count. Returns the total if that flushed the count.
    #[inline]
    pub fn add(&self, pending: &Cell<isize>, change: isize) -> Option<isize> {
        pending.set(pending.get().saturating_add(change));
        (pending.get().abs() >= BATCH).then(|| {
            let change = pending.take();
            self.0.fetch_add(change, Relaxed).saturating_add(change)
        })
    }
}
