//! The heap verifier, which checks the result of each collection when debug assertions are on.
//!
//! An object that is copied must come from the heap's own blocks. Afterwards each root that was
//! visited, and each pointer in the copies, must lead to a literal or to a survivor. A small old
//! generation is read whole, which finds a pointer from old to young; a large one only in a major
//! collection, so that verifying takes time in proportion to collecting.

use std::ops::Range;

use joist_abi::term::{self as abi, Kind};

use super::evacuate::{Condemned, Target};
use super::literal::{self, is_literal};
use crate::Term;
use crate::repr::layout::{self, Contents, TAG_CONS, WORD_BYTES};

const MAX_REREAD_WORDS: usize = 512;

/// Condemns the same objects, and panics at one that lies in none of these sorted blocks.
#[derive(Clone, Copy)]
pub(super) struct OnlyOwn<'a, C>(pub C, pub &'a [literal::Range]);

impl<C: Condemned> Condemned for OnlyOwn<'_, C> {
    fn may_contain(self, word: usize, place: *mut usize) -> bool {
        self.0.may_contain(word, place)
    }

    fn contains(self, pointer: usize) -> bool {
        let is_condemned = self.0.contains(pointer);
        let earlier = &self.1[..self.1.partition_point(|block| block.start <= pointer)];
        let is_own = earlier.last().is_some_and(|block| block.contains(pointer));
        assert!(!is_condemned || is_own, "{pointer:#x} leads to another heap");
        is_condemned
    }
}

pub(super) struct Verifier {
    /// Where the copies start, if the target has no space.
    start: usize,
    /// How many words at the start of the space earlier collections kept, and are not read again.
    trusted_words: usize,
    roots: Vec<usize>,
    /// The survivors, in the order of their addresses.
    pieces: Vec<Piece>,
}

struct Piece {
    trusted: Range<usize>,
    /// For each word after the trusted ones, whether an object starts there.
    starts: Vec<bool>,
}

impl Verifier {
    pub(super) fn new(target: &Target<'_>) -> Self {
        let earlier = target.space.as_ref().map_or(0, |space| space.words());
        let trusted_words = if earlier > MAX_REREAD_WORDS { earlier } else { 0 };
        Self { start: target.room.start, trusted_words, roots: Vec::new(), pieces: Vec::new() }
    }

    pub(super) fn note_root(&mut self, word: usize) {
        self.roots.push(word);
    }

    /// Panics at the first fault.
    ///
    /// # Safety
    /// The target is the one that this was made for, and has its survivors.
    pub(super) unsafe fn verify(mut self, target: &Target<'_>) {
        let survivors: Vec<_> = match &target.space {
            Some(space) => space.used().collect(),
            None => std::iter::once(self.start..target.room.start).collect(),
        };
        let mut copies = Vec::new();
        for used in survivors.into_iter().filter(|used| !used.is_empty()) {
            let trusted_words = self.trusted_words.min(used.len() / WORD_BYTES);
            let trusted = used.start..used.start + trusted_words * WORD_BYTES;
            let length = (used.end - trusted.end) / WORD_BYTES;
            // SAFETY: the caller's promise.
            let words = unsafe { std::slice::from_raw_parts(trusted.end as *const usize, length) };
            let mut starts = vec![false; length];
            objects(words).for_each(|(index, _)| starts[index] = true);
            self.trusted_words -= trusted_words;
            self.pieces.push(Piece { trusted, starts });
            copies.push(words);
        }
        self.pieces.sort_unstable_by_key(|piece| piece.trusted.start);
        let copies = || copies.iter().flat_map(|words| objects(words)).map(|(_, object)| object);

        self.roots.iter().for_each(|root| self.check_term(*root));
        copies().for_each(|object| self.check_object(object));

        // The list has the newest handle first.
        let is_handle =
            |word| layout::is_header(word) && layout::contents(word) == Contents::Handle;
        let found = copies().filter(|object| is_handle(object[0])).count();
        let listed = target.handles.iter().take_while(|handle| self.is_copy(*handle as usize));
        assert_eq!(listed.count(), found, "the list of handles is not that of the heap");
    }

    fn piece_of(&self, address: usize) -> Option<&Piece> {
        self.pieces[..self.pieces.partition_point(|piece| piece.trusted.start <= address)].last()
    }

    /// Whether an object that is checked starts there.
    fn is_copy(&self, address: usize) -> bool {
        self.piece_of(address).is_some_and(|piece| {
            piece.starts.get(address.wrapping_sub(piece.trusted.end) / WORD_BYTES) == Some(&true)
        })
    }

    fn check_term(&self, word: usize) {
        if !layout::is_pointer(word) {
            return assert!(layout::is_immediate_term(word), "{word:#x} is not a term");
        }
        let address = layout::address(word) as usize;
        let is_alive = self.is_copy(address)
            || self.piece_of(address).is_some_and(|piece| piece.trusted.contains(&address))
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
    use crate::heap::handle::Handles;

    const PAIR: usize = layout::header(Kind::Tuple, 2);

    /// Verifies a heap of three words, which `fill` makes from their address.
    fn verify(fill: impl FnOnce(usize) -> ([usize; 3], usize)) {
        let mut words = [0_usize; 3];
        let start = words.as_mut_ptr() as usize;
        let (contents, root) = fill(start);
        let handles = &mut Handles::default();
        let mut target = Target { room: start..start, space: None, handles, weight: 0 };
        let mut verifier = Verifier::new(&target);
        target.room.start += size_of::<[usize; 3]>();
        verifier.note_root(root);
        // SAFETY: the words are there.
        unsafe {
            (start as *mut [usize; 3]).write(contents);
            verifier.verify(&target);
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
