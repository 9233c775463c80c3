//! The primitives of the wake-up protocol, in the shape that loom gives them, so that the model
//! checker can put its own in their place.

pub use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
pub use std::sync::{Condvar, Mutex, MutexGuard};

pub struct UnsafeCell<T>(std::cell::UnsafeCell<T>);

impl<T> UnsafeCell<T> {
    pub fn new(value: T) -> Self {
        Self(std::cell::UnsafeCell::new(value))
    }

    #[inline]
    pub fn with_mut<R>(&self, access: impl FnOnce(*mut T) -> R) -> R {
        access(self.0.get())
    }
}

/// Waits for a lock that is held for a few instructions, unless its holder has lost its core.
#[cold]
pub fn back_off(attempts: &mut u32) {
    *attempts = attempts.saturating_add(1);
    if *attempts < 64 { std::hint::spin_loop() } else { std::thread::yield_now() }
}
