//! Generations, and what a collection does with them.
//!
//! A small heap is one block, copied whole. A larger one has a nursery, whose survivors move to
//! the old block at their first collection. Terms do not change, so nothing old points to anything
//! young, and a minor collection needs no more than the process's roots.

use std::iter::successors;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::evacuate::{Condemned, Evacuator, Inside, Outside};
use super::handle::Handles;
use super::sizing::{self, BudgetShare, Cycle};
use super::{Block, MIN_BLOCK_WORDS, PRESSURE_BYTES, RawHeap, Young, literal};
use crate::repr::buffer::Buffer;
use crate::repr::layout::WORD_BYTES;
use crate::testing::stress;

/// Up to this many words, copying everything is as cheap as keeping generations.
const SMALL_WORDS: usize = 1024;
/// From this many live words on, the old generation is given less room to grow.
const LARGE_WORDS: usize = 1 << 22;

static COLLECTIONS: AtomicUsize = AtomicUsize::new(0);
static RECLAIMED_WORDS: AtomicUsize = AtomicUsize::new(0);

/// How many collections all processes have had, and how many words those have freed.
pub fn totals() -> (usize, usize) {
    (COLLECTIONS.load(Relaxed), RECLAIMED_WORDS.load(Relaxed))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Collection {
    /// Collects the nursery, and the old generation too if a major collection is due.
    Minor,
    /// Collects everything, and resets the nursery to its smallest size.
    Major,
    /// As `Major`, but leaves no free space.
    Compact,
}

#[derive(Clone, Copy)]
pub struct Bounds {
    /// The smallest and the largest size of the nursery, in words.
    pub least: usize,
    pub most: usize,
    /// How many minor collections may come between two major ones.
    pub fullsweep_after: usize,
}

/// How much of the stack a collection visits, and whether it may leave barriers there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scan {
    /// There is no old generation, so there can be no barrier.
    Ungenerational,
    Whole,
    ToFirstBarrier,
}

/// The places outside a heap that hold its terms.
pub trait Roots {
    /// Calls `visit` on each root. Returns how many roots even a minor collection must rescan.
    fn visit(&mut self, scan: Scan, visit: impl FnMut(*mut usize)) -> usize;
    fn stack_words(&self) -> usize;
}

/// The old generation. `handles` points into `block`, so it is declared, and dropped, first.
struct Old {
    handles: Handles,
    block: Block,
    top: usize,
    /// The off-heap bytes that the handles keep alive.
    weight: usize,
    /// Exceeding either limit makes the next collection a major one.
    word_limit: usize,
    weight_limit: usize,
    minor_collections: usize,
}

impl Old {
    fn words(&self) -> usize {
        (self.top - self.block.start()) / WORD_BYTES
    }
}

/// The collector's state for one heap.
#[derive(Default)]
pub struct CollectorState {
    old: Option<Box<Old>>,
    /// The nursery's target size, and what survived the last collection, both in words.
    size: u32,
    survivors: u32,
    share: BudgetShare,
    has_waited: bool,
}

/// The result of [`evacuate`].
struct Moved {
    top: usize,
    weight: usize,
    roots: usize,
}

/// Copies the live objects that are `condemned` to the end of `space`, which holds earlier
/// survivors.
///
/// # Safety
/// `space` is followed by room for all condemned objects, in the block that `handles` belongs to.
unsafe fn evacuate(
    condemned: impl Condemned,
    space: Range<usize>,
    handles: &mut Handles,
    (roots, scan): (&mut impl Roots, Scan),
    own: &[literal::Range],
) -> Moved {
    #[cfg(debug_assertions)]
    let condemned = super::verify::OnlyOwn(condemned, own);
    #[cfg(not(debug_assertions))]
    let _ = own;
    // SAFETY: the caller's promise; roots hold live terms.
    unsafe {
        let mut evacuator = Evacuator::new(condemned, space.end);
        #[cfg(debug_assertions)]
        let mut verifier = super::verify::Verifier::new(space.clone());
        let roots = roots.visit(scan, |place| {
            evacuator.visit(place);
            #[cfg(debug_assertions)]
            verifier.note_root(*place);
        });
        let (top, weight) = evacuator.finish(space.end, handles);
        #[cfg(debug_assertions)]
        verifier.verify(top, handles);
        Moved { top, weight, roots }
    }
}

fn narrow(words: usize) -> u32 {
    words.try_into().unwrap_or(u32::MAX)
}

impl RawHeap {
    fn young(&self) -> &Young {
        // SAFETY: the callers only read, and allocate nothing meanwhile.
        unsafe { &*self.young.get() }
    }

    fn state(&self) -> &CollectorState {
        // SAFETY: it changes only during a collection and in `note_wait`, which no reader calls.
        unsafe { &*self.collector.get() }
    }

    /// The words that were allocated since the last collection, or that a small heap holds.
    pub fn young_words(&self) -> usize {
        let young = self.young();
        let in_block = self.context.heap_top.get().saturating_sub(young.block.start());
        in_block / WORD_BYTES + young.full.as_ref().map_or(0, |full| full.used_words)
    }

    pub fn old_words(&self) -> usize {
        self.state().old.as_ref().map_or(0, |old| old.words())
    }

    /// The words of the nursery and its fragments, used or not.
    pub fn young_capacity(&self) -> usize {
        let young = self.young();
        young.block.words() + young.full.as_ref().map_or(0, |full| full.used_words)
    }

    /// The heap's size in words, without the old generation's free space, which is not resident
    /// yet.
    pub fn heap_words(&self) -> usize {
        self.young_capacity() + self.old_words()
    }

    /// The address, size and reference count of each shared buffer that the heap has a handle for,
    /// even if the handle is garbage.
    pub fn shared_buffers(&self) -> Vec<(usize, usize, usize)> {
        let old = self.state().old.iter().flat_map(|old| old.handles.buffers());
        let describe =
            |it: &Buffer| (it.data() as usize, it.used_bits().div_ceil(8), it.references());
        self.young().handles.buffers().chain(old).map(describe).collect()
    }

    /// The off-heap memory that the heap's handles keep alive, in words.
    pub fn off_heap_words(&self) -> usize {
        let young = self.young().handles.buffers().map(|buffer| buffer.used_bits() / 8);
        (young.sum::<usize>() + self.state().old.as_ref().map_or(0, |old| old.weight)) / WORD_BYTES
    }

    /// How many minor collections there were since the last major one.
    pub fn minor_collections(&self) -> usize {
        self.state().old.as_ref().map_or(0, |old| old.minor_collections)
    }

    /// The start and the end of the survivors, right after a major collection.
    pub(crate) fn survivors(&self) -> (*mut usize, *mut usize) {
        let (start, end) = match &self.state().old {
            Some(old) => (old.block.start(), old.top),
            None if self.young().block.words() == 0 => (0, 0),
            None => (self.young().block.start(), self.context.heap_top.get()),
        };
        (start as _, end as _)
    }

    /// The write barrier for storing a new handle in `object`: if that is old, the handle moves to
    /// the old generation too. Returns the term to store.
    ///
    /// # Safety
    /// The handle is the newest in the nursery, and only unused objects refer to it.
    pub(crate) unsafe fn promote_for(&self, object: usize, handle: usize) -> usize {
        // SAFETY: no other reference to the collector's state is live.
        let old = unsafe { &mut *self.collector.get() }.old.as_mut();
        let Some(old) = old.filter(|old| old.block.range().contains(object)) else { return handle };
        if old.block.end() - old.top < size_of::<[usize; 3]>() {
            // A major collection copes with a pointer from old to young.
            self.request(Collection::Major);
            return handle;
        }
        let mut place = handle;
        // SAFETY: there is room for the handle, which is all that is condemned and reached.
        unsafe {
            let mut evacuator = Evacuator::new(Outside(old.block.range()), old.top);
            evacuator.visit(&mut place);
            let (top, weight) = evacuator.finish(old.top, &mut old.handles);
            (old.top, old.weight) = (top, old.weight + weight);
        }
        place
    }

    /// Records that the process is about to wait, and returns whether to shrink its nursery.
    #[inline]
    pub fn note_wait(&self) -> bool {
        // SAFETY: no other reference to the collector's state is live.
        let state = unsafe { &mut *self.collector.get() };
        state.has_waited = true;
        !state.share.is_empty() && sizing::is_budget_low()
    }

    /// Collects, and leaves a nursery within `bounds` unless the roots need more.
    ///
    /// # Safety
    /// `roots` has every term of this heap that will be used again.
    pub unsafe fn collect(&self, kind: Collection, bounds: Bounds, roots: &mut impl Roots) {
        let (young_words, old_words) = (self.young_words(), self.old_words());
        // SAFETY: by the caller's promise nothing borrows the heap's contents.
        let (young, state) = unsafe { (&mut *self.young.get(), &mut *self.collector.get()) };
        let mut collector = Collector { young, state, roots, young_words, old_words, bounds };
        if kind != Collection::Minor {
            (collector.state.size, collector.state.survivors) = (0, 0);
        }
        // SAFETY: the caller's promise.
        let (top, size) = unsafe { collector.collect(kind) };

        let (start, end) = (collector.young.block.start(), collector.young.block.end());
        let slack = (size / 8).min(512);
        let limit = (start + (size - slack) * WORD_BYTES).clamp(top, end);
        self.context.heap_top.set(top);
        self.context.heap_limit.set(if stress::always_collects() { top } else { limit });
        self.context.fresh_start.set(top);
        self.off_heap_budget.set(PRESSURE_BYTES.max((size * WORD_BYTES) as isize));
        self.wanted.set(None);
        (collector.state.size, collector.state.has_waited) = (narrow(size), false);

        let freed = (young_words + old_words).saturating_sub(self.young_words() + self.old_words());
        COLLECTIONS.fetch_add(1, Relaxed);
        RECLAIMED_WORDS.fetch_add(freed, Relaxed);
    }
}

/// One collection. Its unsafe methods have the contract of [`RawHeap::collect`]. Its `collect`
/// returns the nursery's new top and target size.
struct Collector<'a, R> {
    young: &'a mut Young,
    state: &'a mut CollectorState,
    roots: &'a mut R,
    young_words: usize,
    old_words: usize,
    bounds: Bounds,
}

impl<R: Roots> Collector<'_, R> {
    unsafe fn collect(&mut self, kind: Collection) -> (usize, usize) {
        let small = if stress::always_collects() { 64 } else { SMALL_WORDS };
        let is_shallow = self.roots.stack_words() <= small / 2;
        let is_small = |words| is_shallow && words <= small;
        // SAFETY: as for the type.
        unsafe {
            if kind == Collection::Minor {
                if self.state.old.is_none() && is_small(self.young_words) {
                    let size = self.next_size(2 * self.state.survivors as usize);
                    return (self.copy_small(size.max(self.young_words), true), size);
                }
                let roots = if self.is_major_due() { self.major(true) } else { self.minor() };
                // If `fullsweep_after` forces major collections, size the nursery so that as much
                // is allocated between them as they copy.
                let share = self.old_words / self.bounds.fullsweep_after.saturating_add(1);
                let size = self.next_size((2 * roots).max(share.min(self.bounds.most)));
                return (self.renew_nursery(size), size);
            }
            // The first pass measures the live data, so that a second can size its block to fit.
            self.state.share.release();
            self.major(true);
            let live = self.old_words;
            if is_small(live) {
                let is_exact = kind == Collection::Compact;
                let size = if is_exact { live } else { (2 * live).max(self.least_size()) };
                return (self.copy_small(size, !is_exact), size);
            }
            if kind == Collection::Compact {
                self.major(false);
            }
            let size = self.least_size();
            (self.renew_nursery(size), size)
        }
    }

    /// For the verifier: where the heap's objects may lie. Without it, nothing.
    #[inline(always)]
    fn own_blocks(&self) -> Vec<literal::Range> {
        if !cfg!(debug_assertions) {
            return Vec::new();
        }
        let fragments = successors(self.young.full.as_deref(), |full| full.earlier.as_deref());
        let others = fragments.map(|it| &it.block).chain(self.state.old.iter().map(|it| &it.block));
        [&self.young.block].into_iter().chain(others).map(Block::range).collect()
    }

    fn least_size(&self) -> usize {
        self.bounds.least.max(MIN_BLOCK_WORDS)
    }

    fn next_size(&mut self, needed: usize) -> usize {
        let needed = needed.max(self.least_size());
        let state = &mut *self.state;
        let cycle = Cycle {
            size: (state.size as usize).max(MIN_BLOCK_WORDS),
            survivors: state.survivors as usize,
            lasting_words: self.old_words + self.roots.stack_words(),
            has_waited: state.has_waited,
            ceiling: if stress::always_collects() { 0 } else { self.bounds.most },
        };
        state.share.next_size(&cycle, needed)
    }

    fn is_major_due(&self) -> bool {
        self.state.old.as_ref().is_none_or(|old| {
            self.old_words + self.young_words > old.block.words()
                || self.old_words > old.word_limit
                || old.weight > old.weight_limit
                || old.minor_collections >= self.bounds.fullsweep_after
        })
    }

    /// Moves everything to a new nursery with room for `words`, and gives its top.
    unsafe fn copy_small(&mut self, words: usize, round: bool) -> usize {
        let block = if round { Block::rounded(words) } else { Block::new(words) };
        let own = self.own_blocks();
        let mut new = Young { block, ..Young::default() };
        let (start, roots) = (new.block.start(), (&mut *self.roots, Scan::Ungenerational));
        // SAFETY: the caller has made `words` enough.
        let moved = unsafe {
            evacuate(Outside(new.block.range()), start..start, &mut new.handles, roots, &own)
        };
        self.state.survivors = narrow((moved.top - start) / WORD_BYTES);
        self.state.old = None;
        *self.young = new;
        moved.top
    }

    /// Moves the nursery's survivors to the old block. Returns the count from [`Roots::visit`].
    unsafe fn minor(&mut self) -> usize {
        let own = self.own_blocks();
        let old = self.state.old.as_mut().expect("without an old block a major one is due");
        let (space, roots) = (old.block.start()..old.top, (&mut *self.roots, Scan::ToFirstBarrier));
        // SAFETY: without room for the whole nursery, a major collection is due.
        let moved = unsafe {
            match self.young.full {
                None => {
                    evacuate(Inside(self.young.block.range()), space, &mut old.handles, roots, &own)
                }
                Some(_) => {
                    evacuate(Outside(old.block.range()), space, &mut old.handles, roots, &own)
                }
            }
        };
        self.state.survivors = narrow((moved.top - old.top) / WORD_BYTES);
        old.top = moved.top;
        old.weight += moved.weight;
        old.minor_collections += 1;
        moved.roots
    }

    /// Moves all live objects to a new old block. Returns the count from [`Roots::visit`].
    unsafe fn major(&mut self, with_room: bool) -> usize {
        let (used, nursery) = (self.old_words + self.young_words, self.state.size as usize);
        // A deep stack makes a major collection costly even if little is live, so space them out.
        let extra = 2 * nursery + self.roots.stack_words() / 2;
        let block = Block::new(if with_room { 2 * used + 2 * extra } else { used });
        let (start, mut handles, own) = (block.start(), Handles::default(), self.own_blocks());
        let roots = (&mut *self.roots, Scan::Whole);
        // SAFETY: the block has room for all that is in use.
        let moved =
            unsafe { evacuate(Outside(block.range()), start..start, &mut handles, roots, &own) };
        let live = (moved.top - start) / WORD_BYTES;
        self.state.survivors = narrow(live.min(self.young_words));
        self.state.old = Some(Box::new(Old {
            handles,
            block,
            top: moved.top,
            weight: moved.weight,
            word_limit: 2 * live + live.min(LARGE_WORDS) + extra,
            weight_limit: 2 * moved.weight + (live + extra) * WORD_BYTES + PRESSURE_BYTES as usize,
            minor_collections: 0,
        }));
        (self.old_words, self.young_words) = (live, 0);
        moved.roots
    }

    /// Empties the nursery, once its survivors have left, and gives its top.
    fn renew_nursery(&mut self, size: usize) -> usize {
        self.young.handles = Handles::default();
        // The first block is the nursery proper, and the later ones are fragments.
        while let Some(fragment) = self.young.full.take() {
            (self.young.block, self.young.full) = (fragment.block, fragment.earlier);
        }
        let fits = (size..=2 * size).contains(&self.young.block.words());
        if !fits || stress::always_collects() {
            self.young.block = Block::rounded(size);
        }
        self.young.block.start()
    }
}
