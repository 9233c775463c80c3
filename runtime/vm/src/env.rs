//! What a native sees of its process.

use std::ops::Deref;

use joist_term::prelude::*;

use crate::actor::{Actor, Pid};
use crate::process::{Process, Roots};

/// A native's handle on its process. It dereferences to the process's [`Heap<'p>`].
///
/// Nothing collects the heap during `'p`. A native can reach the process's frames and registers
/// only through the [`Step`](crate::native::Step) that it returns, and can keep a term only by
/// copying it to an [`OwnedTerm`]:
///
/// ```compile_fail,E0521
/// # use joist_vm::prelude::*;
/// # use std::cell::Cell;
/// thread_local!(static KEPT: Cell<Term<'static>> = const { Cell::new(Term::NIL) });
///
/// fn keep<'p>(env: Env<'p>) {
///     KEPT.set(env.float(1.0));
/// }
/// ```
///
/// A root, such as the process dictionary, accepts only terms of its own process:
///
/// ```
/// # use joist_vm::{actor::dictionary, prelude::*};
/// fn remember<'p>(env: Env<'p>, other: Env<'_>) {
///     dictionary::put(env, Term::NIL, env.copy(other.float(1.0)));
/// }
/// ```
///
/// ```compile_fail,E0621
/// # use joist_vm::{actor::dictionary, prelude::*};
/// fn remember<'p>(env: Env<'p>, other: Env<'_>) {
///     dictionary::put(env, Term::NIL, other.float(1.0));
/// }
/// ```
///
/// ```compile_fail,E0515
/// # use joist_vm::prelude::*;
/// fn call<'p>(env: Env<'p>, fun: Term<'p>) -> Step<'p> {
///     scratch_heap!(scratch);
///     Step::call_fun(fun, scratch.list([Term::NIL]))
/// }
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Env<'p>(Heap<'p>);

impl<'p> Deref for Env<'p> {
    type Target = Heap<'p>;

    #[inline(always)]
    fn deref(&self) -> &Heap<'p> {
        &self.0
    }
}

impl<'p> Env<'p> {
    /// # Safety
    /// The calling thread owns the process, and `'p` is a brand as [`Heap::from_raw`] asks.
    #[inline(always)]
    pub(crate) unsafe fn new(process: &'p Process) -> Self {
        // SAFETY: an `Env` is a pointer to a `RawHeap`, which is the first field of a `Process`.
        unsafe { std::mem::transmute::<&'p Process, Self>(process) }
    }

    #[inline(always)]
    pub(crate) fn process(self) -> &'p Process {
        // SAFETY: this undoes `new`. Generated code passes the address of a process too.
        unsafe { std::mem::transmute::<Self, &'p Process>(self) }
    }

    #[inline(always)]
    pub(crate) fn actor(self) -> &'p Actor {
        &self.process().actor
    }

    #[inline(always)]
    pub(crate) fn roots(self) -> &'p Roots<'p> {
        // SAFETY: `'p` is the brand of this process's heap.
        unsafe { self.process().roots() }
    }

    /// # Safety
    /// The register is live.
    #[inline(always)]
    pub(crate) unsafe fn register(self, index: usize) -> Term<'p> {
        // SAFETY: a live register holds a term of this heap.
        unsafe { Term::from_word(self.process().register_cell(index).get()) }
    }

    #[inline(always)]
    pub(crate) fn set_register(self, index: usize, value: Term<'p>) {
        self.process().register_cell(index).set(value.word());
    }

    #[inline(always)]
    pub fn heap(self) -> Heap<'p> {
        self.0
    }

    #[inline]
    pub fn pid(self) -> Pid {
        self.actor().pid()
    }

    pub fn group_leader(self) -> Term<'p> {
        self.actor().group_leader(self.heap())
    }

    pub fn set_group_leader(self, leader: Term<'_>) {
        self.actor().set_group_leader(leader);
    }

    /// The words that the process has allocated since its last collection.
    pub fn young_words(self) -> usize {
        self.process().heap.young_words()
    }

    #[inline(always)]
    pub fn is_out_of_reductions(self) -> bool {
        self.process().heap.reductions_left() <= 0
    }

    /// A traced process that runs in steps is out of reductions at each, long before this.
    pub fn has_spent_slice(self) -> bool {
        self.process().heap.reductions_left() + crate::process::held_back() <= 0
    }

    /// For a task: charges reductions, and yields if that uses up the slice.
    #[inline(always)]
    pub async fn work(self, reductions: usize) {
        self.charge(reductions);
        if self.is_out_of_reductions() {
            crate::native::task::pause(self, crate::process::Stop::Preempted).await;
        }
    }
}
