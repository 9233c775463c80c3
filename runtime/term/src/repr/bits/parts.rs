//! Parts of bit strings, and the choice between copying and sharing their bytes.

use joist_abi::bits::MAX_HEAP_BYTES;
use joist_abi::term::Kind;

use super::{Bits, MatchContext, Span, WORD_FIELD_BITS, heap_bits_words};
use crate::heap::Heap;
use crate::repr::Term;
use crate::repr::layout::WORD_BYTES;

impl<'p> Heap<'p> {
    /// `length` bits from bit `start` of a bit string, or of what a match context has left. They
    /// must lie within. A short part is copied, and a long one shares the bytes.
    #[inline]
    pub fn sub_bits(self, whole: Term<'p>, start: usize, length: usize) -> Term<'p> {
        let span = whole.span().expect("a part is taken of a bit string");
        assert!(start <= span.end - span.start && length <= span.end - span.start - start);
        let start = span.start + start;
        let part_span = Span { start, end: start + length, ..span };
        if length > 8 * MAX_HEAP_BYTES {
            self.view(Kind::BitsView, part_span)
        } else if start.is_multiple_of(8) || length <= WORD_FIELD_BITS {
            self.copy_short(part_span)
        } else {
            self.copy_shifted(part_span.bits())
        }
    }

    /// The unmatched rest of a match context. Text is often passed on a character at a time, so the
    /// tail shares its bytes, unless it is short and would keep a large binary alive.
    #[inline]
    pub fn tail_bits(self, context: MatchContext<'p>) -> Term<'p> {
        // SAFETY: a match context is a view.
        let span = unsafe { context.0.view_span() };
        if span.end <= 8 * MAX_HEAP_BYTES {
            return self.view(Kind::BitsView, span);
        }
        self.sub_bits(context.0, 0, span.end - span.start)
    }

    /// Copies by whole words a span that starts at a byte, or that lies within one word.
    #[inline(always)]
    fn copy_short(self, span: Span<'p>) -> Term<'p> {
        let length = span.end - span.start;
        let size = heap_bits_words(length);
        // SAFETY: the words are written below.
        let (term, words) = unsafe { self.boxed(Kind::HeapBits, size) };
        let source = span.data.wrapping_add(span.start / 8).cast::<usize>();
        // SAFETY: the object has a word for the length and then the data. All words but the last
        // lie wholly within the span.
        unsafe {
            words.write(length);
            let Some(last) = size.checked_sub(2) else { return term };
            for index in 0..MAX_HEAP_BYTES / WORD_BYTES - 1 {
                // With a fixed bound this is unrolled, and does not become a call of `memcpy`.
                if index == last {
                    break;
                }
                words.add(1 + index).write(source.add(index).read_unaligned());
            }
            let used = length - last * 8 * WORD_BYTES;
            words.add(1 + last).write((span.last_bits() << (8 * WORD_BYTES - used)).to_be());
        }
        term
    }

    #[inline(never)]
    fn copy_shifted(self, bits: Bits<'_>) -> Term<'p> {
        self.bits_with(bits.length, |copy| bits.copy_to(copy))
    }
}

impl Span<'_> {
    /// The word whose low bits are the span's last. It reads no byte past the span, since those
    /// may be unwritten, or be written by an append on another thread.
    #[inline(always)]
    fn last_bits(self) -> usize {
        let count = self.end.div_ceil(8);
        // SAFETY: the owner's bytes up to the end of a span are written, and do not change.
        let bytes = unsafe { std::slice::from_raw_parts(self.data, count) };
        let word = match bytes.last_chunk() {
            Some(last) => usize::from_be_bytes(*last),
            None => bytes.iter().fold(0, |word, byte| word << 8 | usize::from(*byte)),
        };
        word >> (self.end.wrapping_neg() % 8)
    }
}
