//! Appending in place.
//!
//! A buffer counts the bits that it has given out, and only a writable view that ends there may
//! claim more. A copy on another heap is never writable, and a buffer never moves, so readers on
//! other threads are not disturbed. A full buffer is copied into a larger one. So is one that ends
//! within a byte and is shared, since the append would rewrite a byte that others may be reading.
//!
//! A *private* append mutates its base, even when it outgrows the buffer. BEAM bytecode relies on
//! that: a comprehension with zip generators keeps using the base, and drops the result.

use joist_abi::term::Kind;
use joist_sys::exit::out_of_memory;

use super::{Span, zeroed};
use crate::heap::Heap;
use crate::repr::Term;
use crate::repr::buffer::Buffer;
use crate::repr::layout::{self, VIEW_DATA, VIEW_END, VIEW_OWNER, VIEW_START};

/// The least room that a new writable bit string gets.
const MIN_APPEND_BYTES: usize = 232;
/// From this size on, unwritten capacity is not resident, so reserving more beats copying again.
const SPARSE_APPEND_BYTES: usize = 1 << 20;

/// The widest field that lies within one word wherever it starts.
pub const WORD_FIELD_BITS: usize = usize::BITS as usize - 8;

impl Term<'_> {
    /// Whether this bit string overlaps the partial last byte of `base`, which an append rewrites.
    #[inline]
    pub fn shares_last_byte_with(self, base: Term<'_>) -> bool {
        let Some(base) = base.span().filter(|span| !span.end.is_multiple_of(8)) else {
            return false;
        };
        self.span().is_some_and(|span| span.data == base.data && span.end > base.end / 8 * 8)
    }
}

impl<'p> Heap<'p> {
    /// An empty bit string with room for appends of `capacity` bytes.
    pub fn writable_bits(self, capacity: usize) -> Term<'p> {
        self.buffer_view(Kind::WritableBits, Buffer::new(capacity, 0))
    }

    /// The bit string `base` with `extra` more bits, in place if nothing was appended to it yet.
    ///
    /// `fill` gets the bytes from the first that has a new bit, and that bit's offset (0 to 7).
    /// The new bits are zero, and it leaves the others alone. With `private`, a writable `base`
    /// itself becomes the result.
    ///
    /// # Safety
    /// `base` is a term of this heap, and no bit string that [shares its last
    /// byte](Term::shares_last_byte_with) is being read meanwhile. With `private`, nothing else
    /// reads `base`.
    #[inline(always)]
    pub unsafe fn append_bits(
        self,
        base: Term<'p>,
        extra: usize,
        private: bool,
        fill: impl FnOnce(&mut [u8], usize),
    ) -> Term<'p> {
        // SAFETY: the caller's promise, and the new bits are written below.
        let (result, data, from) = unsafe { self.claim_bits(base, extra, private) };
        let (first, old_bytes, bytes) = (from / 8, from.div_ceil(8), (from + extra).div_ceil(8));
        // SAFETY: the bits from `from` on have just been claimed, and lie within the buffer.
        let target = unsafe {
            data.add(old_bytes).write_bytes(0, bytes - old_bytes);
            std::slice::from_raw_parts_mut(data.add(first), bytes - first)
        };
        fill(target, from % 8);
        result
    }

    /// As [`Heap::append_bits`], for at most [`WORD_FIELD_BITS`] bits at the top of a word that has
    /// zeros below them.
    ///
    /// # Safety
    /// As for [`Heap::append_bits`].
    #[inline(always)]
    pub unsafe fn append_word(
        self,
        base: Term<'p>,
        word: usize,
        extra: usize,
        private: bool,
    ) -> Term<'p> {
        assert!(extra <= WORD_FIELD_BITS);
        // SAFETY: the caller's promise, and the new bits are written below.
        let (result, data, from) = unsafe { self.claim_bits(base, extra, private) };
        // SAFETY: the first byte lies within the buffer or just after it, where a spare word is. It
        // is read only if it has old bits, and what follows it belongs to no bit string yet.
        unsafe {
            let first = data.add(from / 8);
            let old =
                if from.is_multiple_of(8) { 0 } else { usize::from(*first) << WORD_FIELD_BITS };
            first.cast::<usize>().write_unaligned((old | word >> (from % 8)).to_be());
        }
        result
    }

    /// The result of an append, its bytes, and where the new bits start. Those are not written yet.
    ///
    /// # Safety
    /// As for [`Heap::append_bits`], and the caller writes the new bits.
    #[inline(always)]
    unsafe fn claim_bits(
        self,
        base: Term<'p>,
        extra: usize,
        private: bool,
    ) -> (Term<'p>, *mut u8, usize) {
        let span = base.span().expect("an append starts with a bit string");
        let has_room = |buffer: &&Buffer| {
            buffer.used_bits() == span.end
                && extra <= buffer.capacity() * 8 - span.end
                && (span.end.is_multiple_of(8) || buffer.is_unshared())
        };
        let writable = if base.is_kind(Kind::WritableBits) { span.buffer() } else { None };
        match writable.filter(has_room) {
            Some(buffer) => {
                let end = span.end + extra;
                buffer.set_used_bits(end);
                let result = if private {
                    // SAFETY: the base is a view, and the new end lies within its buffer.
                    unsafe { *layout::address(base.0).add(VIEW_END) = end };
                    base
                } else {
                    self.view(Kind::WritableBits, Span { end, ..span })
                };
                (result, span.data, span.end)
            }
            // SAFETY: the caller's promise.
            None => unsafe { self.copy_for_append(base, extra, private) },
        }
    }

    /// A writable copy with `extra` more bits, its bytes, and where the new bits start.
    ///
    /// # Safety
    /// As for [`Heap::claim_bits`].
    #[inline(never)]
    pub(super) unsafe fn copy_for_append(
        self,
        base: Term<'p>,
        extra: usize,
        private: bool,
    ) -> (Term<'p>, *mut u8, usize) {
        let old = base.as_bits().expect("an append starts with a bit string");
        let length = old.length.checked_add(extra).unwrap_or_else(|| out_of_memory());
        let bytes = length.div_ceil(8);
        self.charge_bytes(old.length / 8);
        let room = if bytes < SPARSE_APPEND_BYTES { bytes } else { (3 * bytes).min(1 << 30) };
        let buffer = Buffer::new((bytes + room).max(MIN_APPEND_BYTES), length);
        let data = buffer.data();
        match old.as_bytes() {
            // SAFETY: the buffer is new, and longer than the old bytes.
            Some(old) => unsafe { data.copy_from_nonoverlapping(old.as_ptr(), old.len()) },
            // SAFETY: as above.
            None => old.copy_to(unsafe { zeroed(data, old.length.div_ceil(8)) }),
        }
        let copy = self.buffer_view(Kind::WritableBits, buffer);
        if !private || !base.is_kind(Kind::WritableBits) {
            return (copy, data, old.length);
        }
        let (view, new) = (layout::address(base.0), layout::address(copy.0));
        // SAFETY: both are views of this heap, since no copy or literal is writable. The new one,
        // which alone refers to its handle, is not used again.
        unsafe {
            [VIEW_END, VIEW_START, VIEW_DATA]
                .into_iter()
                .for_each(|at| *view.add(at) = *new.add(at));
            *view.add(VIEW_OWNER) = self.raw().promote_for(base.0, *new.add(VIEW_OWNER));
        }
        (base, data, old.length)
    }
}
