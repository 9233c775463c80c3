//! Copies a term to another area. A copy first tries the room that is at hand, and only a term that
//! does not fit there is measured. Sharing within the term is lost, as on OTP. The program's
//! constants are never copied, and [`Literals`] decides about the others.

use std::ops::Range;

use joist_abi::bits::{MAX_HEAP_BYTES, VIEW_WORDS};
use joist_abi::term::Kind;
use rustc_hash::FxHashSet;

use super::bits::{Span, heap_bits_words};
use super::layout::{self, Contents, TAG_BOXED, TAG_CONS, TAG_MASK};
use super::work_list::WorkMemory;
use super::{Foreign, Term};
use crate::heap::Heap;
use crate::heap::handle::{Handles, Uncounted};
use crate::heap::literal::{self, RetiredRanges, is_in_area, is_in_image, is_literal};
use crate::reductions::charge_words;

const MAX_PLAIN_ELEMENTS: usize = 4;

/// How one copy treats literals that were made at run time.
pub(super) enum Literals {
    /// Copy them, since the literal collector does not scan the destination.
    Copied,
    /// The destination is a process, and the copy has met no such literal yet.
    Unseen,
    /// Share all but the retired ones. This is a snapshot, so that measuring and copying agree.
    SharedUnless(RetiredRanges),
}

impl Literals {
    #[inline(always)]
    pub(super) fn needs_copy(&mut self, word: usize) -> bool {
        layout::is_pointer(word) && !is_in_image(word) && (!is_in_area(word) || self.copies(word))
    }

    #[cold]
    fn copies(&mut self, literal: usize) -> bool {
        if let Self::Unseen = self {
            *self = Self::SharedUnless(RetiredRanges::now());
        }
        !matches!(self, Self::SharedUnless(retired) if !retired.contains(literal))
    }

    #[inline(always)]
    pub(super) fn may_be_shared(&self) -> bool {
        matches!(self, Self::SharedUnless(_))
    }

    /// The size in words of the copy of a term that needs one.
    #[inline(never)]
    pub(super) fn measure(&mut self, term: Term<'_>) -> usize {
        term.measure(|word| self.needs_copy(word))
    }
}

/// Whether a view is copied as a heap bit string, so that it does not keep its owner alive. A NIF
/// may ask a binary for its resource, however short it is.
#[inline]
fn is_flattened(span: Span<'_>) -> bool {
    match span.end - span.start <= 8 * MAX_HEAP_BYTES {
        true => !span.owner.is_kind(Kind::Resource),
        false => span.owner.is_kind(Kind::HeapBits),
    }
}

impl Term<'_> {
    /// The words that a copy takes if it shares nothing, not even literals.
    pub fn flat_words(self) -> usize {
        self.charged_words(layout::is_pointer)
    }

    /// The words that the term takes, with each part counted once.
    pub fn distinct_words(self, with_literals: bool) -> usize {
        let mut seen = FxHashSet::default();
        self.charged_words(|word| {
            layout::is_pointer(word) && (with_literals || !is_literal(word)) && seen.insert(word)
        })
    }

    fn charged_words(self, mut counts: impl FnMut(usize) -> bool) -> usize {
        let words = if counts(self.0) { self.measure(counts) } else { 0 };
        charge_words(words);
        words
    }

    /// The words of this object and those that it leads to through pointers that `counts` accepts.
    #[inline(always)]
    pub(super) fn measure(self, mut counts: impl FnMut(usize) -> bool) -> usize {
        let mut memory = WorkMemory::new();
        let (mut pending, mut term, mut total) = (memory.list(), self, 0);
        loop {
            if let Some((head, tail)) = term.as_cons() {
                total += 2;
                let (in_head, in_tail) = (counts(head.0), counts(tail.0));
                if in_head || in_tail {
                    pending.push_if(in_head && in_tail, tail);
                    term = if in_head { head } else { tail };
                    continue;
                }
            } else if let Some(fields) = term.any_fields() {
                total += 1 + fields.len();
                fields
                    .iter()
                    .filter(|field| counts(field.0))
                    .for_each(|field| pending.push(*field));
            } else {
                total += object_words(term);
                if let Some(span) = as_view(term).filter(|span| !is_flattened(*span)) {
                    pending.push_if(counts(span.owner.0), span.owner);
                }
            }
            let Some(next) = pending.pop_newest() else { return total };
            term = next;
        }
    }
}

#[inline(always)]
fn as_view(term: Term<'_>) -> Option<Span<'_>> {
    term.header().filter(|header| layout::contents(*header) == Contents::View).and(term.span())
}

/// The words that the copy of one object takes, without what it leads to.
#[inline]
pub(super) fn object_words(term: Term<'_>) -> usize {
    let Some(header) = term.header() else { return 2 };
    let flattened = as_view(term).filter(|span| is_flattened(*span));
    1 + flattened.map_or(layout::size(header), |span| heap_bits_words(span.end - span.start))
}

/// Copies one object, whose fields still point to the original's, and gives the copy.
///
/// # Safety
/// `word` points to a live object, and `room` has its [`object_words`].
#[inline(never)]
pub(super) unsafe fn copy_object(word: usize, room: *mut usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe {
        let term = Term::from_word(word);
        match as_view(term) {
            Some(span) if is_flattened(span) => {
                let bits = span.bits();
                let size = heap_bits_words(bits.length);
                room.add(size).write(0);
                room.cast::<[usize; 2]>()
                    .write([layout::header(Kind::HeapBits, size), bits.length]);
                let data = room.add(layout::HEAP_BITS_DATA).cast::<u8>();
                data.write_bytes(0, bits.length.div_ceil(8));
                bits.copy_to(std::slice::from_raw_parts_mut(data, bits.length.div_ceil(8)));
            }
            Some(_) => {
                layout::copy_words(layout::address(word), room, VIEW_WORDS);
                // Only the original may be extended in place.
                room.write(layout::header(Kind::BitsView, VIEW_WORDS - 1));
            }
            None => layout::copy_words(layout::address(word), room, object_words(term)),
        }
    }
    room as usize | word & TAG_MASK
}

/// A copy whose handles do not count yet.
pub(super) struct Draft {
    pub root: usize,
    pub words: usize,
    pub handles: Uncounted,
}

/// Copies a term breadth first, so that its own object comes first. `None` if it does not fit.
///
/// # Safety
/// The term needs a copy, and the room is free.
#[inline(never)]
pub(super) unsafe fn draft(
    term: Term<'_>,
    literals: &mut Literals,
    room: Range<*mut usize>,
) -> Option<Draft> {
    let (areas, mut handles) = (literal::all_areas(), Uncounted::default());
    let mut needs_copy =
        |word| !is_in_image(word) && (!areas.contains(word) || literals.copies(word));
    let (mut root, mut scan, mut top) = (term.0, room.start, room.start);
    let mut place = &raw mut root;
    // SAFETY: each place holds a pointer to a live part of the term, and nothing is written before
    // `take` has found room for it. The scan passes over whole copies.
    unsafe {
        let take = |top: &mut *mut usize, words: usize| {
            (words <= room.end.offset_from_unsigned(*top))
                .then(|| std::mem::replace(top, top.add(words)))
        };
        loop {
            let mut word = *place;
            let object = layout::address(word);
            if word & TAG_CONS != 0 {
                // The cells of a list stay together, which makes it quicker to walk.
                loop {
                    let (cell, copy) =
                        (*((word - TAG_CONS) as *const [usize; 2]), take(&mut top, 2)?);
                    copy.cast::<[usize; 2]>().write(cell);
                    *place = copy as usize | TAG_CONS;
                    (word, place) = (cell[1], copy.add(1));
                    if word & TAG_MASK != TAG_CONS || !needs_copy(word) {
                        break;
                    }
                }
            } else if layout::contents(*object) == Contents::View {
                *place = copy_object(word, take(&mut top, object_words(Term::from_word(word)))?);
            } else {
                let words = 1 + layout::size(*object);
                let copy = take(&mut top, words)?;
                layout::copy_words(object, copy, words);
                *place = copy as usize | TAG_BOXED;
            }
            // The copy is the queue: find its next pointer to an original.
            loop {
                if scan == top {
                    let words = top.offset_from_unsigned(room.start);
                    return Some(Draft { root, words, handles });
                }
                (place, word, scan) = (scan, *scan, scan.add(1));
                if layout::is_pointer(word) {
                    if word != scan as usize | TAG_CONS && needs_copy(word) {
                        break;
                    }
                } else if layout::starts_raw_words(word) {
                    scan = match layout::contents(word) {
                        Contents::View => place.add(layout::VIEW_OWNER),
                        _ => scan.add(layout::size(word)),
                    };
                    if layout::contents(word) == Contents::Handle {
                        handles.push(place);
                    }
                }
            }
        }
    }
}

/// Copies a term so that its own object comes first. Gives the copy and its handles' weight. The
/// running process is charged.
///
/// # Safety
/// The term needs a copy, `area` has the `words` that `literals` measured, and stays while
/// `handles` does.
pub(super) unsafe fn copy_into(
    term: Term<'_>,
    literals: &mut Literals,
    (area, words): (*mut usize, usize),
    handles: &mut Handles,
) -> (usize, usize) {
    charge_words(words);
    // SAFETY: the caller's promise, and the term keeps what its handles hold alive.
    unsafe {
        let copy = draft(term, literals, area..area.add(words)).expect("it has been measured");
        (copy.root, copy.handles.count_into(handles))
    }
}

impl<'p> Heap<'p> {
    /// A copy, on this heap, of a term that lies anywhere.
    #[inline]
    pub fn copy<'a>(self, term: impl Into<Foreign<'a>>) -> Term<'p> {
        let term = term.into().0;
        match term.as_tuple() {
            // Many messages are small tuples of immediates, which need no measuring.
            Some(elements)
                if elements.len() <= MAX_PLAIN_ELEMENTS
                    && elements.iter().all(|element| element.is_immediate())
                    && !is_literal(term.0) =>
            {
                // SAFETY: an immediate belongs to no heap.
                self.tuple_from(elements.iter().map(|it| unsafe { Term::from_word(it.0) }))
            }
            _ => self.copy_any(term),
        }
    }

    #[inline(never)]
    fn copy_any(self, term: Term<'_>) -> Term<'p> {
        let (mut word, raw) = (term.0, self.raw());
        let literals = &mut if raw.shares_areas() { Literals::Unseen } else { Literals::Copied };
        if literals.needs_copy(word) {
            let weight;
            // SAFETY: a draft lies at the start of the heap's free room, which `allocate` takes.
            // Any other copy gets the measured size.
            (word, weight) = unsafe {
                if let Some(copy) = draft(term, literals, raw.room()) {
                    raw.allocate(copy.words);
                    charge_words(copy.words);
                    (copy.root, raw.with_handles(|handles| copy.handles.count_into(handles)))
                } else {
                    let words = literals.measure(term);
                    let area = (raw.allocate(words), words);
                    raw.with_handles(|handles| copy_into(term, literals, area, handles))
                }
            };
            raw.add_pressure(weight);
        }
        if literals.may_be_shared() {
            self.raw().note_any_area();
        }
        // SAFETY: the word is an immediate, a literal or a term of this heap.
        unsafe { Term::from_word(word) }
    }
}
