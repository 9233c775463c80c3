//! The descriptors that funs point to. Only unsafe code makes one, since a call jumps through it.

use joist_abi::code::{self, Label, LabelKind};

use crate::{Atom, Term};

/// The descriptor of a function.
#[repr(transparent)]
pub struct Entry(code::Entry<usize>);

/// The descriptor of a local fun.
pub type Closure = code::Closure<usize>;

impl Entry {
    /// # Safety
    /// The address points to an entry that is never freed, and that starts a [`Closure`] if its
    /// label says so. Its code reads only the registers that the label declares live.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> &'static Self {
        // SAFETY: the caller's promise.
        unsafe { &*(address as *const Self) }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    #[inline(always)]
    pub fn label(&self) -> &Label<usize> {
        &self.0.label
    }

    #[inline]
    pub fn module(&self) -> Atom {
        // SAFETY: an entry holds an atom here.
        unsafe { Term::from_word(self.0.module) }
    }

    #[inline]
    pub fn name(&self) -> Atom {
        // SAFETY: an entry holds an atom here.
        unsafe { Term::from_word(self.0.name) }
    }

    #[inline]
    pub fn arity(&self) -> usize {
        self.0.label.arity_or_handler.into()
    }

    /// How many terms a fun with this entry captures.
    #[inline]
    pub fn captures(&self) -> usize {
        if self.is_closure() { self.0.label.words.into() } else { 0 }
    }

    #[inline]
    fn is_closure(&self) -> bool {
        self.0.label.kind == LabelKind::Closure as u16
    }

    /// `None` for the entry of a named function.
    #[inline]
    pub fn as_closure(&'static self) -> Option<&'static Closure> {
        // SAFETY: a label's kind says which record it begins.
        self.is_closure().then(|| unsafe { &*(self.address() as *const Closure) })
    }
}
