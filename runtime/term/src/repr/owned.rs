//! Terms that belong to no heap: messages in transit, table objects, results of other threads.

use std::alloc::{self, Layout};
use std::cell::RefCell;
use std::fmt;
use std::hint::select_unpredictable;

use joist_sys::exit::out_of_memory;
use joist_sys::processor::{LINE_BYTES, prefetch};

use super::copy::{Literals, copy_into, draft};
use super::layout::{self, Contents, WORD_BYTES};
use super::{Foreign, Term};
use crate::heap::Heap;
use crate::heap::handle::Handles;
use crate::heap::literal::is_literal;
use crate::reductions::charge_words;

/// A term of up to this many words is drafted in a buffer, which is quicker than measuring it.
const MAX_DRAFT_WORDS: usize = 1 << 15;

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

    /// A prefix, followed by `words` that are not written yet.
    #[inline]
    fn allocate(words: usize) -> *mut Self {
        // SAFETY: the layout is not empty.
        let prefix = unsafe { alloc::alloc(Self::layout(words)) }.cast::<Self>();
        if prefix.is_null() {
            out_of_memory();
        }
        // SAFETY: the allocation starts with room for it.
        unsafe { prefix.write(Self { handles: Handles::default(), words }) };
        prefix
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
        thread_local!(static BUFFER: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) });
        let drafted = BUFFER.try_with(|buffer| {
            let mut buffer = buffer.borrow_mut();
            let start = buffer.as_mut_ptr();
            // SAFETY: the buffer's capacity is free. The allocation has room for the draft, and is
            // freed only after its handles.
            unsafe {
                let copy = draft(term, literals, start..start.add(buffer.capacity()))?;
                let prefix = Prefix::allocate(copy.words);
                let adopt = |handle| _ = (*prefix).handles.push_copy(handle);
                Some(Self(relocate(copy.root, prefix.add(1).cast(), copy.words, adopt)))
            }
        });
        drafted.ok().flatten().unwrap_or_else(|| {
            let words = literals.measure(term);
            if words <= MAX_DRAFT_WORDS {
                let room = words.next_power_of_two();
                let _ = BUFFER.try_with(|buffer| buffer.replace(Vec::with_capacity(room)));
            }
            let prefix = Prefix::allocate(words);
            // SAFETY: the allocation has the measured words, and is freed only after its handles.
            unsafe {
                let area = (prefix.add(1).cast(), words);
                Self(copy_into(term, literals, area, &mut (*prefix).handles).0)
            }
        })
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

    /// Starts to load the cache lines on both sides of the root, which a copy needs next.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch(self.0.wrapping_sub(size_of::<Prefix>()));
        prefetch(self.0.wrapping_add(LINE_BYTES));
    }

    /// How many words the term takes on a heap.
    #[inline]
    pub fn words(&self) -> usize {
        // SAFETY: the prefix lives as long as we do.
        self.prefix().map_or(0, |prefix| unsafe { (*prefix).words })
    }

    /// The [summary](super::buffer::Buffer::summary) of each shared buffer that the term holds.
    pub fn shared_buffers(&self) -> impl Iterator<Item = [usize; 3]> {
        // SAFETY: the prefix lives as long as we do.
        let handles = self.prefix().map(|prefix| unsafe { &(*prefix).handles });
        handles.into_iter().flat_map(Handles::buffers).map(|buffer| buffer.summary())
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
        let raw = heap.raw();
        // SAFETY: the word is an immediate or a literal, or else it is copied with its allocation
        // to room on the heap, which takes the handles.
        unsafe {
            let Some(prefix) = self.prefix() else { return Term::from_word(self.0) };
            let adopt = |copy| raw.add_pressure(raw.with_handles(|list| list.push_copy(copy)));
            Term::from_word(relocate(self.0, raw.allocate((*prefix).words), (*prefix).words, adopt))
        }
    }
}

/// Copies a term that fills `words` from its own object on, and gives the copy. `adopt` gets the
/// bitwise copy of each handle. The running process is charged.
///
/// # Safety
/// Those words are whole objects, which point only to each other and to literals. `to` has room.
#[inline(never)]
unsafe fn relocate(
    root: usize,
    to: *mut usize,
    words: usize,
    mut adopt: impl FnMut(*mut usize),
) -> usize {
    let from = layout::address(root);
    let (distance, mut index) = ((to as usize).wrapping_sub(from as usize), 0);
    // SAFETY: the caller's promise.
    unsafe {
        while index < words {
            let word = *from.add(index);
            let is_inner = word.wrapping_sub(from as usize) < words * WORD_BYTES;
            let moves = is_inner & layout::is_pointer(word);
            to.add(index).write(select_unpredictable(moves, word.wrapping_add(distance), word));
            index += 1;
            if !layout::starts_raw_words(word) {
                continue;
            }
            let is_view = layout::contents(word) == Contents::View;
            let raw = if is_view { layout::VIEW_OWNER - 1 } else { layout::size(word) };
            layout::copy_words(from.add(index), to.add(index), raw);
            if layout::contents(word) == Contents::Handle {
                adopt(to.add(index - 1));
            }
            index += raw;
        }
    }
    charge_words(words);
    root.wrapping_add(distance)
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
