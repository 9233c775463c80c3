//! Parts of bit strings, and the choice between copying and sharing their bytes.

use joist_abi::bits::MAX_HEAP_BYTES;
use joist_abi::term::Kind;

use super::{Bits, MatchContext, Span, WORD_FIELD_BITS, heap_bits_words};
use crate::heap::Heap;
use crate::term::Term;
use crate::term::layout::WORD_BYTES;

impl Heap {
    /// `length` bits from bit `start` of a bit string, or of what a match context has left. They
    /// must lie within. A short part is copied, and a long one shares the bytes.
    #[inline]
    pub fn sub_bits<'p>(&'p self, whole: Term<'p>, start: usize, length: usize) -> Term<'p> {
        let span = whole.span().expect("a part is taken of a bit string");
        let part = span.bits().slice(start, length);
        let start = span.start + start;
        let part_span = Span { start, end: start + length, ..span };
        if length > 8 * MAX_HEAP_BYTES {
            self.view(Kind::BitsView, part_span)
        } else if part.offset == 0 || length <= WORD_FIELD_BITS {
            self.copy_short(part_span)
        } else {
            self.copy_shifted(part)
        }
    }

    /// What a context has left. Text is often passed on a character at a time, so a tail shares
    /// its bytes unless it is a short part of something long, which it would keep alive.
    #[inline]
    pub fn tail_bits<'p>(&'p self, context: MatchContext<'p>) -> Term<'p> {
        // SAFETY: a match context is a view.
        let span = unsafe { context.0.view_span() };
        if span.end <= 8 * MAX_HEAP_BYTES {
            return self.view(Kind::BitsView, span);
        }
        self.sub_bits(context.0, 0, span.end - span.start)
    }

    /// Copies by whole words a span that starts at a byte, or that lies within one word.
    #[inline(always)]
    fn copy_short<'p>(&'p self, span: Span<'p>) -> Term<'p> {
        let length = span.end - span.start;
        let size = heap_bits_words(length);
        let (term, words) = self.boxed(Kind::HeapBits, size);
        let source = span.data.wrapping_add(span.start / 8).cast::<usize>();
        // SAFETY: the object has a word for the length and then the data. The word that starts at
        // any byte of a bit string can be read.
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
            let bits = usize::from_be(source.add(last).read_unaligned()) << (span.start % 8);
            let unused = length.wrapping_neg() % (8 * WORD_BYTES);
            words.add(1 + last).write((bits >> unused << unused).to_be());
        }
        term
    }

    #[inline(never)]
    fn copy_shifted(&self, bits: Bits<'_>) -> Term<'_> {
        self.bits_with(bits.length, |copy| bits.copy_to(copy))
    }
}
