//! Scratch heaps, for temporary terms. They are never collected, so they may point to any term that
//! outlives them.

use super::RawHeap;

/// A larger block is freed after use.
const MAX_KEPT_WORDS: usize = 1024;

/// Declares a variable with a [`Heap`](crate::Heap) that lasts to the end of the block.
///
/// `scratch_heap!(heap in memory)` uses a [`ScratchMemory`], which spares a loop the allocations.
#[macro_export]
macro_rules! scratch_heap {
    ($heap:ident) => {
        let raw = $crate::heap::RawHeap::new();
        // SAFETY: nothing can name `raw` to collect it, and a local variable outlives no brand.
        let $heap = unsafe { $crate::Heap::from_raw(&raw) };
    };
    ($heap:ident in $memory:expr) => {
        let lease = $crate::heap::ScratchMemory::lease(&mut $memory);
        // SAFETY: as above, for `lease`.
        let $heap = unsafe { $crate::Heap::from_raw(lease.raw()) };
    };
}

/// Memory for one scratch heap after another.
#[derive(Default)]
pub struct ScratchMemory(RawHeap);

/// The use of a [`ScratchMemory`], which is emptied when this is dropped.
pub struct Lease<'a>(&'a mut RawHeap);

impl ScratchMemory {
    #[inline(always)]
    pub fn lease(&mut self) -> Lease<'_> {
        Lease(&mut self.0)
    }

    /// The reductions that were charged to its heaps since the last call, for a process to pay.
    #[inline]
    pub fn take_reductions(&mut self) -> usize {
        let charged = self.0.reductions_left().min(0).unsigned_abs();
        self.0.set_reductions_left(0);
        charged
    }
}

impl Lease<'_> {
    #[inline(always)]
    pub fn raw(&self) -> &RawHeap {
        self.0
    }
}

impl Drop for Lease<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let context = &self.0.context;
        if context.heap_top.get() != context.fresh_start.get() {
            self.0.clear();
        }
    }
}

impl RawHeap {
    /// Drops all terms. It keeps the block if that is all that the heap has, and is small.
    #[inline]
    fn clear(&mut self) {
        let young = self.young.get_mut();
        let is_plain = young.full.is_none() && young.handles.iter().next().is_none();
        if is_plain && young.block.words() <= MAX_KEPT_WORDS {
            return self.context.heap_top.set(young.block.start());
        }
        let reductions = self.reductions_left();
        *self = Self::new();
        self.set_reductions_left(reductions);
    }
}
