//! The descriptors of interpreted functions, and their linking at the first call.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use joist_abi::bytecode::{InterpretedClosure, InterpretedEntry};
use joist_abi::code::{self, Label, LabelKind};
use joist_term::Atom;
use joist_term::code::Entry;
use joist_vm::code::{LambdaId, program};

use crate::run::code_pointer;
use crate::{Lifetime, Linked, Stored};

/// What makes a function's code when it is first called.
pub type Link = Box<dyn Fn(&Entry) -> Linked + Send + Sync>;

/// An interpreted function that was made at run time.
#[repr(C)]
pub struct Function {
    record: InterpretedEntry<AtomicUsize>,
    link: Link,
    linked: OnceLock<Linked>,
}

fn entry_record(
    module: Atom,
    name: Atom,
    kind: LabelKind,
    arity_or_handler: u16,
    words: u16,
) -> code::Entry<AtomicUsize> {
    let (code, kind) = (code_pointer().into(), kind as u16);
    let label = Label { code, resume: 0, kind, arity_or_handler, words };
    code::Entry { label, module: module.word().into(), name: name.word().into() }
}

impl Function {
    pub fn new(module: Atom, name: Atom, arity: u8, link: Link) -> Box<Self> {
        let entry = entry_record(module, name, LabelKind::Function, arity.into(), 0);
        let [linked, stored, imports] = Default::default();
        let record = InterpretedEntry { entry, linked, stored, imports };
        Box::new(Self { record, link, linked: OnceLock::new() })
    }

    /// # Safety
    /// The function is not dropped while anything may go to the entry, or is in its code.
    pub unsafe fn entry(&self) -> &'static Entry {
        // SAFETY: the record begins with an entry; the caller's promise.
        unsafe { Entry::at(std::ptr::from_ref(self) as usize) }
    }

    /// Whether a label is its entry or one of its continuations.
    pub fn has_label(&self, address: usize) -> bool {
        address == std::ptr::from_ref(self) as usize
            || self.linked.get().is_some_and(|linked| linked.extent().contains(&address))
    }
}

/// Links a function, unless another thread has, and gives the address of its first instruction.
///
/// # Safety
/// The record is the compiler's, or begins a [`Function`].
#[cold]
#[inline(never)]
pub(crate) unsafe fn link(address: *const InterpretedEntry<AtomicUsize>) -> usize {
    // SAFETY: the caller's promise.
    let (record, entry) = unsafe { (&*address, Entry::at(address as usize)) };
    let [stored, imports] = [&record.stored, &record.imports].map(|word| word.load(Acquire));
    if stored == 0 {
        // SAFETY: only a `Function` has no stored code.
        let function = unsafe { &*address.cast::<Function>() };
        let start = function.linked.get_or_init(|| (function.link)(entry)).start();
        record.linked.store(start, Release);
        return start;
    }
    // SAFETY: the compiler wrote both, with the addresses that the linker gave them.
    let stored = unsafe { Stored::new(stored as *const u8, imports as *const usize) };
    let linked = Linked::new(stored, entry, Lifetime::ForEver);
    let start = linked.start();
    match record.linked.compare_exchange(0, start, AcqRel, Acquire) {
        Ok(_) => {
            std::mem::forget(linked);
            start
        }
        Err(earlier) => earlier,
    }
}

/// The descriptor of a lambda that can be replaced. Funs may outlive its code, so it is never
/// freed, and leads to a function only while it is bound.
#[repr(transparent)]
pub struct Lambda(InterpretedClosure<AtomicUsize>);

impl Lambda {
    /// A new descriptor, which is unbound.
    pub fn leak(id: LambdaId, name: Atom) -> &'static Self {
        let LambdaId { module, module_md5, index, checksum, arity, captures } = id;
        let entry = entry_record(module, name, LabelKind::Closure, arity as u16, captures as u16);
        let closure = code::Closure { entry, index, checksum, module_md5 };
        Box::leak(Box::new(Self(InterpretedClosure { closure, function: 0.into() })))
    }

    /// Unbinds the lambdas that the build compiled for a module.
    pub fn unbind_compiled(module: &program::Module) -> impl Iterator<Item = CompiledBinding> {
        assert!(!module.is_fixed());
        let entries = program::lambdas().iter().filter(|entry| entry.module() == module.name());
        entries.filter_map(|entry| {
            // SAFETY: the compiler gives this record to each lambda of a module that is not fixed.
            let lambda = unsafe { &*(entry.address() as *const Self) };
            let function = lambda.0.function.swap(0, AcqRel);
            (function != 0).then_some(CompiledBinding { lambda, function })
        })
    }

    pub fn entry(&'static self) -> &'static Entry {
        // SAFETY: the record begins with a closure, and is never freed.
        unsafe { Entry::at(std::ptr::from_ref(self) as usize) }
    }

    /// The function takes the fun's arguments, and then what it has captured.
    pub fn bind(&'static self, function: &'static Entry) {
        let entry = self.entry();
        assert!(function.as_closure().is_none());
        assert_eq!(function.arity(), entry.arity() + entry.captures());
        self.0.function.store(function.address(), Release);
    }

    pub fn unbind(&self) {
        self.0.function.store(0, Release);
    }
}

/// What a compiled lambda was bound to. That code is never freed.
pub struct CompiledBinding {
    lambda: &'static Lambda,
    function: usize,
}

impl CompiledBinding {
    pub fn is_of(&self, entry: &Entry) -> bool {
        std::ptr::eq(self.lambda.entry(), entry)
    }

    pub fn restore(self) {
        self.lambda.0.function.store(self.function, Release);
    }
}
