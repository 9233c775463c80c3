//! Collects a process: finds its roots, and applies its heap limits.

use joist_abi::code::LabelKind;
use joist_term::WORD_BYTES;
use joist_term::heap::literal::RetiredRanges;
use joist_term::heap::{self, Bounds, Collection, Scan};
use joist_term::reductions::charge_words;
use joist_term::testing::stress::always_collects;

use super::frames::Frame;
use super::label::live_registers;
use super::stack::BARRIER;
use super::{Pinned, Process, Stop};
use crate::actor::{literal_collector, system_monitor};
use crate::trace::{self, Event};

/// The distance between stack barriers, and so about the most that a minor collection rescans.
const BARRIER_WORDS: usize = 256;
/// A waiting process does not keep more unused stack than this.
const IDLE_STACK_WORDS: usize = 1 << 16;

/// All the roots of a process: its [`Roots`](super::Roots), its live registers and its frames.
struct RootSet<'a>(&'a Process);

impl heap::Roots for RootSet<'_> {
    #[inline]
    fn visit(&mut self, scan: Scan, mut visit: impl FnMut(*mut usize)) -> usize {
        let (process, label) = (self.0, self.0.resume_at());
        // Only a handler that is about to start still reads the failure channel.
        let is_raising = label.kind == LabelKind::Handler as u16;
        let count = process.roots.visit(is_raising, |root| visit(std::ptr::from_mut(root).cast()));
        (0..live_registers(label)).for_each(|index| visit(process.register_cell(index).as_ptr()));
        process.visit_frames(scan, visit);
        count
    }

    fn stack_words(&self) -> usize {
        self.0.stack_words()
    }
}

impl Process {
    #[inline]
    fn visit_frames(&self, scan: Scan, mut visit: impl FnMut(*mut usize)) {
        if scan != Scan::ToFirstBarrier {
            self.remove_all_barriers();
        }
        let distance = match scan {
            Scan::Ungenerational => usize::MAX,
            _ if always_collects() => 4 * WORD_BYTES,
            _ => BARRIER_WORDS * WORD_BYTES,
        };
        let mut next_barrier = self.context().stack_top.get().saturating_add(distance);
        let mut replaced = Vec::new();
        for frame in self.frames().take_while(|frame| !frame.is_barrier) {
            frame.for_each_live_slot(&mut visit);
            if frame.address >= next_barrier {
                next_barrier = frame.address + distance;
                // SAFETY: the iterator has passed this header, and `add_barriers` saves it below.
                replaced.push(unsafe { (frame.address as *mut usize).replace(BARRIER.address()) });
            }
        }
        if !replaced.is_empty() {
            self.add_barriers(replaced.into_iter().rev());
        }
    }

    fn remove_all_barriers(&self) {
        let count = self.with_barriers(|all| all.len()).unwrap_or(0);
        for Frame { address, continuation, .. } in
            self.frames().filter(|frame| frame.is_barrier).take(count)
        {
            // SAFETY: the iterator has passed this header, and its original value is restored.
            unsafe { (address as *mut usize).write(std::ptr::from_ref(continuation) as usize) };
        }
        self.with_barriers(Vec::clear);
    }

    fn is_over_heap_limit(&self) -> bool {
        let outside = if self.limit_counts_binaries.get() { self.heap.off_heap_words() } else { 0 };
        self.heap.heap_words() + self.stack_words() + outside > self.max_heap_words.get()
    }

    /// From the next safe point on, the nursery has at least this many words.
    pub fn set_min_heap_words(&self, words: usize) {
        self.min_heap_words.set(words.try_into().unwrap_or(u32::MAX));
        if words > self.heap.young_capacity() {
            self.heap.request(Collection::Minor);
        }
    }

    /// The size of the process, its heap and its stack. Off-heap messages and signals do not count.
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + (self.heap.heap_words() + self.stack_capacity()) * WORD_BYTES
    }
}

impl Pinned {
    /// Collects now, or as soon as a paused native has finished.
    pub fn collect(&mut self, kind: Collection) {
        if self.has_task() {
            return self.heap.request(kind);
        }
        let kind = self.heap.wanted_collection().map_or(kind, |wanted| wanted.max(kind));
        // As on OTP, one large term counts even if it is garbage by now.
        let was_over = self.heap.largest_overflow_words() > self.max_heap_words.get();
        let retired = literal_collector::take_retired(&self.actor);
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
        if was_over || self.is_over_heap_limit() {
            self.stop.set(Some(Stop::HeapLimit));
        }
    }

    #[cold]
    fn collect_without_retired(&mut self, kind: Collection) {
        let (retired, most) = (RetiredRanges::now(), self.max_heap_words.get() / 8);
        self.enter(|env| literal_collector::copy_retired_in_mailbox(env, &retired));
        // The heap can be scanned linearly only after a collection, which leaves no holes.
        self.collect_within(kind, most);
        let roots = |visit: &mut dyn FnMut(_)| {
            heap::Roots::visit(&mut RootSet(self), Scan::Ungenerational, visit);
        };
        // SAFETY: that was a major collection, and these are all the roots.
        if unsafe { self.heap.copy_retired(&retired, roots) } {
            self.collect_within(kind, most);
        }
    }

    fn collect_within(&mut self, kind: Collection, most: usize) {
        let least =
            if kind == Collection::Compact { 0 } else { self.min_heap_words.get() as usize };
        let bounds = Bounds { least, most, fullsweep_after: self.actor.options().fullsweep_after };
        let is_major = kind != Collection::Minor;
        let note = |is_over| {
            self.enter(|env| trace::note(env, || Event::Collection { is_major, is_over }))
        };
        note(false);
        let start = system_monitor::start_of_work();
        // SAFETY: no term borrows the process, no native is paused, and these are all its roots.
        unsafe { self.heap.collect(kind, bounds, &mut RootSet(self)) };
        start.inspect(|start| self.enter(|env| system_monitor::note_collection(env, *start)));
        note(true);
        // A minor collection is paid for by the allocation that led to it.
        if is_major {
            charge_words(self.heap.old_words() + self.heap.young_words() + self.stack_words());
        }
    }

    /// Gives back memory that others could use, as the process starts to wait.
    #[inline]
    pub fn shrink_for_wait(&mut self) {
        if self.heap.note_wait() && !self.has_task() {
            self.give_up_nursery();
        }
        if self.stack_capacity() > IDLE_STACK_WORDS + 8 * self.stack_words() {
            self.shrink_stack();
        }
    }

    #[cold]
    fn give_up_nursery(&mut self) {
        // Skip the major collection if the old generation is large: it would cost too much.
        let is_cheap = self.heap.old_words() + self.stack_words() <= self.heap.young_capacity();
        self.collect_within(if is_cheap { Collection::Major } else { Collection::Minor }, 0);
    }
}
