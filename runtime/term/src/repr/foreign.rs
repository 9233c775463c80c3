//! Terms that lie outside the heap at hand: in a table, in a message, or on another heap.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::marker::PhantomData;

use super::{Bits, OwnedTerm, Term};

/// A term that can be read, and must be [copied](crate::Heap::copy) to be stored.
///
/// ```
/// # use joist_term::prelude::*;
/// fn lookup<'p>(heap: Heap<'p>, stored: &'p OwnedTerm) -> Term<'p> {
///     heap.cons(heap.copy(stored.term()), Term::NIL)
/// }
/// ```
///
/// ```compile_fail,E0308
/// # use joist_term::prelude::*;
/// fn lookup<'p>(heap: Heap<'p>, stored: &'p OwnedTerm) -> Term<'p> {
///     heap.cons(stored.term(), Term::NIL)
/// }
/// ```
///
/// Reading it as a [`Term`] does not get round the rule:
///
/// ```compile_fail,E0521
/// # use joist_term::prelude::*;
/// fn lookup<'p>(heap: Heap<'p>, stored: &'p OwnedTerm) {
///     stored.term().inspect(|term| _ = heap.cons(term, Term::NIL));
/// }
/// ```
///
/// ```compile_fail,E0716
/// # use joist_term::{foreign_reader, prelude::*};
/// fn lookup<'p>(heap: Heap<'p>, stored: &'p OwnedTerm) {
///     foreign_reader!(reader);
///     heap.cons(reader.read(stored.term()), Term::NIL);
/// }
/// ```
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Foreign<'a>(pub(super) Term<'a>);

impl<'a> From<Term<'a>> for Foreign<'a> {
    #[inline(always)]
    fn from(term: Term<'a>) -> Self {
        Self(term)
    }
}

impl<'a> From<&'a OwnedTerm> for Foreign<'a> {
    #[inline(always)]
    fn from(owned: &'a OwnedTerm) -> Self {
        owned.term()
    }
}

impl<'a> Foreign<'a> {
    /// Gives `read` the term under a brand that no heap has.
    #[inline(always)]
    pub fn inspect<R>(self, read: impl for<'r> FnOnce(Term<'r>) -> R) -> R {
        read(self.0)
    }

    #[inline(always)]
    pub fn as_immediate(self) -> Option<Term<'static>> {
        self.0.as_immediate()
    }

    #[inline(always)]
    pub fn as_cons(self) -> Option<(Self, Self)> {
        self.0.as_cons().map(|(head, tail)| (Self(head), Self(tail)))
    }

    #[inline(always)]
    pub fn as_tuple(self) -> Option<&'a [Self]> {
        let elements = self.0.as_tuple()?;
        // SAFETY: this is a transparent wrapper, which allows less than the term does.
        Some(unsafe { std::slice::from_raw_parts(elements.as_ptr().cast(), elements.len()) })
    }

    #[inline(always)]
    pub fn as_bits(self) -> Option<Bits<'a>> {
        self.0.as_bits()
    }

    /// As [`Term::as_binary`].
    #[inline]
    pub fn as_binary(self) -> Option<Cow<'a, [u8]>> {
        self.0.as_binary()
    }

    /// As [`Term::identical`].
    #[inline(always)]
    pub fn identical<'b>(self, other: impl Into<Foreign<'b>>) -> bool {
        self.0.identical(other.into().0)
    }

    /// As [`Term::equals`].
    #[inline(always)]
    pub fn equals<'b>(self, other: impl Into<Foreign<'b>>) -> bool {
        self.0.equals(other.into().0)
    }

    /// As [`Term::compare`].
    #[inline(always)]
    pub fn compare<'b>(self, other: impl Into<Foreign<'b>>) -> Ordering {
        self.0.compare(other.into().0)
    }

    /// As [`Term::hash_exact`].
    #[inline(always)]
    pub fn hash_exact(self) -> u64 {
        self.0.hash_exact()
    }
}

/// Compares the words, as between two terms.
impl PartialEq<Term<'_>> for Foreign<'_> {
    #[inline(always)]
    fn eq(&self, other: &Term<'_>) -> bool {
        self.0 == *other
    }
}

impl fmt::Debug for Foreign<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// Reads foreign terms as [`Term`]s with the lifetime of a local variable. That is too short for
/// any collected heap, so only a scratch heap can point to them.
/// [`foreign_reader!`](crate::foreign_reader) makes one.
#[derive(Clone, Copy)]
pub struct Reader<'r>(PhantomData<&'r ()>);

impl<'r> Reader<'r> {
    /// # Safety
    /// `'r` does not outlive the brand of any collected heap.
    #[inline(always)]
    pub unsafe fn new(_local: &'r ()) -> Self {
        Self(PhantomData)
    }

    #[inline(always)]
    pub fn read(self, term: impl Into<Foreign<'r>>) -> Term<'r> {
        term.into().0
    }
}

/// Declares a variable with a [`Reader`] that lasts to the end of the block.
#[macro_export]
macro_rules! foreign_reader {
    ($reader:ident) => {
        // With `@`, a constant of this name cannot turn the binding into a pattern.
        let local @ () = ();
        // SAFETY: a local variable outlives no brand.
        let $reader = unsafe { $crate::Reader::new(&local) };
    };
}
