//! The heap verifier, which checks the result of each collection when debug assertions are on.
//!
//! An object that is copied must come from the heap's own blocks. Afterwards each root that was
//! visited, and each pointer in the copies, must lead to a literal or to a survivor. A small old
//! generation is read whole, which finds a pointer from old to young; a large one only in a major
//! collection, so that verifying takes time in proportion to collecting.

use std::ops::Range;

use joist_abi::term::{self as abi, Kind};

use super::evacuate::Condemned;
use super::handle::Handles;
use super::literal::{self, is_literal};
use crate::Term;
use crate::repr::layout::{self, Contents, TAG_CONS, WORD_BYTES};

const MAX_REREAD_WORDS: usize = 512;

/// Condemns the same objects, and panics at one that lies in none of these blocks.
#[derive(Clone, Copy)]
pub(super) struct OnlyOwn<'a, C>(pub C, pub &'a [literal::Range]);

impl<C: Condemned> Condemned for OnlyOwn<'_, C> {
    fn contains(self, pointer: usize) -> bool {
        let is_condemned = self.0.contains(pointer);
        let is_own = || self.1.iter().any(|block| block.contains(pointer));
        assert!(!is_condemned || is_own(), "{pointer:#x} leads to another heap");
        is_condemned
    }
}

pub(super) struct Verifier {
    /// What earlier collections kept, and is not read again. The words to check follow it.
    earlier: Range<usize>,
    roots: Vec<usize>,
    /// For each copied word, whether an object starts there.
    starts: Vec<bool>,
}

impl Verifier {
    pub(super) fn new(mut earlier: Range<usize>) -> Self {
        if earlier.len() <= MAX_REREAD_WORDS * WORD_BYTES {
            earlier.end = earlier.start;
        }
        Self { earlier, roots: Vec::new(), starts: Vec::new() }
    }

    pub(super) fn note_root(&mut self, word: usize) {
        self.roots.push(word);
    }

    /// Panics at the first fault.
    ///
    /// # Safety
    /// The words from the start of the earlier survivors to `top` can be read.
    pub(super) unsafe fn verify(mut self, top: usize, handles: &Handles) {
        let length = (top - self.earlier.end) / WORD_BYTES;
        // SAFETY: the caller's promise.
        let copies =
            unsafe { std::slice::from_raw_parts(self.earlier.end as *const usize, length) };
        self.starts = vec![false; length];
        objects(copies).for_each(|(index, _)| self.starts[index] = true);

        self.roots.iter().for_each(|root| self.check_term(*root));
        objects(copies).for_each(|(_, object)| self.check_object(object));

        // The list has the newest handle first.
        let is_handle =
            |word| layout::is_header(word) && layout::contents(word) == Contents::Handle;
        let found = objects(copies).filter(|(_, object)| is_handle(object[0])).count();
        let listed = handles.iter().take_while(|handle| *handle as usize >= self.earlier.end);
        assert_eq!(listed.count(), found, "the list of handles is not that of the heap");
    }

    fn check_term(&self, word: usize) {
        if !layout::is_pointer(word) {
            return assert!(layout::is_immediate_term(word), "{word:#x} is not a term");
        }
        let address = layout::address(word) as usize;
        let index = address.wrapping_sub(self.earlier.end) / WORD_BYTES;
        let is_alive = self.starts.get(index) == Some(&true)
            || self.earlier.contains(&address)
            || is_literal(address);
        assert!(is_alive, "{word:#x} does not lead to a live object");
        // SAFETY: the address was just found to be alive.
        let first = unsafe { *(address as *const usize) };
        assert_eq!(layout::is_header(first), word & TAG_CONS == 0, "{word:#x} has the wrong tag");
    }

    fn check_object(&self, object: &[usize]) {
        let header = object[0];
        if !layout::is_header(header) {
            return object.iter().for_each(|word| self.check_term(*word));
        }
        match layout::contents(header) {
            Contents::Terms => object[1..].iter().for_each(|word| self.check_term(*word)),
            Contents::View => self.check_view(object),
            Contents::Raw | Contents::Handle => {}
        }
        // SAFETY: the object is whole, and its fields have been checked.
        let term = unsafe { Term::from_word(object.as_ptr() as usize | layout::TAG_BOXED) };
        let is_well_formed = match layout::kind(header) {
            Kind::Float => term.as_float().is_some_and(f64::is_finite),
            Kind::PositiveBig | Kind::NegativeBig => object.len() > 1 && object.last() != Some(&0),
            Kind::HeapBits => object.len() == 2 + object[1].div_ceil(8 * WORD_BYTES),
            Kind::Fun => {
                term.as_fun().is_some_and(|fun| fun.captured.len() == fun.entry.captures())
            }
            Kind::SmallMap => term.as_small_map().is_some_and(|(keys, values)| {
                keys.len() == values.len() && keys.len() <= abi::MAX_SMALL_MAP
            }),
            _ => true,
        };
        assert!(is_well_formed, "a malformed {:?}: {object:x?}", layout::kind(header));
    }

    fn check_view(&self, view: &[usize]) {
        self.check_term(view[layout::VIEW_OWNER]);
        // SAFETY: the object is a whole view, and its owner has been checked.
        let term = unsafe { Term::from_word(view.as_ptr() as usize | layout::TAG_BOXED) };
        let span = term.span().expect("a view is a bit string");
        let (data, bits) = match (span.buffer(), span.owner.span()) {
            (Some(buffer), _) => (buffer.data(), buffer.used_bits()),
            (None, Some(owner)) => (owner.data, owner.end),
            (None, None) if span.owner.is_kind(Kind::Resource) => (span.data, span.end),
            (None, None) => return assert!(span.owner.is_nil(), "a view has a wrong owner"),
        };
        let is_within = span.data == data && span.start <= span.end && span.end <= bits;
        assert!(is_within, "a view lies outside its owner: {view:x?}");
    }
}

/// Each object with the index of its first word. What has no header is a list cell.
fn objects(words: &[usize]) -> impl Iterator<Item = (usize, &[usize])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (start, first) = (next, *words.get(next)?);
        next += if layout::is_header(first) { 1 + layout::size(first) } else { 2 };
        Some((start, words.get(start..next).expect("an object ends past the heap's top")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAIR: usize = layout::header(Kind::Tuple, 2);

    /// Verifies a heap of three words, which `fill` makes from their address.
    fn verify(fill: impl FnOnce(usize) -> ([usize; 3], usize)) {
        let mut words = [0_usize; 3];
        let start = words.as_mut_ptr() as usize;
        let (contents, root) = fill(start);
        let mut verifier = Verifier::new(start..start);
        verifier.note_root(root);
        // SAFETY: the words are there.
        unsafe {
            (start as *mut [usize; 3]).write(contents);
            verifier.verify(start + 3 * WORD_BYTES, &Handles::default());
        }
    }

    #[test]
    #[should_panic(expected = "does not lead to a live object")]
    fn a_pointer_into_an_object_is_found() {
        verify(|start| ([PAIR, 0, 0], start + WORD_BYTES + TAG_CONS));
    }

    #[test]
    #[should_panic(expected = "does not lead to a live object")]
    fn a_field_that_leads_off_the_heap_is_found() {
        verify(|start| ([PAIR, 0, start + 4096 + TAG_CONS], start + layout::TAG_BOXED));
    }

    #[test]
    #[should_panic(expected = "has the wrong tag")]
    fn a_tuple_that_is_taken_for_a_list_is_found() {
        verify(|start| ([PAIR, 0, 0], start + TAG_CONS));
    }

    #[test]
    #[should_panic(expected = "is not a term")]
    fn a_forwarding_mark_is_found() {
        verify(|start| ([PAIR, abi::MOVED as usize, 0], start + layout::TAG_BOXED));
    }

    #[test]
    #[should_panic(expected = "a malformed PositiveBig")]
    fn an_integer_with_a_leading_zero_is_found() {
        verify(|start| ([layout::header(Kind::PositiveBig, 2), 1, 0], start + layout::TAG_BOXED));
    }

    #[test]
    #[should_panic(expected = "the list of handles")]
    fn a_handle_that_is_in_no_list_is_found() {
        verify(|_| ([layout::header(Kind::SharedBytes, 2), 0, 0], layout::NIL));
    }
}
