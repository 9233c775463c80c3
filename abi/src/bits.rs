//! Bit strings, as far as generated code reads and writes them itself.
//!
//! Code reads a field by loading the whole word that starts at its first byte. So one word past
//! the last byte of every bit string must be readable, wherever the bytes lie.

/// A bit string of up to this many bytes is copied onto the heap; a longer one is shared.
pub const MAX_HEAP_BYTES: usize = 64;

/// Bits `start..end` of the bytes at `data`. A heap bit string has its size where a view has `end`.
#[repr(C)]
pub struct View<Word> {
    pub header: Word,
    pub end: Word,
    pub start: Word,
    /// When the owner is a heap bit string, its first byte: the collector then moves this with it.
    pub data: Word,
    /// The term that keeps the bytes alive: a heap bit string, a shared-bytes handle, a resource,
    /// or the empty list when the bytes are static.
    pub owner: Word,
}

/// What lies just before the bytes of a writable view. Such a view starts at bit 0. It may be
/// extended, within the capacity, if it ends where the buffer's used bits do.
#[repr(C)]
pub struct Room<Word> {
    /// In bytes.
    pub capacity: Word,
    /// How many bits have been given out. Those never change.
    pub used_bits: Word,
}

/// The words of a [`View`], with its header.
pub const VIEW_WORDS: usize = 5;

/// A field's least significant byte comes first. The front end has already resolved `native`.
pub const LITTLE: i64 = 1;
/// A field is read as two's complement.
pub const SIGNED: i64 = 2;
/// An earlier test has shown that the field's bits are there, so the match cannot fail.
pub const ENSURED: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SegmentKind {
    Integer,
    Float,
    /// The first `size` units of a bit string.
    Bits,
    /// A whole bit string, whose size must be a multiple of the unit.
    AllBits,
    /// As [`SegmentKind::AllBits`], first in its construction, and worth extending in place.
    Append,
    /// As [`SegmentKind::Append`], where nothing else refers to the bit string.
    PrivateAppend,
    Utf8,
    Utf16,
    Utf32,
}

/// What is fixed about one segment of a construction. It travels as a small integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub kind: SegmentKind,
    pub little: bool,
    /// From 0 to 256.
    pub unit: u16,
    /// The segment's number in the source, for error reports. It saturates.
    pub number: u16,
}

impl Segment {
    const MAX_NUMBER: u16 = (1 << 15) - 1;

    pub fn encode(self) -> i64 {
        let number = i64::from(self.number.min(Self::MAX_NUMBER));
        self.kind as i64 | i64::from(self.little) << 4 | i64::from(self.unit) << 5 | number << 14
    }

    #[inline]
    pub fn decode(code: i64) -> Option<Self> {
        use SegmentKind::*;
        let kinds = [Integer, Float, Bits, AllBits, Append, PrivateAppend, Utf8, Utf16, Utf32];
        Some(Self {
            kind: *kinds.get(code as usize & 0xF)?,
            little: code & (1 << 4) != 0,
            unit: (code >> 5) as u16 & 0x1FF,
            number: (code >> 14) as u16,
        })
    }
}
