//! `ErlNifEnv`: a heap to make terms on, and who is using it.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::ptr::NonNull;

use joist_sys::exit::{RESOURCE_STATUS, fatal};
use joist_term::heap::RawHeap;
use joist_vm::Env;
use joist_vm::actor::Pid;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::call::Target;
use crate::library::Library;
use crate::prelude::*;

#[derive(Clone, Copy)]
pub enum Caller {
    /// The running process, whose heap the environment uses.
    Process(Env<'static>),
    /// A process that waits for a dirty NIF.
    Dirty(Pid),
    /// A tracer's callback for something that this process is doing.
    Tracee(Pid),
    /// The `unload` callback of a library with this private data.
    Unload(Pointer),
    /// Another callback.
    Callback,
    /// The library made the environment.
    Independent,
}

pub struct Environment<'l> {
    heap: Heap<'static>,
    own_heap: Option<NonNull<RawHeap>>,
    pub caller: Caller,
    pub library: Option<&'l Library>,
    pub exception: Cell<Option<Term<'static>>>,
    /// What `enif_schedule_nif` asked for, with a tuple of its arguments.
    pub scheduled: Cell<Option<(Target, Term<'static>)>>,
    /// What the library has pointers into.
    kept: RefCell<Vec<Box<dyn Any>>>,
    /// Locked, since threads may share an environment to read its terms.
    tuples: Mutex<FxHashSet<Box<[Word]>>>,
}

impl<'l> Environment<'l> {
    /// One with a heap of its own.
    pub fn new(caller: Caller, library: Option<&'l Library>) -> Self {
        let own = NonNull::from(Box::leak(Box::new(RawHeap::new())));
        // SAFETY: the heap is never collected, and lives until the environment is dropped.
        Self::on(unsafe { Heap::from_raw(own.as_ref()) }, Some(own), caller, library)
    }

    #[inline]
    pub fn of_process<'p: 'l>(env: Env<'p>, library: &'l Library) -> Self {
        // SAFETY: the environment does not outlive `'p`, nor may the library keep its terms.
        let env = unsafe { std::mem::transmute::<Env<'p>, Env<'static>>(env) };
        Self::on(env.heap(), None, Caller::Process(env), Some(library))
    }

    #[inline]
    fn on(
        heap: Heap<'static>,
        own_heap: Option<NonNull<RawHeap>>,
        caller: Caller,
        library: Option<&'l Library>,
    ) -> Self {
        let (exception, scheduled, kept, tuples) = Default::default();
        Self { heap, own_heap, caller, library, exception, scheduled, kept, tuples }
    }

    #[inline]
    pub fn heap(&self) -> Heap<'static> {
        self.heap
    }

    pub fn pid(&self) -> Option<Pid> {
        match self.caller {
            Caller::Process(env) => Some(env.pid()),
            Caller::Dirty(pid) | Caller::Tracee(pid) => Some(pid),
            _ => None,
        }
    }

    pub fn raise(&self, reason: Term<'static>) -> Word {
        self.exception.set(Some(reason));
        Word::NO_TERM
    }

    pub fn or_badarg(&self, term: Option<Term<'static>>) -> Word {
        term.map_or_else(|| self.raise(atom!("badarg")), Word::from)
    }

    /// Keeps a value for as long as the environment's terms.
    pub fn keep(&self, value: Box<dyn Any>) {
        self.kept.borrow_mut().push(value);
    }

    /// Frees the terms, if the library made the environment.
    pub fn clear(&self) {
        if let (Caller::Independent, Some(own)) = (self.caller, self.own_heap) {
            self.exception.take();
            self.kept.take();
            *self.tuples.lock() = FxHashSet::default();
            // SAFETY: the library uses none of the terms again, and no other thread is in here.
            drop(unsafe { own.replace(RawHeap::new()) });
        }
    }
}

impl Drop for Environment<'_> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: it came from `new`, and its terms end with the environment.
        self.own_heap.inspect(|own| drop(unsafe { Box::from_raw(own.as_ptr()) }));
    }
}

/// An environment as a library passes it. Where OTP does not look at it, it may be null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct NifEnv(Option<&'static Environment<'static>>);

impl NifEnv {
    pub fn get(self) -> Option<&'static Environment<'static>> {
        self.0
    }

    /// A tuple's elements as C reads them.
    pub fn elements(self, elements: &[Term<'_>]) -> *const Word {
        thread_local! {
            static FOR_NULL: Environment<'static> = Environment::new(Caller::Callback, None);
        }
        if Word::are_as_they_lie(elements) {
            return elements.as_ptr().cast();
        }
        let words: Box<[Word]> = elements.iter().copied().map(Word::from).collect();
        let intern = |env: &Environment| {
            let (mut tuples, new) = (env.tuples.lock(), words.as_ptr());
            tuples.get(&words).map(|known| known.as_ptr()).unwrap_or_else(|| {
                tuples.insert(words);
                new
            })
        };
        match self.0 {
            Some(env) => intern(env),
            None => FOR_NULL.with(intern),
        }
    }
}

impl Deref for NifEnv {
    type Target = Environment<'static>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        self.0.unwrap_or_else(|| fatal(RESOURCE_STATUS, "a NIF passed a null environment"))
    }
}
