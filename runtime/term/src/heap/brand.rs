//! The handle of a heap, whose lifetime is a *brand* that ties terms to it.
//!
//! `Heap<'p>` is invariant in `'p` and accepts only a `Term<'p>`. A collected heap gets its brand
//! from a closure that is generic over `'p`, so only `'static` is known to outlive it, and no other
//! heap's term coerces to a `Term<'p>`. A scratch heap is branded with the lifetime of a local
//! variable. It is never collected, so it may point to any term that outlives it. Its own terms are
//! too short-lived to be stored on a collected heap.

use std::cell::Cell;
use std::marker::PhantomData;

use super::RawHeap;

/// A handle for allocating terms on one heap.
///
/// A term of one heap can be stored on another as a copy:
///
/// ```
/// # use joist_term::{heap::RawHeap, prelude::*};
/// let (one, other) = (RawHeap::new(), RawHeap::new());
/// one.enter(|one| other.enter(|other| _ = other.tuple(&[other.copy(one.float(1.0))])));
/// ```
///
/// It cannot be stored as it is, in either direction:
///
/// ```compile_fail,E0521
/// # use joist_term::{heap::RawHeap, prelude::*};
/// let (one, other) = (RawHeap::new(), RawHeap::new());
/// one.enter(|one| other.enter(|other| _ = other.tuple(&[one.float(1.0)])));
/// ```
///
/// ```compile_fail,E0521
/// # use joist_term::{heap::RawHeap, prelude::*};
/// let (one, other) = (RawHeap::new(), RawHeap::new());
/// one.enter(|one| other.enter(|other| _ = one.tuple(&[other.float(1.0)])));
/// ```
///
/// Nor can a term of a scratch heap:
///
/// ```compile_fail,E0716
/// # use joist_term::prelude::*;
/// fn native<'p>(heap: Heap<'p>) {
///     scratch_heap!(scratch);
///     heap.tuple(&[scratch.float(1.0)]);
/// }
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Heap<'p>(&'p RawHeap, PhantomData<Cell<&'p ()>>);

crate::moves_with_process!(Heap<'_>);

impl RawHeap {
    /// Calls `action` with a handle under a new brand. No term of the heap can escape the call.
    #[inline(always)]
    pub fn enter<R>(&self, action: impl for<'p> FnOnce(Heap<'p>) -> R) -> R {
        action(Heap(self, PhantomData))
    }
}

impl<'p> Heap<'p> {
    /// # Safety
    /// The heap is not collected during `'p`, and `'p` does not outlive the brand of any collected
    /// heap. If this heap is collected later, only `'static` may be known to outlive `'p`.
    #[inline(always)]
    pub unsafe fn from_raw(raw: &'p RawHeap) -> Self {
        Self(raw, PhantomData)
    }

    #[inline(always)]
    pub(crate) fn raw(self) -> &'p RawHeap {
        self.0
    }

    /// Spends reductions for work that a native has done. One is about a function call's worth.
    #[inline(always)]
    pub fn charge(self, reductions: usize) {
        self.0.charge(reductions);
    }
}

/// Marks a type that a paused native may hold: it changes threads only with its whole process.
///
/// Rust has no bound for that, so each build profile checks one half, and the same source must
/// build in both. With debug assertions these types are `Send` and every native's future must be,
/// which rejects a lock guard or an `Rc` held across an `await`. Without them the types are not
/// `Send`, which rejects passing one to another thread.
#[doc(hidden)]
#[macro_export]
macro_rules! moves_with_process {
    ($type:ty) => {
        // SAFETY: code that sent the type to another thread would not build in release.
        #[cfg(debug_assertions)]
        #[allow(unsafe_code)]
        unsafe impl Send for $type {}
        // SAFETY: as above.
        #[cfg(debug_assertions)]
        #[allow(unsafe_code)]
        unsafe impl Sync for $type {}
    };
}
