//! Terms that belong to no heap: messages in transit, table objects, results of other threads.

use std::alloc::{self, Layout};
use std::fmt;

use joist_sys::exit::out_of_memory;

use super::copy::{Literals, copy_into};
use super::layout::{self, Contents, WORD_BYTES};
use super::{Foreign, Term};
use crate::heap::Heap;
use crate::heap::handle::{self, Handles};
use crate::heap::literal::is_literal;
use crate::reductions::charge_words;

/// A term with its own memory: one word, and one allocation unless it is an immediate or a literal.
#[repr(transparent)]
pub struct OwnedTerm(usize);

/// The header of the allocation. The term's root object follows it.
#[repr(C)]
struct Prefix {
    handles: Handles,
    words: usize,
}

impl Prefix {
    /// Includes a word of padding after the term, since reads of bit strings may overrun.
    #[inline]
    fn layout(words: usize) -> Layout {
        Layout::array::<usize>(size_of::<Self>() / WORD_BYTES + words + 1)
            .unwrap_or_else(|_| out_of_memory())
    }
}

impl OwnedTerm {
    pub const NIL: Self = Self(layout::NIL);

    #[inline]
    pub fn new<'a>(term: impl Into<Foreign<'a>>) -> Self {
        Self::with(term.into().0, &mut Literals::Copied)
    }

    /// A copy that shares run-time literals in place of copying them. The flag says whether it may
    /// point to any.
    ///
    /// # Safety
    /// Whoever retires such an area holds it until this copy, and each heap that it has been copied
    /// to, no longer points into it.
    #[inline]
    pub unsafe fn sharing_areas(term: Foreign<'_>) -> (Self, bool) {
        let literals = &mut Literals::Unseen;
        (Self::with(term.0, literals), literals.may_be_shared())
    }

    #[inline(always)]
    fn with(term: Term<'_>, literals: &mut Literals) -> Self {
        if literals.needs_copy(term.0) { Self::copy_of(term, literals) } else { Self(term.0) }
    }

    fn copy_of(term: Term<'_>, literals: &mut Literals) -> Self {
        let words = literals.measure(term);
        // SAFETY: the allocation has room for the prefix and the measured words, and is freed only
        // after its handles.
        unsafe {
            let prefix = alloc::alloc(Prefix::layout(words)).cast::<Prefix>();
            if prefix.is_null() {
                out_of_memory();
            }
            prefix.write(Prefix { handles: Handles::default(), words });
            Self(copy_into(term, literals, prefix.add(1).cast(), &mut (*prefix).handles).0)
        }
    }

    #[inline(always)]
    pub fn term(&self) -> Foreign<'_> {
        // SAFETY: the memory is ours and changes only through `&mut`, and a `Foreign` cannot be
        // stored.
        Foreign(unsafe { Term::from_word(self.0) })
    }

    /// Replaces elements of a tuple, each given by its index. It does nothing and gives `false`
    /// unless the old and the new ones are all immediates, and the tuple is not a shared literal.
    #[inline]
    pub fn set_immediates(&mut self, changes: &[(usize, Term<'_>)]) -> bool {
        let elements = self.term().as_tuple().unwrap_or_default();
        let is_plain = |(index, new): &(usize, Term<'_>)| {
            new.is_immediate() && elements.get(*index).is_some_and(|old| old.0.is_immediate())
        };
        if self.prefix().is_none() || !changes.iter().all(is_plain) {
            return false;
        }
        for (index, new) in changes {
            // SAFETY: the tuple lies in our own memory, which is borrowed mutably, and has this
            // element. No pointer is made or lost.
            unsafe { layout::address(self.0).add(1 + index).write(new.0) };
        }
        true
    }

    #[inline(always)]
    fn prefix(&self) -> Option<*mut Prefix> {
        let has_memory = layout::is_pointer(self.0) && !is_literal(self.0);
        has_memory.then(|| layout::address(self.0).cast::<Prefix>().wrapping_sub(1))
    }

    /// How many words the term takes on a heap.
    #[inline]
    pub fn words(&self) -> usize {
        // SAFETY: the prefix lives as long as we do.
        self.prefix().map_or(0, |prefix| unsafe { (*prefix).words })
    }

    /// Whether the term points to a literal whose word `test` accepts.
    pub fn points_to(&self, test: impl Fn(usize) -> bool) -> bool {
        let mut is_found = false;
        let mut is_own = |word| {
            is_found |= layout::is_pointer(word) && is_literal(word) && test(word);
            layout::is_pointer(word) && !is_literal(word)
        };
        if is_own(self.0) {
            self.term().0.measure(is_own);
        }
        is_found
    }

    /// A copy on `heap`. It is one pass over the words, and so quicker than [`Heap::copy`].
    #[inline]
    pub fn copy_to<'p>(&self, heap: Heap<'p>) -> Term<'p> {
        // SAFETY: the word is an immediate or a literal, or else it has been copied.
        unsafe {
            Term::from_word(match self.prefix() {
                Some(prefix) => self.relocate((*prefix).words, heap),
                None => self.0,
            })
        }
    }

    /// # Safety
    /// The term has an allocation of `words`.
    unsafe fn relocate(&self, words: usize, heap: Heap<'_>) -> usize {
        let (from, to) = (layout::address(self.0), heap.raw().allocate(words));
        charge_words(words);
        let distance = (to as usize).wrapping_sub(from as usize);
        let mut index = 0;
        // SAFETY: both areas have `words`, and the source consists of whole objects.
        unsafe {
            while index < words {
                let word = *from.add(index);
                let is_inner = word.wrapping_sub(from as usize) < words * WORD_BYTES;
                let moves = is_inner & layout::is_pointer(word);
                to.add(index).write(word.wrapping_add(if moves { distance } else { 0 }));
                index += 1;
                if !layout::is_header(word) || layout::contents(word) == Contents::Terms {
                    continue;
                }
                let is_view = layout::contents(word) == Contents::View;
                let raw = if is_view { layout::VIEW_OWNER - 1 } else { layout::size(word) };
                layout::copy_words(from.add(index), to.add(index), raw);
                if layout::contents(word) == Contents::Handle {
                    let copy = to.add(index - 1);
                    handle::retain(copy);
                    let weight = heap.raw().with_handles(|handles| handles.push_and_weigh(copy));
                    heap.raw().add_pressure(weight);
                }
                index += raw;
            }
        }
        self.0.wrapping_add(distance)
    }
}

impl Drop for OwnedTerm {
    #[inline]
    fn drop(&mut self) {
        if let Some(prefix) = self.prefix() {
            // SAFETY: the allocation is ours, and was made with this layout.
            unsafe {
                let layout = Prefix::layout((*prefix).words);
                prefix.drop_in_place();
                alloc::dealloc(prefix.cast(), layout);
            }
        }
    }
}

impl Clone for OwnedTerm {
    fn clone(&self) -> Self {
        Self::new(self.term())
    }
}

impl Default for OwnedTerm {
    fn default() -> Self {
        Self::NIL
    }
}

impl From<Term<'_>> for OwnedTerm {
    #[inline]
    fn from(term: Term<'_>) -> Self {
        Self::new(term)
    }
}

impl From<Foreign<'_>> for OwnedTerm {
    #[inline]
    fn from(term: Foreign<'_>) -> Self {
        Self::new(term)
    }
}

impl fmt::Debug for OwnedTerm {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.term().fmt(formatter)
    }
}
