//! The handle of a heap, whose lifetime is a *brand* that ties terms to it.
//!
//! `Heap<'p>` is invariant in `'p` and takes only a `Term<'p>`. A heap that is collected gets its
//! brand from a function that is generic over it, so no other lifetime but `'static` is known to
//! outlive it. A scratch heap gets the lifetime of a local variable: it may point to any term that
//! outlives it, since it is never collected, and its own terms outlive no brand.

use std::cell::Cell;
use std::marker::PhantomData;

use super::RawHeap;

/// Where terms are made.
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
/// ```compile_fail,E0597
/// # use joist_term::prelude::*;
/// fn native<'p>(heap: Heap<'p>) -> Term<'p> {
///     scratch_heap!(scratch);
///     heap.tuple(&[scratch.float(1.0)])
/// }
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Heap<'p>(&'p RawHeap, PhantomData<Cell<&'p ()>>);

crate::moves_with_process!(Heap<'_>);

impl RawHeap {
    /// Gives `action` a handle with a new brand. No term of it outlives the call.
    #[inline(always)]
    pub fn enter<R>(&self, action: impl for<'p> FnOnce(Heap<'p>) -> R) -> R {
        action(Heap(self, PhantomData))
    }
}

impl<'p> Heap<'p> {
    /// # Safety
    /// The heap is not collected during `'p`, and `'p` outlives the brand of no heap that is
    /// collected. If this one is collected later, nothing but `'static` is known to outlive `'p`.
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

    /// What has been charged beyond the budget. A scratch heap has none, so there it is all.
    #[inline]
    pub fn overdraft(self) -> usize {
        self.0.reductions_left().min(0).unsigned_abs()
    }

    /// Notes that the heap now keeps this many more bytes alive outside itself.
    #[inline]
    pub fn add_pressure(self, bytes: usize) {
        self.0.add_pressure(bytes);
    }
}

/// Declares a variable with a [`Heap`] that lasts to the end of the block, and is never collected.
#[macro_export]
macro_rules! scratch_heap {
    ($heap:ident) => {
        let raw = $crate::heap::RawHeap::new();
        // SAFETY: nothing can name `raw` to collect it, and a local variable outlives no brand.
        let $heap = unsafe { $crate::Heap::from_raw(&raw) };
    };
}

/// Marks a type that a paused native may hold: it changes threads only with its whole process.
///
/// Rust has no bound for that, so the two profiles each prove a half, and the same source must
/// build in both. With debug assertions these types are `Send` and every native's future must be,
/// which refuses a lock guard or an `Rc` across a pause. Without, they are not `Send`, which
/// refuses lending one to another thread.
#[doc(hidden)]
#[macro_export]
macro_rules! moves_with_process {
    ($type:ty) => {
        // SAFETY: no code relies on this to reach another thread, or it would not build in release.
        #[cfg(debug_assertions)]
        #[allow(unsafe_code)]
        unsafe impl Send for $type {}
        // SAFETY: as above.
        #[cfg(debug_assertions)]
        #[allow(unsafe_code)]
        unsafe impl Sync for $type {}
    };
}
