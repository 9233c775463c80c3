//! A process as one thread runs it: registers, heap, stack and failure channel.

mod collect;
pub mod frames;
pub mod label;
pub(crate) mod log;
mod run;
mod settings;
mod stack;
mod trampoline;

use std::cell::Cell;
use std::ops::Deref;

use joist_abi::context::{INLINE_REGISTERS, SPILL_WORDS};

pub use self::run::Stop;
pub use self::settings::Settings;
use self::stack::Stack;
use crate::actor::Actor;
use crate::exception::Channel;
use crate::heap::Heap;
use crate::native::task::Task;
use crate::term::{Term, layout};

/// It must not move once it has run, so it is made in a box.
#[repr(C)]
pub struct Process {
    heap: Heap,
    stack: Stack,
    pub(crate) channel: Channel,
    pub(crate) task: Cell<Option<Task>>,
    /// Why the process returns to the scheduler, if that is more than an exhausted budget.
    pub(crate) stop: Cell<Option<Stop>>,
    max_heap_words: Cell<usize>,
    min_heap_words: Cell<u32>,
    limits_binaries: Cell<bool>,
    /// The bits of [`Habit`](crate::paced::Habit).
    pub(crate) long_natives: Cell<u16>,
    pub actor: Actor,
}

// SAFETY: one thread at a time uses a process, and it keeps nothing of that thread's in between.
unsafe impl Send for Process {}

impl Deref for Process {
    type Target = Heap;

    #[inline(always)]
    fn deref(&self) -> &Heap {
        &self.heap
    }
}

impl Drop for Process {
    /// A paused native borrows the rest.
    fn drop(&mut self) {
        self.task.take();
    }
}

impl Process {
    /// A process that has only its bottom frame. [`Process::begin`] gives it something to do.
    #[inline]
    pub fn new(actor: Actor) -> Box<Self> {
        let process = Box::new(Self {
            heap: Heap::new(),
            stack: Stack::default(),
            channel: Channel::default(),
            task: Cell::new(None),
            stop: Cell::new(None),
            max_heap_words: Cell::new(usize::MAX),
            min_heap_words: Cell::new(0),
            limits_binaries: Cell::new(false),
            long_natives: Cell::new(0),
            actor,
        });
        process.drop_frames();
        process.go_to(process.top_label());
        process
    }

    #[inline(always)]
    fn register_cell(&self, index: usize) -> &Cell<usize> {
        if index < INLINE_REGISTERS {
            return &self.context.x[index];
        }
        let spill = self.context.spill.get() as *const Cell<usize>;
        assert!(index < SPILL_WORDS && !spill.is_null());
        // SAFETY: the spill area is set only while the process runs, and has that many words.
        unsafe { &*spill.add(index) }
    }

    /// # Safety
    /// The register is live.
    #[inline(always)]
    pub(crate) unsafe fn register(&self, index: usize) -> Term<'_> {
        // SAFETY: a live register holds a term.
        unsafe { Term::from_word(self.register_cell(index).get()) }
    }

    #[inline(always)]
    pub(crate) fn set_register(&self, index: usize, value: Term<'_>) {
        self.register_cell(index).set(value.word());
    }
}

/// A term of a process's heap that is kept across collections. Whoever holds one must show it to
/// the collector, through [`Actor::visit_roots`].
#[repr(transparent)]
pub struct Root(Cell<usize>);

impl Root {
    #[inline(always)]
    pub fn new(term: Term<'_>) -> Self {
        Self(Cell::new(term.word()))
    }

    /// `heap` is that of the process which holds the root.
    #[inline(always)]
    pub fn get<'p>(&self, _heap: &'p Heap) -> Term<'p> {
        // SAFETY: the collector keeps a root up to date, and cannot run while the heap is borrowed.
        unsafe { Term::from_word(self.0.get()) }
    }

    #[inline(always)]
    pub fn set(&self, term: Term<'_>) {
        self.0.set(term.word());
    }
}

impl Default for Root {
    #[inline(always)]
    fn default() -> Self {
        Self(Cell::new(layout::NIL))
    }
}
