//! The primitives of the wake-up protocol, with loom's interface, so that the model test can
//! substitute loom's own.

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

/// Spins for a briefly held lock, and then yields, in case its holder has been descheduled.
#[cold]
pub fn back_off(attempts: &mut u32) {
    *attempts = attempts.saturating_add(1);
    if *attempts < 64 { std::hint::spin_loop() } else { std::thread::yield_now() }
}
