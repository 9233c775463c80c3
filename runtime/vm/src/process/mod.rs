//! A process as one thread runs it: its registers, heap and stack.
//!
//! A paused native holds a shared reference to its process, so a [`Process`] is never borrowed
//! mutably. Operations that invalidate terms, such as a collection, take `&mut` [`Pinned`].

mod collect;
pub mod frames;
pub mod label;
mod roots;
mod run;
mod stack;
#[cfg(test)]
mod tests;
mod trampoline;

use std::cell::Cell;
use std::ops::Deref;
use std::ptr::NonNull;

use joist_abi::context::{Context, INLINE_REGISTERS, SPILL_WORDS};
use joist_term::heap::RawHeap;

pub use self::roots::Roots;
pub use self::run::{Stop, held_back, result};
use self::stack::Stack;
pub use self::stack::{pop_frame, push_frame};
use crate::Env;
use crate::actor::Actor;
use crate::native::task::Task;

/// Generated code finds the heap's [`Context`] at the address of the process.
#[repr(C)]
pub struct Process {
    pub heap: RawHeap,
    stack: Stack,
    /// `'static` is a placeholder, which [`Process::roots`] replaces with the heap's brand.
    roots: Roots<'static>,
    pub task: Cell<Option<Task>>,
    /// Why the process returns to the scheduler, unless it has only run out of reductions.
    pub stop: Cell<Option<Stop>>,
    /// [`Pinned::run`] gives [`Stop::HeapLimit`] when a collection leaves heap and stack with more
    /// words than this. The process can go on afterwards.
    pub max_heap_words: Cell<usize>,
    min_heap_words: Cell<u32>,
    /// Whether the shared binaries that the process holds count towards that limit.
    pub limit_counts_binaries: Cell<bool>,
    /// The bits of [`LongCallFlag`](crate::native::paced::LongCallFlag).
    pub long_calls: Cell<u16>,
    pub actor: Actor,
}

impl Process {
    #[inline(always)]
    pub fn context(&self) -> &Context<Cell<usize>> {
        // SAFETY: this crate changes only the words about the stack and the registers.
        unsafe { self.heap.context() }
    }

    /// # Safety
    /// `'p` is the brand of this process's heap.
    #[inline(always)]
    pub unsafe fn roots<'p>(&'p self) -> &'p Roots<'p> {
        // SAFETY: only the lifetime changes, and the collector keeps these terms up to date.
        unsafe { std::mem::transmute::<&'p Roots<'static>, &'p Roots<'p>>(&self.roots) }
    }

    #[inline(always)]
    pub fn register_cell(&self, index: usize) -> &Cell<usize> {
        if index < INLINE_REGISTERS {
            return &self.context().x[index];
        }
        let spill = self.context().spill.get() as *const Cell<usize>;
        assert!(index < SPILL_WORDS && !spill.is_null());
        // SAFETY: the spill area is set only while the process runs, and has that many words.
        unsafe { &*spill.add(index) }
    }
}

/// Owns a process, which stays at one address and is never borrowed mutably.
pub struct Pinned(NonNull<Process>);

// SAFETY: this is the only handle to the process, which keeps no thread-local state between slices.
// Its task is `MovesWithProcess`.
unsafe impl Send for Pinned {}

impl Pinned {
    /// A process that has only its bottom frame. [`Pinned::begin`] gives it something to do.
    #[inline]
    pub fn new(actor: Actor) -> Self {
        let process = Box::new(Process {
            // SAFETY: the literal collector visits every process before it frees an area.
            heap: unsafe { RawHeap::sharing_areas() },
            stack: Stack::default(),
            roots: Roots::default(),
            task: Cell::new(None),
            stop: Cell::new(None),
            max_heap_words: Cell::new(usize::MAX),
            min_heap_words: Cell::new(0),
            limit_counts_binaries: Cell::new(false),
            long_calls: Cell::new(0),
            actor,
        });
        process.drop_frames();
        process.go_to(process.top_label());
        Self(NonNull::from(Box::leak(process)))
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *mut Process {
        self.0.as_ptr()
    }

    /// # Safety
    /// The pointer came from [`Pinned::as_ptr`], and no other handle of the process is in use.
    #[inline(always)]
    pub unsafe fn from_ptr(process: *mut Process) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { NonNull::new_unchecked(process) })
    }

    /// Calls `action` with the process under a new brand. No term of its heap can escape the call.
    #[inline(always)]
    pub fn enter<R>(&self, action: impl for<'p> FnOnce(Env<'p>) -> R) -> R {
        // SAFETY: `action` is generic over the brand, and a collection needs `&mut self`.
        action(unsafe { Env::new(self) })
    }
}

impl Deref for Pinned {
    type Target = Process;

    #[inline(always)]
    fn deref(&self) -> &Process {
        // SAFETY: the process lives until this is dropped.
        unsafe { self.0.as_ref() }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // A paused task borrows the process, so drop it first.
        self.task.take();
        // SAFETY: the process was leaked from a box, and nothing borrows it any more.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}
