//! How a term is laid out in a word and on the heap.
//!
//! | Low bits | Meaning |
//! |---|---|
//! | `00` | small integer, shifted left by two, so that sums need no untagging |
//! | `01` | pointer to a list cell: head and tail, with no header |
//! | `10` | pointer to a header and the words that it counts |
//! | `0011` | atom |
//! | `1011` | another immediate, told apart by its low byte |
//! | `111` | header: never a term, so a heap can be scanned word by word |
//!
//! Every value has one representation: an integer that fits a small is a small, and a map of up
//! to [`MAX_SMALL_MAP`] keys is a small map. Bit strings are the exception.

pub const TAG_BITS: u32 = 2;
pub const TAG_MASK: u64 = 0b11;
pub const TAG_SMALL: u64 = 0b00;
pub const TAG_CONS: u64 = 0b01;
pub const TAG_BOXED: u64 = 0b10;
pub const TAG_IMMEDIATE: u64 = 0b11;

pub const ATOM_TAG_BITS: u32 = 4;
pub const ATOM_MASK: u64 = 0b1111;
pub const TAG_ATOM: u64 = 0b0011;

/// Local pids and ports keep their number above this many bits.
pub const BYTE_TAG_BITS: u32 = 8;
pub const BYTE_TAG_MASK: u64 = 0xFF;
pub const TAG_PID: u64 = 0x0B;
pub const TAG_PORT: u64 = 0x1B;

/// The empty list.
pub const NIL: u64 = 0x2B;
/// Not a term: what a native or a service returns when it fails.
pub const NONE: u64 = 0x3B;
/// Not a term: the collector's mark in the head of a list cell that has moved.
pub const MOVED: u64 = 0x4B;

pub const HEADER_MASK: u64 = 0b111;
pub const TAG_HEADER: u64 = 0b111;
pub const HEADER_KIND_SHIFT: u32 = 3;
pub const HEADER_SIZE_SHIFT: u32 = 8;

pub const MAX_SMALL_MAP: usize = 32;
pub const MAX_TUPLE_ARITY: usize = (1 << 24) - 1;

/// What a boxed term is. The kinds of one Erlang type are neighbours, so that a type test is one
/// range check on the header's low byte. Where no layout is given, only the runtime knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Kind {
    /// The elements.
    Tuple,
    /// Eight bytes, aligned to a word only. Always finite.
    Float,
    /// The magnitude in words, least significant first, with no leading zero.
    PositiveBig,
    /// As [`Kind::PositiveBig`].
    NegativeBig,
    /// The address of an [`Entry`](crate::code::Entry), then the captured terms.
    Fun,
    /// A tuple of the keys in map-key order, then the values in the same order.
    SmallMap,
    /// The number of keys as a small integer, then the runtime's own words.
    HashMap,
    /// The size in bits as a raw word, then the bytes. Unused bits of the last byte are zero.
    HeapBits,
    /// A [`View`](crate::bits::View) of bytes that lie elsewhere.
    BitsView,
    /// A [`View`](crate::bits::View) that an append may extend in place.
    WritableBits,
    /// A [`View`](crate::bits::View) whose start advances as a match goes on. It has identity.
    MatchContext,
    Reference,
    /// A reference that owns something outside the heap, such as a table or a file.
    Resource,
    ExternalReference,
    ExternalPid,
    ExternalPort,
    NativeRecord,
    /// An inner node of a hashed map.
    HashNode,
    /// The heap's handle on a reference-counted buffer.
    SharedBytes,
    /// A stack trace that has not been turned into a list yet.
    RawTrace,
}

impl Kind {
    /// The low byte of every header of this kind.
    #[inline(always)]
    pub const fn header_byte(self) -> u8 {
        ((self as u8) << HEADER_KIND_SHIFT) | TAG_HEADER as u8
    }

    /// The header of an object that has `words` words after it.
    #[inline(always)]
    pub const fn header(self, words: usize) -> u64 {
        ((words as u64) << HEADER_SIZE_SHIFT) | self.header_byte() as u64
    }
}

/// The word of a small integer. On a 32-bit target, its low half.
#[inline(always)]
pub const fn small(value: i64) -> u64 {
    (value << TAG_BITS) as u64
}
