//! Binaries whose last bytes generated code is about to write. Each function gives the binary and
//! the address of those bytes. The word after them may be overwritten too.

use joist_abi::bits::MAX_HEAP_BYTES;
use joist_abi::term::Kind;
use joist_sys::exit::out_of_memory;

use super::{Span, heap_bits_words};
use crate::heap::Heap;
use crate::repr::Term;
use crate::repr::layout::{self, VIEW_END};

impl<'p> Heap<'p> {
    /// A new binary of `start` and `count` bytes more.
    ///
    /// # Safety
    /// The caller writes the `count` new bytes before anything else sees the binary.
    #[inline(always)]
    pub unsafe fn binary_with_room(self, start: &[u8], count: usize) -> (Term<'p>, *mut u8) {
        let size = start.len() + count;
        let length = size.checked_mul(8).unwrap_or_else(|| out_of_memory());
        let (binary, data) = if size > MAX_HEAP_BYTES {
            // SAFETY: the start is written below, and the rest by the caller.
            unsafe { self.shared_bits(size, length) }
        } else {
            let size = heap_bits_words(length);
            // SAFETY: the words are written below.
            let (binary, words) = unsafe { self.boxed(Kind::HeapBits, size + 1) };
            // SAFETY: the object has these words. The header is rewritten to exclude the spare one,
            // so the collector never sees it.
            unsafe {
                words.sub(1).write(Kind::HeapBits.header(size) as usize);
                words.add(size - 1).write(0);
                words.write(length);
            }
            (binary, words.wrapping_add(1).cast())
        };
        // SAFETY: the bytes are new, and there are at least that many.
        unsafe { data.copy_from_nonoverlapping(start.as_ptr(), start.len()) };
        (binary, data.wrapping_add(start.len()))
    }

    /// As [`Heap::append_bits`], if `base` is a binary that has the room.
    ///
    /// # Safety
    /// The caller writes the `count` new bytes before anything else sees the binary.
    /// With `private`, nothing else reads `base`, which is a term of this heap.
    #[inline(always)]
    pub unsafe fn extend_in_place(
        self,
        base: Term<'p>,
        count: usize,
        private: bool,
    ) -> Option<(Term<'p>, *mut u8)> {
        // SAFETY: a writable bit string is a view.
        let span = base.is_kind(Kind::WritableBits).then(|| unsafe { base.view_span() })?;
        let (buffer, used) = (span.buffer()?, span.end / 8);
        if buffer.used_bits() != span.end
            || !(span.start | span.end).is_multiple_of(8)
            || count > buffer.capacity() - used
        {
            return None;
        }
        let end = span.end + 8 * count;
        buffer.set_used_bits(end);
        let binary = if private {
            // SAFETY: the base is a view, and the new end lies within its buffer.
            unsafe { *layout::address(base.0).add(VIEW_END) = end };
            base
        } else {
            self.view(Kind::WritableBits, Span { end, ..span })
        };
        Some((binary, span.data.wrapping_add(used)))
    }

    /// As [`Heap::append_bits`], if `base` is a binary that lacks the room.
    ///
    /// # Safety
    /// The caller writes the `count` new bytes before anything else sees the binary.
    /// With `private`, nothing else reads `base`, which is a term of this heap.
    pub unsafe fn extend_by_copying(
        self,
        base: Term<'p>,
        count: usize,
        private: bool,
    ) -> (Term<'p>, *mut u8) {
        let extra = count.checked_mul(8).unwrap_or_else(|| out_of_memory());
        // SAFETY: the caller's promise.
        let (binary, data, from) = unsafe { self.copy_for_append(base, extra, private) };
        (binary, data.wrapping_add(from / 8))
    }
}
