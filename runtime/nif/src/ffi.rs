//! The types that cross to and from C. Only a library can make one that points somewhere.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::NonNull;

use joist_term::{NONE, Term};

/// An `ERL_NIF_TERM`. On OTP no term is 0, and libraries use that for "none". So the integer 0,
/// whose word it is here, crosses as [`NONE`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Word(usize);

impl Word {
    /// What a NIF returns when it raises an exception or schedules another.
    pub const NO_TERM: Self = Self(0);

    #[inline]
    pub fn term(self) -> Term<'static> {
        // SAFETY: the library passes only terms of an environment that is still alive.
        unsafe { Term::from_word(if self.0 == NONE { 0 } else { self.0 }) }
    }

    /// Whether the terms can be read as words where they are.
    pub fn are_as_they_lie(terms: &[Term<'_>]) -> bool {
        !terms.contains(&Term::small(0))
    }
}

impl From<Term<'_>> for Word {
    #[inline]
    fn from(term: Term<'_>) -> Self {
        Self(if term.word() == 0 { NONE } else { term.word() })
    }
}

/// A C truth value.
#[repr(transparent)]
pub struct Flag(c_int);

impl From<bool> for Flag {
    #[inline]
    fn from(value: bool) -> Self {
        Self(value.into())
    }
}

/// A library's own pointer, which is never followed here.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Pointer(pub *mut c_void);

// SAFETY: it is only handed back, and libraries expect that on any thread.
unsafe impl Send for Pointer {}

/// Where a result goes. If it is null, nothing is written.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    #[inline]
    pub fn set(&self, value: T) {
        if !self.0.is_null() {
            // SAFETY: the library has room there.
            unsafe { self.0.write(value) };
        }
    }

    /// Sets the result if there is one, and returns whether there is.
    #[inline]
    pub fn give(&self, value: Option<impl Into<T>>) -> Flag {
        value.map(|value| self.set(value.into())).is_some().into()
    }
}

/// Room for text, whose size the library gives apart.
#[repr(transparent)]
pub struct Buffer(*mut u8);

impl Buffer {
    /// Writes as much of the text as fits before a zero byte.
    pub fn fill(&self, size: usize, text: &[u8]) {
        let Some(room) = size.checked_sub(1) else { return };
        let text = &text[..text.len().min(room)];
        // SAFETY: the library has `size` bytes there.
        unsafe {
            self.0.copy_from(text.as_ptr(), text.len());
            self.0.add(text.len()).write(0);
        }
    }
}

/// Elements whose number the library gives apart.
#[repr(transparent)]
pub struct Array<T>(*const T);

impl<T> Array<T> {
    #[inline]
    pub fn take(&self, count: usize) -> &[T] {
        // SAFETY: the library has that many there. An empty array may be null.
        if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, count) } }
    }
}

impl Array<Word> {
    #[inline]
    pub fn terms(&self, count: usize) -> impl ExactSizeIterator<Item = Term<'static>> {
        self.take(count).iter().map(|word| word.term())
    }
}

/// Text that ends with a zero byte. Null counts as empty.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> &CStr {
        // SAFETY: the library passes such text.
        if self.0.is_null() { c"" } else { unsafe { CStr::from_ptr(self.0) } }
    }

    pub fn bytes(&self) -> &[u8] {
        self.get().to_bytes()
    }

    pub fn latin1(&self) -> String {
        self.bytes().iter().copied().map(char::from).collect()
    }
}

/// A value of the runtime's that the library holds until it destroys it.
#[repr(transparent)]
pub struct Held<T>(NonNull<T>);

impl<T> Held<T> {
    pub fn new(value: T) -> Self {
        Self(Box::leak(Box::new(value)).into())
    }

    pub fn destroy(self) {
        // SAFETY: it came from `new`, and the library does not use it again.
        drop(unsafe { Box::from_raw(self.0.as_ptr()) });
    }
}

impl<T> std::ops::Deref for Held<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: it has not been destroyed.
        unsafe { self.0.as_ref() }
    }
}
