//! Exceptions as values: how an operation on terms says that it fails.

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Error,
    Exit,
    Throw,
}

impl Class {
    #[inline]
    pub fn atom(self) -> Atom {
        match self {
            Self::Error => atom!("error"),
            Self::Exit => atom!("exit"),
            Self::Throw => atom!("throw"),
        }
    }

    #[inline]
    pub fn from_term(term: Term<'_>) -> Option<Self> {
        [Self::Error, Self::Exit, Self::Throw].into_iter().find(|class| class.atom() == term)
    }
}

/// An exception to raise. For an error, the native's shim starts the stack trace with the native,
/// its arguments, and the `error_info` that OTP gives the natives of that module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure<'p> {
    Badarg,
    Badarith,
    SystemLimit,
    Error(Term<'p>),
    /// `badarg`, with this `cause` in the `error_info`.
    BadargBecause(Term<'p>),
    /// A pair of an error's reason and its whole `error_info`: see [`Failure::with_info`].
    Detailed(Term<'p>),
    /// `Exit` and `Throw` add no frame to the stack trace.
    Exit(Term<'p>),
    Throw(Term<'p>),
    /// The exception is already recorded in the process's failure channel.
    Recorded,
}

impl<'p> Failure<'p> {
    /// The error `{tag, value}`, such as `{badmap, Term}`.
    #[cold]
    pub fn tagged(heap: Heap<'p>, tag: Atom, value: Term<'p>) -> Self {
        Self::Error(heap.tuple(&[tag, value]))
    }

    /// An error whose first frame has this map as its `error_info`, or none if it is `[]`. From a
    /// service, that frame is the calling function's.
    #[cold]
    pub fn with_info(heap: Heap<'p>, reason: Term<'p>, info: Term<'p>) -> Self {
        Self::Detailed(heap.tuple(&[reason, info]))
    }

    /// The error `{joist_unsupported, "what"}`, for a native or an option of OTP's that joist
    /// lacks.
    #[cold]
    pub fn unsupported(heap: Heap<'p>, what: &str) -> Self {
        let reason = heap.tuple(&[atom!("joist_unsupported"), heap.string(what)]);
        Self::with_info(heap, reason, Term::NIL)
    }
}

/// Turns the `None` of an accessor into `badarg`.
pub trait OrBadarg<T> {
    fn or_badarg<'p>(self) -> Result<T, Failure<'p>>;
}

impl<T> OrBadarg<T> for Option<T> {
    #[inline(always)]
    fn or_badarg<'p>(self) -> Result<T, Failure<'p>> {
        self.ok_or(Failure::Badarg)
    }
}
