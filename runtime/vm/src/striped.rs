//! Locks that readers on different threads do not contend for.

use std::cell::UnsafeCell;

pub use joist_term::stripe::{Padded, STRIPES, own_stripe};
use parking_lot::{RwLock, RwLockWriteGuard};
use smallvec::SmallVec;

/// A readers-writer lock where a reader takes only its thread's stripe, and a writer takes all.
pub struct StripedLock<T> {
    /// Their number is a power of two.
    stripes: Box<[Padded<RwLock<()>>]>,
    value: UnsafeCell<T>,
}

// SAFETY: the stripes give `value` the discipline of a readers-writer lock.
unsafe impl<T: Send + Sync> Sync for StripedLock<T> {}

impl<T> StripedLock<T> {
    pub fn new(value: T, stripes: usize) -> Self {
        let stripes = (0..stripes.next_power_of_two()).map(|_| Padded::default()).collect();
        Self { stripes, value: UnsafeCell::new(value) }
    }

    #[inline]
    pub fn read<R>(&self, reader: impl FnOnce(&T) -> R) -> R {
        let _guard = self.stripes[own_stripe(self.stripes.len())].0.read();
        // SAFETY: a writer would hold every stripe, this one too.
        reader(unsafe { &*self.value.get() })
    }

    #[inline]
    pub fn write<R>(&self, writer: impl FnOnce(&mut T) -> R) -> R {
        let _first = self.stripes[0].0.write();
        let _others: Option<SmallVec<[RwLockWriteGuard<()>; STRIPES]>> = (self.stripes.len() > 1)
            .then(|| self.stripes[1..].iter().map(|stripe| stripe.0.write()).collect());
        // SAFETY: every reader and writer needs a stripe, and all of them are held.
        writer(unsafe { &mut *self.value.get() })
    }
}

/// A readers-writer lock whose locking can be turned off, for a value that an outer lock guards.
/// The value is then written only through `&mut`.
pub struct OptionalLock<T> {
    lock: RwLock<T>,
    is_locking: bool,
}

impl<T> OptionalLock<T> {
    pub fn new(value: T, is_locking: bool) -> Self {
        Self { lock: RwLock::new(value), is_locking }
    }

    #[inline(always)]
    pub fn read<R>(&self, reader: impl FnOnce(&T) -> R) -> R {
        let _guard = self.is_locking.then(|| self.lock.read());
        // SAFETY: either it is locked, or every writer needs `&mut self`.
        reader(unsafe { &*self.lock.data_ptr() })
    }

    /// The lock, for writing. `None` if locking is turned off.
    #[inline(always)]
    pub fn lock(&self) -> Option<&RwLock<T>> {
        self.is_locking.then_some(&self.lock)
    }

    #[inline(always)]
    pub fn get_mut(&mut self) -> &mut T {
        self.lock.get_mut()
    }
}
