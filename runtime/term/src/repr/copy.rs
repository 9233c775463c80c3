//! Copies a term to another area: one walk to measure it, and one to copy it breadth first with
//! the copy as the queue. Sharing within the term is lost, as on OTP. The program's constants are
//! never copied, and [`Literals`] decides about the others.

use joist_abi::bits::{MAX_HEAP_BYTES, VIEW_WORDS};
use joist_abi::term::Kind;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::bits::{Span, heap_bits_words};
use super::layout::{self, Contents, TAG_BOXED, TAG_CONS};
use super::{Foreign, Term};
use crate::heap::Heap;
use crate::heap::handle::{self, Handles};
use crate::heap::literal::{RetiredRanges, is_in_area, is_in_image, is_literal};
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

    /// The size in words of the copy of a term that needs one. The running process is charged.
    #[inline(never)]
    pub(super) fn measure(&mut self, term: Term<'_>) -> usize {
        let words = term.measure(|word| self.needs_copy(word));
        charge_words(words);
        words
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
        let mut pending = SmallVec::<[usize; 32]>::new();
        let (mut word, mut total) = (self.0, 0);
        loop {
            // SAFETY: the word is this term or a part of it.
            let term = unsafe { Term::from_word(word) };
            if let Some((head, tail)) = term.as_cons() {
                total += 2;
                match (counts(head.0), counts(tail.0)) {
                    (true, true) => {
                        pending.push(tail.0);
                        word = head.0;
                        continue;
                    }
                    (false, false) => {}
                    (in_head, _) => {
                        word = if in_head { head.0 } else { tail.0 };
                        continue;
                    }
                }
            } else if let Some(header) = term.header() {
                let size = layout::size(header);
                match (layout::contents(header), term) {
                    (Contents::Terms, _) => {
                        total += 1 + size;
                        for index in 1..=size {
                            // SAFETY: the header counts the fields.
                            let field = unsafe { *layout::address(word).add(index) };
                            if counts(field) {
                                pending.push(field);
                            }
                        }
                    }
                    (Contents::View, view) => match view.span() {
                        Some(span) if !is_flattened(span) => {
                            total += VIEW_WORDS;
                            pending.extend(Some(span.owner.0).filter(|owner| counts(*owner)));
                        }
                        span => total += 1 + heap_bits_words(span.map_or(0, |it| it.bits().length)),
                    },
                    (Contents::Raw | Contents::Handle, _) => total += 1 + size,
                }
            }
            match pending.pop() {
                Some(next) => word = next,
                None => return total,
            }
        }
    }
}

/// The words that the copy of one object takes, without what it leads to.
pub(super) fn object_words(term: Term<'_>) -> usize {
    let Some(header) = term.header() else { return 2 };
    let view = term.span().filter(|_| layout::contents(header) == Contents::View);
    let flattened = view.filter(|span| is_flattened(*span));
    1 + flattened.map_or(layout::size(header), |span| heap_bits_words(span.bits().length))
}

/// Copies one object, whose fields still point to the original's, and gives the copy.
///
/// # Safety
/// `word` points to a live object, and `room` has its [`object_words`].
pub(super) unsafe fn copy_object(word: usize, room: *mut usize) -> usize {
    // SAFETY: the caller's promise.
    unsafe { Copier { top: room }.shallow(word, |_| false) }
}

struct Copier {
    top: *mut usize,
}

impl Copier {
    /// As [`copy_object`], and with a list cell come those after it that `needs_copy` accepts.
    ///
    /// # Safety
    /// `word` points to a live object, and there is room for all that.
    #[inline(always)]
    unsafe fn shallow(&mut self, word: usize, mut needs_copy: impl FnMut(usize) -> bool) -> usize {
        let (from, to) = (layout::address(word), self.top);
        // SAFETY: the caller's promise.
        unsafe {
            if word & TAG_CONS != 0 {
                layout::copy_words(from, to, 2);
                self.top = to.add(2);
                // The cells of a list stay together, which makes it quicker to walk.
                let mut tail = to.add(1);
                while *tail & layout::TAG_MASK == TAG_CONS && needs_copy(*tail) {
                    layout::copy_words(layout::address(*tail), self.top, 2);
                    *tail = self.top as usize | TAG_CONS;
                    tail = self.top.add(1);
                    self.top = self.top.add(2);
                }
                return to as usize | TAG_CONS;
            }
            if layout::contents(*from) == Contents::View {
                self.view(Term::from_word(word));
            } else {
                let words = 1 + layout::size(*from);
                layout::copy_words(from, to, words);
                self.top = to.add(words);
            }
        }
        to as usize | TAG_BOXED
    }

    /// # Safety
    /// There is room for the view, as measured.
    unsafe fn view(&mut self, view: Term<'_>) {
        let Some(span) = view.span() else { return };
        let to = self.top;
        // SAFETY: the caller's promise.
        unsafe {
            if is_flattened(span) {
                let bits = span.bits();
                let size = heap_bits_words(bits.length);
                to.write_bytes(0, 1 + size);
                to.cast::<[usize; 2]>().write([layout::header(Kind::HeapBits, size), bits.length]);
                let data = to.add(layout::HEAP_BITS_DATA).cast();
                bits.copy_to(std::slice::from_raw_parts_mut(data, bits.length.div_ceil(8)));
                self.top = to.add(1 + size);
            } else {
                layout::copy_words(layout::address(view.0), to, VIEW_WORDS);
                // Only the original may be extended in place.
                to.write(layout::header(Kind::BitsView, VIEW_WORDS - 1));
                self.top = to.add(VIEW_WORDS);
            }
        }
    }
}

/// Copies a term so that its own object comes first. Gives the copy and its handles' weight.
///
/// # Safety
/// The term needs a copy, `area` has the room that `literals` measured, and stays while `handles`
/// does.
pub(super) unsafe fn copy_into(
    term: Term<'_>,
    literals: &mut Literals,
    area: *mut usize,
    handles: &mut Handles,
) -> (usize, usize) {
    let mut copier = Copier { top: area };
    let (mut scan, mut weight) = (area, 0);
    // SAFETY: the scan passes over whole objects that have just been copied.
    unsafe {
        let root = copier.shallow(term.0, |word| literals.needs_copy(word));
        while scan < copier.top {
            let word = *scan;
            let mut step = 1;
            if layout::is_pointer(word) {
                let is_copied = (area as usize..copier.top as usize).contains(&word);
                if !is_copied && literals.needs_copy(word) {
                    *scan = copier.shallow(word, |word| literals.needs_copy(word));
                }
            } else if layout::is_header(word) {
                match layout::contents(word) {
                    Contents::Terms => {}
                    Contents::View => step = layout::VIEW_OWNER,
                    Contents::Raw => step += layout::size(word),
                    Contents::Handle => {
                        handle::retain(scan);
                        weight += handles.push_and_weigh(scan);
                        step += layout::size(word);
                    }
                }
            }
            scan = scan.add(step);
        }
        (root, weight)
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
            _ => self.copy_measured(term),
        }
    }

    #[inline(never)]
    fn copy_measured(self, term: Term<'_>) -> Term<'p> {
        let mut word = term.0;
        let literals =
            &mut if self.raw().shares_areas() { Literals::Unseen } else { Literals::Copied };
        if literals.needs_copy(word) {
            let area = self.raw().allocate(literals.measure(term));
            let weight;
            // SAFETY: the area has the measured size, and belongs to this heap.
            (word, weight) = unsafe {
                self.raw().with_handles(|handles| copy_into(term, literals, area, handles))
            };
            self.raw().add_pressure(weight);
        }
        if literals.may_be_shared() {
            self.raw().note_any_area();
        }
        // SAFETY: the word is an immediate, a literal or a term of this heap.
        unsafe { Term::from_word(word) }
    }
}
