//! Heaps. Allocation bumps a pointer and never collects: when the nursery is full the heap gains a
//! fragment, and asks for a collection at the next safe point.
//!
//! [`RawHeap`] owns the memory. [`Heap`] is the handle through which terms are made on it.

mod block;
mod brand;
mod collect;
mod evacuate;
pub(crate) mod handle;
pub mod literal;
mod scratch;
mod sizing;
mod space;
#[cfg(debug_assertions)]
mod verify;

use std::cell::{Cell, UnsafeCell};

use joist_abi::context::{Context, INLINE_REGISTERS};

pub use self::block::Block;
pub use self::brand::Heap;
use self::collect::CollectorState;
pub use self::collect::{Bounds, Collection, Roots, Scan, totals};
use self::handle::Handles;
pub use self::scratch::ScratchMemory;
pub use crate::repr::layout::copy_words;
use crate::repr::layout::{self, WORD_BYTES};

/// Subtracted from the reduction budget to stop generated code at its next safe point, and added
/// back afterwards, so that the slice can go on.
const INTERRUPT: isize = 1 << (isize::BITS - 3);

/// With the first stack, this keeps an idle process under 1 KB.
const FIRST_BLOCK_WORDS: usize = 23;
const MIN_BLOCK_WORDS: usize = 31;
/// How many bytes of new shared binaries and resources call for a collection.
const PRESSURE_BYTES: isize = 1 << 18;

/// The blocks that have filled up since the last collection.
struct Fragment {
    block: Block,
    earlier: Option<Box<Fragment>>,
    /// The words in use here and in the earlier ones.
    used_words: usize,
    /// The largest allocation that has not fitted here or in an earlier one.
    largest_words: usize,
}

/// The nursery and its fragments. `handles` points into them, so it is declared, and dropped,
/// first.
#[derive(Default)]
struct Young {
    handles: Handles,
    block: Block,
    full: Option<Box<Fragment>>,
}

impl Young {
    /// The nursery and then its fragments.
    fn blocks(&self) -> smallvec::SmallVec<[literal::Range; 4]> {
        let full = std::iter::successors(self.full.as_deref(), |full| full.earlier.as_deref());
        let newest_first = [&self.block].into_iter().chain(full.map(|full| &full.block));
        let mut blocks: smallvec::SmallVec<_> = newest_first.map(Block::range).collect();
        blocks.reverse();
        blocks
    }
}

/// The memory of a heap. It starts with the [`Context`], which generated code reads and writes.
#[repr(C)]
pub struct RawHeap {
    context: Context<Cell<usize>>,
    young: UnsafeCell<Young>,
    collector: UnsafeCell<CollectorState>,
    /// How many more off-heap bytes the heap may acquire before it requests a collection.
    off_heap_budget: Cell<isize>,
    /// The newest epoch of any literal area that the heap may point into.
    literal_epoch: Cell<u32>,
    /// The id of the last reference that was made here, so that ids rise on any thread.
    pub(crate) last_id: Cell<u64>,
    wanted: Cell<Option<Collection>>,
    interrupted: Cell<bool>,
    /// Whether a copy onto the heap may point into areas of literals, in place of copying them.
    shares_areas: bool,
}

// SAFETY: a heap owns its blocks, and what its handles hold is `Send` and `Sync`.
unsafe impl Send for RawHeap {}

impl Default for RawHeap {
    #[inline]
    fn default() -> Self {
        Self::new()
    }
}

impl RawHeap {
    /// An empty heap, which takes no memory until it is used.
    #[inline]
    pub fn new() -> Self {
        let zero = || Cell::new(0);
        let context = Context {
            resume_at: zero(),
            stack_top: zero(),
            stack_limit: zero(),
            heap_top: zero(),
            heap_limit: zero(),
            fresh_start: zero(),
            budget: zero(),
            spill: zero(),
            x: [const { Cell::new(layout::NIL) }; INLINE_REGISTERS],
        };
        Self {
            context,
            young: UnsafeCell::default(),
            collector: UnsafeCell::default(),
            off_heap_budget: Cell::new(PRESSURE_BYTES),
            literal_epoch: Cell::new(0),
            last_id: Cell::new(0),
            wanted: Cell::new(None),
            interrupted: Cell::new(false),
            shares_areas: false,
        }
    }

    /// As [`RawHeap::new`], for a heap that may point into areas of literals.
    ///
    /// # Safety
    /// Whoever [retires](literal::retire) an area holds it until this heap has copied from it.
    #[inline]
    pub unsafe fn sharing_areas() -> Self {
        Self { shares_areas: true, ..Self::new() }
    }

    /// # Safety
    /// The caller does not change the context's heap fields, or does so only as generated code may.
    #[inline(always)]
    pub unsafe fn context(&self) -> &Context<Cell<usize>> {
        &self.context
    }

    /// Uninitialised words, which stay in place for as long as the heap is borrowed.
    #[inline(always)]
    pub(crate) fn allocate(&self, words: usize) -> *mut usize {
        let top = self.context.heap_top.get();
        if words > (self.context.heap_limit.get() - top) / WORD_BYTES {
            return self.grow(words);
        }
        self.context.heap_top.set(top + words * WORD_BYTES);
        top as *mut usize
    }

    /// The free words that the next allocations take, if they fit.
    #[inline(always)]
    pub(crate) fn room(&self) -> std::ops::Range<*mut usize> {
        self.context.heap_top.get() as *mut usize..self.context.heap_limit.get() as *mut usize
    }

    /// Takes back words, if they were the last to be allocated.
    ///
    /// # Safety
    /// Nothing refers to them.
    #[inline(always)]
    pub(crate) unsafe fn unallocate(&self, start: *mut usize, words: usize) {
        if start.wrapping_add(words) as usize == self.context.heap_top.get() {
            self.context.heap_top.set(start as usize);
        }
    }

    /// Allocates what did not fit below the limit.
    #[cold]
    #[inline(never)]
    pub fn grow(&self, words: usize) -> *mut usize {
        // SAFETY: no other reference to `young` is live, and no block is freed or moved.
        let young = unsafe { &mut *self.young.get() };
        let mut top = self.context.heap_top.get();
        if young.block.words() == 0 && young.full.is_none() {
            young.block = Block::new(words.max(FIRST_BLOCK_WORDS));
            top = young.block.start();
            self.context.fresh_start.set(top);
        } else {
            self.request(Collection::Minor);
        }
        if words > (young.block.end() - top) / WORD_BYTES {
            let earlier = young.full.take();
            let before = earlier.as_ref().map_or(0, |fragment| fragment.used_words);
            let largest_words = earlier.as_ref().map_or(0, |it| it.largest_words).max(words);
            let used_words = before + (top - young.block.start()) / WORD_BYTES;
            // The first fragment is small, since a safe point is usually near. Then they double.
            let block = Block::new(words.saturating_add(before.max(MIN_BLOCK_WORDS * 4)));
            top = block.start();
            let full = std::mem::replace(&mut young.block, block);
            young.full =
                Some(Box::new(Fragment { block: full, earlier, used_words, largest_words }));
            self.context.fresh_start.set(top);
        }
        self.context.heap_limit.set(young.block.end());
        self.context.heap_top.set(top + words * WORD_BYTES);
        top as *mut usize
    }

    /// # Safety
    /// `action` must not use the heap.
    #[inline(always)]
    pub(crate) unsafe fn with_handles<R>(&self, action: impl FnOnce(&mut Handles) -> R) -> R {
        // SAFETY: by the caller's promise, no other reference to `young` is made meanwhile.
        action(unsafe { &mut (*self.young.get()).handles })
    }

    /// Counts `bytes` of off-heap memory that the heap now keeps alive towards its next collection.
    #[inline]
    pub(crate) fn add_pressure(&self, bytes: usize) {
        self.off_heap_budget.set(self.off_heap_budget.get().saturating_sub_unsigned(bytes));
        if self.off_heap_budget.get() < 0 {
            self.request(Collection::Minor);
        }
    }

    /// Requests a collection at the next safe point.
    #[inline]
    pub fn request(&self, kind: Collection) {
        self.wanted.set(self.wanted.get().max(Some(kind)));
        self.interrupt();
    }

    #[inline(always)]
    pub fn wanted_collection(&self) -> Option<Collection> {
        self.wanted.get()
    }

    /// Stops generated code at its next safe point, without ending the slice.
    #[inline]
    pub fn interrupt(&self) {
        if !self.interrupted.replace(true) {
            self.context.budget.set(self.context.budget.get().wrapping_sub(INTERRUPT as usize));
        }
    }

    /// The reductions left in the slice. Negative if a native has charged more than were left.
    #[inline(always)]
    pub fn reductions_left(&self) -> isize {
        self.context.budget.get() as isize + if self.interrupted.get() { INTERRUPT } else { 0 }
    }

    #[inline]
    pub fn set_reductions_left(&self, reductions: isize) {
        let held_back = if self.interrupted.get() { INTERRUPT } else { 0 };
        self.context.budget.set((reductions - held_back) as usize);
    }

    /// Lets generated code pass safe points again.
    #[inline]
    pub fn end_interrupt(&self) {
        let left = self.reductions_left();
        self.interrupted.set(false);
        self.set_reductions_left(left);
    }

    /// Spends reductions for work that a native has done. One is about a function call's worth.
    #[inline(always)]
    pub fn charge(&self, reductions: usize) {
        let budget = &self.context.budget;
        budget
            .set((budget.get() as isize).saturating_sub(reductions.min(1 << 24) as isize) as usize);
    }
}
