//! Generations, and what a collection does with them.
//!
//! A small heap is one block, copied whole. A larger one has a nursery, whose survivors move to
//! the old generation at their first collection. Terms do not change, so nothing old points to
//! anything young, and a minor collection needs no more than the process's roots.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::evacuate::{Among, Condemned, Evacuator, Everything, Inside, Target};
use super::handle::Handles;
use super::sizing::{self, BudgetShare, Cycle};
use super::space::Space;
use super::{Block, MIN_BLOCK_WORDS, PRESSURE_BYTES, RawHeap, Young, literal};
use crate::repr::buffer::Buffer;
use crate::repr::layout::WORD_BYTES;
use crate::stripe::{Padded, STRIPES, own_stripe};
use crate::testing::stress;

/// Up to this many words, copying everything is as cheap as keeping generations.
const SMALL_WORDS: usize = 1024;
/// From this many live words on, the old generation is given less room to grow.
const LARGE_WORDS: usize = 1 << 22;

/// The collections, and the words that they have freed.
static TOTALS: [Padded<[AtomicUsize; 2]>; STRIPES] =
    [const { Padded([const { AtomicUsize::new(0) }; 2]) }; STRIPES];

/// How many collections all processes have had, and how many words those have freed.
pub fn totals() -> (usize, usize) {
    let sum =
        |at: usize| TOTALS.iter().map(|it| it.0[at].load(Relaxed)).fold(0, usize::wrapping_add);
    (sum(0), sum(1))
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

/// The old generation. `handles` points into `space`, so it is declared, and dropped, first.
struct Old {
    handles: Handles,
    space: Space,
    /// The off-heap bytes that the handles keep alive.
    weight: usize,
    /// Exceeding either limit makes the next collection a major one.
    word_limit: usize,
    weight_limit: usize,
    minor_collections: usize,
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

/// Moves the live objects that are `condemned`. For the verifier, `own` has the heap's blocks.
///
/// # Safety
/// As for [`Evacuator::new`] and [`RawHeap::collect`].
unsafe fn evacuate(
    condemned: impl Condemned,
    target: Target<'_>,
    (roots, scan): (&mut impl Roots, Scan),
    own: &[literal::Range],
) -> Moved {
    #[cfg(debug_assertions)]
    let (condemned, mut verifier) =
        (super::verify::OnlyOwn(condemned, own), super::verify::Verifier::new(&target));
    #[cfg(not(debug_assertions))]
    let _ = own;
    // SAFETY: the caller's promise; roots hold live terms.
    unsafe {
        let mut evacuator = Evacuator::new(condemned, target);
        let roots = roots.visit(scan, |place| {
            evacuator.visit(place);
            #[cfg(debug_assertions)]
            verifier.note_root(*place);
        });
        let target = evacuator.finish();
        #[cfg(debug_assertions)]
        verifier.verify(&target);
        Moved { top: target.room.start, weight: target.weight, roots }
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

    /// The largest allocation since the last collection, of those that the nursery had no room for.
    pub fn largest_overflow_words(&self) -> usize {
        self.young().full.as_ref().map_or(0, |full| full.largest_words)
    }

    pub fn old_words(&self) -> usize {
        self.state().old.as_ref().map_or(0, |old| old.space.words())
    }

    /// The words of the nursery and its fragments, used or not.
    pub fn young_capacity(&self) -> usize {
        let young = self.young();
        young.block.words() + young.full.as_ref().map_or(0, |full| full.used_words)
    }

    /// The heap's size in words, without the old generation's free room.
    pub fn heap_words(&self) -> usize {
        self.young_capacity() + self.old_words()
    }

    /// The [summary](Buffer::summary) of each shared buffer that the heap has a handle for, even if
    /// the handle is garbage.
    pub fn shared_buffers(&self) -> Vec<[usize; 3]> {
        let old = self.state().old.iter().flat_map(|old| old.handles.buffers());
        self.young().handles.buffers().chain(old).map(Buffer::summary).collect()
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

    /// The addresses of the survivors, right after a major collection.
    pub(crate) fn survivors(&self) -> Vec<std::ops::Range<usize>> {
        let young = &self.young().block;
        match &self.state().old {
            Some(old) => old.space.used().collect(),
            None if young.words() == 0 => Vec::new(),
            None => std::iter::once(young.start()..self.context.heap_top.get()).collect(),
        }
    }

    /// The write barrier for storing a new handle in `object`: if that is old, the handle moves to
    /// the old generation too. Returns the term to store.
    ///
    /// # Safety
    /// The object is on this heap. The handle is the newest in the nursery, and only unused objects
    /// refer to it.
    pub(crate) unsafe fn promote_for(&self, object: usize, mut handle: usize) -> usize {
        let is_old = || !self.young().blocks().iter().any(|block| block.contains(object));
        // SAFETY: no other reference to the collector's state is live.
        let old = unsafe { &mut *self.collector.get() }.old.as_mut();
        let Some(old) = old.filter(|_| is_old()) else { return handle };
        let target = Target::space(&mut old.space, &mut old.handles);
        // SAFETY: the handle is all that is reached, and the space can grow.
        unsafe {
            let mut evacuator = Evacuator::new(Everything::new(), target);
            evacuator.visit(&mut handle);
            old.weight += evacuator.finish().weight;
        }
        handle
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
        let [collections, freed_words] = &TOTALS[own_stripe(STRIPES)].0;
        collections.fetch_add(1, Relaxed);
        freed_words.fetch_add(freed, Relaxed);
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
                let roots =
                    if self.is_major_due() { self.major(Space::default()) } else { self.minor() };
                // If `fullsweep_after` forces major collections, size the nursery so that as much
                // is allocated between them as they copy.
                let share = self.old_words / self.bounds.fullsweep_after.saturating_add(1);
                let size = self.next_size((2 * roots).max(share.min(self.bounds.most)));
                return (self.renew_nursery(size), size);
            }
            // The first pass measures the live data, so that a second can size its block to fit.
            self.state.share.release();
            self.major(Space::default());
            let live = self.old_words;
            if is_small(live) {
                let is_exact = kind == Collection::Compact;
                let size = if is_exact { live } else { (2 * live).max(self.least_size()) };
                return (self.copy_small(size, !is_exact), size);
            }
            if kind == Collection::Compact {
                self.major(Space::exactly(live));
            }
            let size = self.least_size();
            (self.renew_nursery(size), size)
        }
    }

    /// For the verifier: where the heap's objects may lie, in order. Without it, nothing.
    #[inline(always)]
    fn own_blocks(&self) -> Vec<literal::Range> {
        if !cfg!(debug_assertions) {
            return Vec::new();
        }
        let old = self.state.old.iter().flat_map(|old| old.space.used());
        let old = old.map(|used| literal::Range { start: used.start, bytes: used.len() });
        let mut blocks: Vec<_> = old.chain(self.young.blocks()).collect();
        blocks.sort_unstable_by_key(|block| block.start);
        blocks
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
            self.old_words + self.young_words > 2 * old.word_limit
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
        let room = start..new.block.end();
        let target = Target { room, space: None, handles: &mut new.handles, weight: 0 };
        // SAFETY: the caller has made `words` enough.
        let moved = unsafe { evacuate(Everything::new(), target, roots, &own) };
        self.state.survivors = narrow((moved.top - start) / WORD_BYTES);
        self.state.old = None;
        *self.young = new;
        moved.top
    }

    /// Promotes the nursery's survivors. Returns the count from [`Roots::visit`].
    unsafe fn minor(&mut self) -> usize {
        let own = self.own_blocks();
        let old = self.state.old.as_mut().expect("without an old generation a major one is due");
        let target = Target::space(&mut old.space, &mut old.handles);
        let roots = (&mut *self.roots, Scan::ToFirstBarrier);
        // SAFETY: the space can grow.
        let moved = unsafe {
            match self.young.full {
                None => evacuate(Inside(self.young.block.range()), target, roots, &own),
                Some(_) => evacuate(Among(&self.young.blocks()), target, roots, &own),
            }
        };
        self.state.survivors = narrow(old.space.words() - self.old_words);
        old.weight += moved.weight;
        old.minor_collections += 1;
        moved.roots
    }

    /// Moves all live objects to a new old generation. Returns the count from [`Roots::visit`].
    unsafe fn major(&mut self, mut space: Space) -> usize {
        // A deep stack makes a major collection costly even if little is live, so space them out.
        let extra = 2 * self.state.size as usize + self.roots.stack_words() / 2;
        let (mut handles, own) = (Handles::default(), self.own_blocks());
        let (target, roots) =
            (Target::space(&mut space, &mut handles), (&mut *self.roots, Scan::Whole));
        // SAFETY: the space can grow.
        let moved = unsafe { evacuate(Everything::new(), target, roots, &own) };
        let live = space.words();
        self.state.survivors = narrow(live.min(self.young_words));
        self.state.old = Some(Box::new(Old {
            handles,
            space,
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
