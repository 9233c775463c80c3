//! The layouts of bit strings: on the heap, shared, writable, and match contexts.

mod append;
mod parts;
mod room;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::mem::MaybeUninit;

use joist_abi::bits::{MAX_HEAP_BYTES, VIEW_WORDS};
use joist_abi::term::Kind;
use joist_sys::exit::out_of_memory;

pub use self::append::WORD_FIELD_BITS;
use super::Term;
use super::buffer::Buffer;
use super::layout::{self, VIEW_DATA, VIEW_END, VIEW_OWNER, VIEW_START, WORD_BYTES};
use crate::heap::Heap;
use crate::heap::handle::{self, Held};

/// The contents of a bit string: `length` bits, from bit `offset` (0 to 7, most significant first)
/// of `bytes`. Bits outside that range may be anything.
#[derive(Clone, Copy)]
pub struct Bits<'p> {
    pub bytes: &'p [u8],
    pub offset: usize,
    pub length: usize,
}

impl<'p> Bits<'p> {
    #[inline]
    pub fn from_bytes(bytes: &'p [u8]) -> Self {
        Self { bytes, offset: 0, length: bytes.len() * 8 }
    }

    #[inline]
    pub fn is_binary(self) -> bool {
        self.length.is_multiple_of(8)
    }

    /// The bytes of a binary that starts on a byte boundary.
    #[inline]
    pub fn as_bytes(self) -> Option<&'p [u8]> {
        (self.offset == 0 && self.is_binary()).then_some(self.bytes)
    }

    /// `length` bits from bit `start`, which must lie within.
    #[inline]
    pub fn slice(self, start: usize, length: usize) -> Self {
        assert!(start <= self.length && length <= self.length - start);
        let start = self.offset + start;
        let bytes = &self.bytes[start / 8..(start + length).div_ceil(8)];
        Self { bytes, offset: start % 8, length }
    }

    /// The eight bits from bit `8 * index`, with zeros past the end.
    #[inline]
    pub fn byte(self, index: usize) -> u8 {
        let pair = [self.bytes[index], self.bytes.get(index + 1).copied().unwrap_or(0)];
        let missing = (8 * index + 8).saturating_sub(self.length);
        ((u16::from_be_bytes(pair) << self.offset >> 8) & (0xFF << missing)) as u8
    }

    /// Fills `length.div_ceil(8)` bytes, with zeros past the end.
    #[inline]
    pub fn copy_to(self, target: &mut [u8]) {
        let whole = if self.offset == 0 { self.length / 8 } else { 0 };
        target[..whole].copy_from_slice(&self.bytes[..whole]);
        for (byte, index) in target[whole..].iter_mut().zip(whole..self.length.div_ceil(8)) {
            *byte = self.byte(index);
        }
    }

    /// The bits from a byte boundary, with zeros past the end. It copies only if it must.
    #[inline]
    pub fn to_bytes(self) -> Cow<'p, [u8]> {
        self.as_bytes().map_or_else(|| Cow::Owned(self.to_vec()), Cow::Borrowed)
    }

    #[inline(never)]
    fn to_vec(self) -> Vec<u8> {
        let mut bytes = vec![0; self.length.div_ceil(8)];
        self.copy_to(&mut bytes);
        bytes
    }

    #[inline(always)]
    pub fn is_same_as(self, other: Bits<'_>) -> bool {
        self.length == other.length && self.compare(other).is_eq()
    }

    #[inline(always)]
    pub fn compare(self, other: Bits<'_>) -> Ordering {
        match (self.as_bytes(), other.as_bytes()) {
            (Some(left), Some(right)) => compare_bytes(left, right),
            _ => self.compare_unaligned(other),
        }
    }

    #[inline(never)]
    fn compare_unaligned(self, other: Bits<'_>) -> Ordering {
        let shared = self.length.min(other.length);
        let (left, right) = (self.slice(0, shared), other.slice(0, shared));
        let whole = if self.offset == 0 && other.offset == 0 { shared / 8 } else { 0 };
        let rest = || whole..shared.div_ceil(8);
        (left.bytes[..whole].cmp(&right.bytes[..whole]))
            .then_with(|| rest().map(|at| left.byte(at)).cmp(rest().map(|at| right.byte(at))))
            .then(self.length.cmp(&other.length))
    }
}

/// Most binaries that are compared are too short to be worth `memcmp`. Their two ends cover them.
#[inline(always)]
fn compare_bytes(left: &[u8], right: &[u8]) -> Ordering {
    let shared = left.len().min(right.len());
    let number = |bytes: &[u8]| match (&bytes[..shared], shared) {
        (bytes, 8..) => u128::from_be_bytes(ends::<8, 16>(bytes)),
        (bytes, 4..) => u64::from_be_bytes(ends::<4, 8>(bytes)).into(),
        (bytes, 1..) => {
            u32::from_be_bytes([0, bytes[0], bytes[shared / 2], bytes[shared - 1]]).into()
        }
        _ => 0,
    };
    match shared {
        ..=16 => number(left).cmp(&number(right)).then(left.len().cmp(&right.len())),
        _ => left.cmp(right),
    }
}

/// The first and the last `N` bytes, which may overlap.
#[inline(always)]
fn ends<const N: usize, const BOTH: usize>(bytes: &[u8]) -> [u8; BOTH] {
    let mut both = [0; BOTH];
    both[..N].copy_from_slice(&bytes[..N]);
    both[N..].copy_from_slice(&bytes[bytes.len() - N..]);
    both
}

/// A bit string of any layout, described by the four fields of a view.
#[derive(Clone, Copy)]
pub(crate) struct Span<'p> {
    pub start: usize,
    pub end: usize,
    pub data: *mut u8,
    pub owner: Term<'p>,
}

impl<'p> Span<'p> {
    #[inline(always)]
    pub fn bits(self) -> Bits<'p> {
        let first = self.start / 8;
        // SAFETY: the owner keeps the bytes of the span alive, and they do not change.
        let bytes = unsafe {
            std::slice::from_raw_parts(self.data.add(first), self.end.div_ceil(8) - first)
        };
        Bits { bytes, offset: self.start % 8, length: self.end - self.start }
    }

    #[inline]
    pub fn buffer(self) -> Option<&'p Buffer> {
        // SAFETY: the object is a handle of that kind, and lives as long as the span.
        (self.owner.is_kind(Kind::SharedBytes))
            .then(|| unsafe { handle::value(layout::address(self.owner.0)) })
    }
}

/// A bit string whose start advances as a match goes on.
#[derive(Clone, Copy)]
pub struct MatchContext<'p>(Term<'p>);

impl<'p> MatchContext<'p> {
    #[inline(always)]
    fn word(self, index: usize) -> *mut usize {
        layout::address(self.0.0).wrapping_add(index)
    }

    /// The match position in bits. It is meaningful only to this context.
    #[inline(always)]
    pub fn position(self) -> usize {
        // SAFETY: a match context is a view.
        unsafe { *self.word(VIEW_START) }
    }

    /// `None` if the position is past the end.
    #[inline(always)]
    pub fn set_position(self, position: usize) -> Option<()> {
        // SAFETY: a match context is a view, never a literal, and no reference to it is held.
        unsafe { (position <= *self.word(VIEW_END)).then(|| *self.word(VIEW_START) = position) }
    }

    #[inline(always)]
    pub fn advance(self, bits: usize) {
        self.set_position(self.position() + bits).expect("that many bits are left");
    }

    /// What is left to match.
    #[inline(always)]
    pub fn rest(self) -> Bits<'p> {
        // SAFETY: a match context is a view.
        unsafe { self.0.view_span() }.bits()
    }
}

impl<'p> Term<'p> {
    /// # Safety
    /// The term is a view.
    #[inline(always)]
    unsafe fn view_span(self) -> Span<'p> {
        // SAFETY: the caller's promise.
        unsafe {
            let word = |index| *layout::address(self.0).add(index);
            let (data, owner) = (word(VIEW_DATA) as *mut u8, Term::from_word(word(VIEW_OWNER)));
            Span { start: word(VIEW_START), end: word(VIEW_END), data, owner }
        }
    }

    #[inline(always)]
    pub(crate) fn span(self) -> Option<Span<'p>> {
        if let Some(words) = self.payload(Kind::HeapBits) {
            let data = layout::address(self.0).wrapping_add(layout::HEAP_BITS_DATA).cast();
            return Some(Span { start: 0, end: words[0], data, owner: self });
        }
        // SAFETY: every other bit string is a view.
        self.is_bits().then(|| unsafe { self.view_span() })
    }

    /// The contents of any bit string; of a match context, what is left.
    #[inline(always)]
    pub fn as_bits(self) -> Option<Bits<'p>> {
        Some(self.span()?.bits())
    }

    /// The words that have the bytes of a bit string, if they lie on a heap.
    #[inline(always)]
    pub fn heap_words(self) -> Option<&'p [usize]> {
        self.payload(Kind::HeapBits)?.get(1..)
    }

    /// The length of a heap bit string that is not empty, and the bits that are in its last word.
    #[inline(always)]
    pub(crate) fn length_and_last_word(self) -> Option<(usize, usize)> {
        let [length, .., last] = *self.payload(Kind::HeapBits)? else { return None };
        Some((length, last.to_be() >> (length.wrapping_neg() % usize::BITS as usize)))
    }

    /// The order of two heap bit strings, if their first words decide it.
    #[inline(always)]
    pub(crate) fn order_by_first_word(self, other: Term<'_>) -> Option<Ordering> {
        let ([length, one, ..], [other_length, other, ..]) =
            (self.payload(Kind::HeapBits)?, other.payload(Kind::HeapBits)?)
        else {
            return None;
        };
        let (one, other, shared) = (one.to_be(), other.to_be(), *length.min(other_length));
        if one != other && ((one ^ other).leading_zeros() as usize) < shared {
            return Some(one.cmp(&other));
        }
        (shared <= usize::BITS as usize).then(|| length.cmp(other_length))
    }

    /// The bytes of a binary, copied only if it starts within a byte.
    #[inline]
    pub fn as_binary(self) -> Option<Cow<'p, [u8]>> {
        self.as_bits().filter(|bits| bits.is_binary()).map(Bits::to_bytes)
    }

    /// # Safety
    /// No other thread reads the term while the result is in use, since matching mutates it.
    #[inline(always)]
    pub unsafe fn as_match_context(self) -> Option<MatchContext<'p>> {
        self.is_kind(Kind::MatchContext).then_some(MatchContext(self))
    }

    /// The resource behind a binary that [`Heap::resource_binary`] made.
    pub fn binary_resource(self) -> Option<Self> {
        Some(self.span()?.owner).filter(|owner| owner.is_kind(Kind::Resource))
    }

    /// How many bytes a bit string keeps alive.
    pub fn referenced_bytes(self) -> Option<usize> {
        let span = self.span()?;
        Some(match span.buffer() {
            Some(buffer) => buffer.capacity(),
            // A short one reports its own size, so that programs do not copy it for nothing.
            None if span.end <= 8 * MAX_HEAP_BYTES => (span.end - span.start).div_ceil(8),
            None => span.end.div_ceil(8),
        })
    }
}

/// The words after the header of a heap bit string.
#[inline(always)]
pub(super) fn heap_bits_words(length: usize) -> usize {
    1 + length.div_ceil(8 * WORD_BYTES)
}

/// # Safety
/// `length` bytes at `data` are the caller's alone.
#[inline(always)]
unsafe fn zeroed<'a>(data: *mut u8, length: usize) -> &'a mut [u8] {
    // SAFETY: the caller's promise.
    unsafe {
        data.write_bytes(0, length);
        std::slice::from_raw_parts_mut(data, length)
    }
}

/// The bytes of an [adopted binary](Heap::adopted_binary).
struct Adopted {
    _bytes: Vec<u8>,
}

/// Fills a binary of a known size piece by piece, without zeroing it first.
pub struct BinaryBuilder<'p> {
    binary: Term<'p>,
    bytes: &'p mut [MaybeUninit<u8>],
    filled: usize,
}

impl<'p> BinaryBuilder<'p> {
    #[inline(always)]
    pub fn new(heap: Heap<'p>, size: usize) -> Self {
        let length = size.checked_mul(8).unwrap_or_else(|| out_of_memory());
        let (binary, data) = if size > MAX_HEAP_BYTES {
            // SAFETY: `finish` returns the term only once all its bytes are written.
            unsafe { heap.shared_bits(size, length) }
        } else {
            let size = heap_bits_words(length);
            // SAFETY: the words are written below.
            let (binary, words) = unsafe { heap.boxed(Kind::HeapBits, size) };
            // SAFETY: the object has that many words. The last is the length if there is no data.
            unsafe {
                words.add(size - 1).write(0);
                words.write(length);
            }
            (binary, words.wrapping_add(1).cast())
        };
        // SAFETY: the bytes are new, and nothing reads them until `finish` returns the term.
        let bytes = unsafe { std::slice::from_raw_parts_mut(data.cast(), size) };
        Self { binary, bytes, filled: 0 }
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        self.bytes[self.filled..][..bytes.len()].write_copy_of_slice(bytes);
        self.filled += bytes.len();
    }

    #[inline]
    pub fn finish(self) -> Term<'p> {
        self.finish_edited(|_| ()).0
    }

    /// Lets `edit` change the bytes before anything else sees them.
    #[inline]
    pub fn finish_edited<T>(self, edit: impl FnOnce(&mut [u8]) -> T) -> (Term<'p>, T) {
        assert!(self.filled == self.bytes.len(), "the pieces fill the binary");
        // SAFETY: `push` has written every byte.
        (self.binary, edit(unsafe { self.bytes.assume_init_mut() }))
    }
}

impl<'p> Heap<'p> {
    #[inline(always)]
    fn view(self, kind: Kind, span: Span<'p>) -> Term<'p> {
        // SAFETY: the words are written below.
        let (term, words) = unsafe { self.boxed(kind, VIEW_WORDS - 1) };
        let fields = [span.end, span.start, span.data as usize, span.owner.0];
        // SAFETY: the object has these four words.
        unsafe { words.cast::<[usize; 4]>().write(fields) };
        term
    }

    /// A bit string in a new buffer, and the address of its bytes.
    ///
    /// # Safety
    /// The caller writes the bytes before anything else sees the term.
    #[inline(never)]
    unsafe fn shared_bits(self, bytes: usize, length: usize) -> (Term<'p>, *mut u8) {
        let buffer = Buffer::new(bytes, length);
        let data = buffer.data();
        (self.buffer_view(Kind::BitsView, buffer), data)
    }

    /// A view of a new buffer. Its whole capacity counts towards the next collection now, so that
    /// appends need no accounting.
    fn buffer_view(self, kind: Kind, buffer: Buffer) -> Term<'p> {
        let (data, end) = (buffer.data(), buffer.used_bits());
        self.raw().add_pressure(buffer.capacity() + MAX_HEAP_BYTES);
        self.view(kind, Span { start: 0, end, data, owner: self.handle(Held::Buffer(buffer)) })
    }

    /// A binary of bytes that a resource keeps alive.
    ///
    /// # Safety
    /// While the resource lives the bytes do not change, and the word after them can be read.
    pub unsafe fn resource_binary(self, resource: Term<'p>, bytes: *const [u8]) -> Term<'p> {
        assert!(resource.is_kind(Kind::Resource));
        let end = bytes.len().checked_mul(8).unwrap_or_else(|| out_of_memory());
        let data = bytes.cast::<u8>().cast_mut();
        self.view(Kind::BitsView, Span { start: 0, end, data, owner: resource })
    }

    /// A binary that takes over the vector, in place of copying it.
    pub fn adopted_binary(self, mut bytes: Vec<u8>) -> Term<'p> {
        let length = bytes.len();
        bytes.reserve_exact(WORD_BYTES);
        bytes.extend([0; WORD_BYTES]);
        let data = std::ptr::slice_from_raw_parts(bytes.as_ptr(), length);
        // SAFETY: the resource owns the vector, which nothing changes, and that has a word more.
        unsafe { self.resource_binary(self.new_resource(Adopted { _bytes: bytes }, length), data) }
    }

    /// A bit string of `length` bits. `fill` gets zeroed bytes, and must leave unused bits zero.
    #[inline]
    pub fn bits_with(self, length: usize, fill: impl FnOnce(&mut [u8])) -> Term<'p> {
        let bytes = length.div_ceil(8);
        if bytes > MAX_HEAP_BYTES {
            // SAFETY: the buffer is new, and has that many bytes.
            unsafe {
                let (term, data) = self.shared_bits(bytes, length);
                fill(zeroed(data, bytes));
                return term;
            }
        }
        let size = heap_bits_words(length);
        // SAFETY: the words are written below.
        let (term, words) = unsafe { self.boxed(Kind::HeapBits, size) };
        // SAFETY: the object is new, and has a word for the length and then whole words of data.
        fill(unsafe {
            words.write(length);
            &mut zeroed(words.add(1).cast(), (size - 1) * WORD_BYTES)[..bytes]
        });
        term
    }

    #[inline]
    pub fn binary(self, bytes: &[u8]) -> Term<'p> {
        let mut builder = BinaryBuilder::new(self, bytes.len());
        builder.push(bytes);
        builder.finish()
    }

    /// The top `length` bits of a word that has zeros below them.
    #[inline(always)]
    pub fn word_bits(self, word: usize, length: usize) -> Term<'p> {
        if length == 0 {
            return self.binary(&[]);
        }
        assert!(length <= 8 * WORD_BYTES);
        // SAFETY: the words are written below.
        let (term, words) = unsafe { self.boxed(Kind::HeapBits, 2) };
        // SAFETY: the object has these two words.
        unsafe { words.cast::<[usize; 2]>().write([length, word.to_be()]) };
        term
    }

    /// A copy of these bits that shares nothing.
    #[inline]
    pub fn bits(self, bits: Bits<'_>) -> Term<'p> {
        match bits.as_bytes() {
            Some(bytes) => self.binary(bytes),
            None => self.bits_with(bits.length, |copy| bits.copy_to(copy)),
        }
    }

    /// A new match context at the start of a bit string.
    #[inline]
    pub fn match_context(self, bits: Term<'p>) -> Option<Term<'p>> {
        Some(self.view(Kind::MatchContext, bits.span()?))
    }
}
