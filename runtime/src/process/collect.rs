//! A process's side of a collection: its roots, and when it has one.

use super::frames::Frame;
use super::label::live_registers;
use super::stack::BARRIER;
use super::{Process, Settings, Stop};
use crate::heap::literal::RetiredRanges;
use crate::heap::{Bounds, Collection, Roots, Scan};
use crate::prelude::*;
use crate::reductions::charge_words;
use crate::term::layout::WORD_BYTES;

/// How far apart barriers are: what a minor collection may scan again for nothing.
const BARRIER_WORDS: usize = 256;
/// A waiting process does not keep more unused stack than this.
const IDLE_STACK_WORDS: usize = 1 << 16;

struct ProcessRoots(*mut Process);

impl Roots for ProcessRoots {
    #[inline]
    fn visit(&mut self, scan: Scan, mut visit: impl FnMut(*mut usize)) -> usize {
        // SAFETY: the collection has the process to itself, and the heap does not overlap this.
        let actor = unsafe { &mut (*self.0).actor };
        // A long mailbox between two messages on the heap is passed over at every collection, so
        // it must make collections rarer as roots do.
        let mut lasting = actor.messages_to_visit() / 2;
        actor.visit_roots(&mut |root: &Root| {
            lasting += 1;
            visit(root.0.as_ptr());
        });
        // SAFETY: as above; the rest is changed through cells.
        let process = unsafe { &*self.0 };
        let label = process.resume_at();
        (0..live_registers(label)).for_each(|index| visit(process.register_cell(index).as_ptr()));
        // Only a handler that is about to start still reads the channel.
        let is_raising = label.kind == joist_abi::code::LabelKind::Handler as u16;
        for root in process.channel.roots() {
            if is_raising { visit(root.0.as_ptr()) } else { root.set(Term::NIL) }
        }
        process.visit_frames(scan, visit);
        lasting
    }

    fn stack_words(&self) -> usize {
        // SAFETY: the collection has the process to itself.
        unsafe { &*self.0 }.stack_words()
    }
}

impl Process {
    #[inline]
    fn visit_frames(&self, scan: Scan, mut visit: impl FnMut(*mut usize)) {
        if scan != Scan::ToFirstBarrier {
            self.lift_all_barriers();
        }
        let distance = match scan {
            Scan::Ungenerational => usize::MAX,
            _ if Settings::get().always_collect => 4 * WORD_BYTES,
            _ => BARRIER_WORDS * WORD_BYTES,
        };
        let mut next_barrier = self.context.stack_top.get().saturating_add(distance);
        let mut replaced = Vec::new();
        for frame in self.frames().take_while(|frame| !frame.is_barrier) {
            frame.for_each_live_slot(&mut visit);
            if frame.address >= next_barrier {
                next_barrier = frame.address + distance;
                // SAFETY: the reader has passed this header, and is told of it below.
                replaced.push(unsafe { (frame.address as *mut usize).replace(BARRIER.address()) });
            }
        }
        if !replaced.is_empty() {
            self.add_barriers(replaced.into_iter().rev());
        }
    }

    fn lift_all_barriers(&self) {
        let count = self.with_barriers(|all| all.len()).unwrap_or(0);
        for Frame { address, continuation, .. } in
            self.frames().filter(|frame| frame.is_barrier).take(count)
        {
            // SAFETY: the reader has passed this header, and it gets its own value back.
            unsafe { (address as *mut usize).write(std::ptr::from_ref(continuation) as usize) };
        }
        self.with_barriers(Vec::clear);
    }

    /// Collects now, or as soon as a paused native has finished.
    pub fn collect(&mut self, kind: Collection) {
        if self.has_task() {
            return self.request(kind);
        }
        let kind = self.wanted_collection().map_or(kind, |wanted| wanted.max(kind));
        let retired = self.take_retired_literals();
        if retired.is_empty() {
            self.collect_within(kind, self.max_heap_words.get() / 8);
        } else {
            self.collect_without_retired(kind.max(Collection::Major));
        }
        let (used, capacity) = (self.stack_words(), self.stack_capacity());
        if kind != Collection::Minor && capacity > 2 * used + 16 {
            self.shrink_stack();
        }
        if self.is_over_heap_limit() && kind == Collection::Minor {
            self.collect_within(Collection::Major, 0);
        }
        if self.is_over_heap_limit() {
            self.stop.set(Some(Stop::HeapLimit));
        }
    }

    #[cold]
    fn collect_without_retired(&mut self, kind: Collection) {
        let (retired, most) = (RetiredRanges::now(), self.max_heap_words.get() / 8);
        self.copy_retired_in_mailbox(&retired);
        // A heap can be searched only when a collection has left no holes in it.
        self.collect_within(kind, most);
        let process: *mut Self = self;
        let roots =
            |visit: &mut dyn FnMut(_)| _ = ProcessRoots(process).visit(Scan::Ungenerational, visit);
        // SAFETY: that was a major collection, and these are all the roots.
        if unsafe { (*process).heap.copy_retired(&retired, roots) } {
            self.collect_within(kind, most);
        }
    }

    fn collect_within(&mut self, kind: Collection, most: usize) {
        let least =
            if kind == Collection::Compact { 0 } else { self.min_heap_words.get() as usize };
        let bounds = Bounds { least, most, fullsweep_after: self.options().fullsweep_after };
        let process: *mut Self = self;
        // SAFETY: no term borrows the process, no native is paused, and these are all its roots.
        unsafe { (*process).heap.collect(kind, bounds, &mut ProcessRoots(process)) };
        // Allocation has paid for the others.
        if kind != Collection::Minor {
            charge_words(self.old_words() + self.young_words() + self.stack_words());
        }
    }

    fn is_over_heap_limit(&self) -> bool {
        let outside = if self.limits_binaries.get() { self.outside_words() } else { 0 };
        self.heap_words() + self.stack_words() + outside > self.max_heap_words.get()
    }

    /// Has [`Process::run`] give [`Stop::HeapLimit`] when a collection leaves heap and stack with
    /// more words than this. The process can go on afterwards.
    pub fn set_max_heap_words(&self, words: Option<usize>) {
        self.max_heap_words.set(words.unwrap_or(usize::MAX));
    }

    /// Whether the shared binaries that the process holds count towards that limit.
    pub fn set_limit_counts_binaries(&self, counts: bool) {
        self.limits_binaries.set(counts);
    }

    /// From the next safe point on, the nursery has at least this many words.
    pub fn set_min_heap_words(&self, words: usize) {
        self.min_heap_words.set(words.try_into().unwrap_or(u32::MAX));
        if words > self.young_capacity() {
            self.request(Collection::Minor);
        }
    }

    /// Gives back memory that others could use, as the process starts to wait.
    #[inline]
    pub fn rest(&mut self) {
        if self.note_wait() && !self.has_task() {
            self.give_up_nursery();
        }
        if self.stack_capacity() > IDLE_STACK_WORDS + 8 * self.stack_words() {
            self.shrink_stack();
        }
    }

    #[cold]
    fn give_up_nursery(&mut self) {
        // The garbage in a large old generation is not worth the time to find it.
        let is_cheap = self.old_words() + self.stack_words() <= self.young_capacity();
        self.collect_within(if is_cheap { Collection::Major } else { Collection::Minor }, 0);
    }

    /// All that the process takes, apart from what its actor holds outside the heap.
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + (self.heap_words() + self.stack_capacity()) * WORD_BYTES
    }
}
