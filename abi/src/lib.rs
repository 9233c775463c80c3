//! The contract between generated code and the runtime: the layouts of terms, frames, processes
//! and static tables, and the services that code may call.
//!
//! Each layout is written once. A record is generic over its word, so the runtime reads it with
//! `usize` and the compiler measures it for any target with [`offset!`] and [`size!`].
//!
//! This crate is internal to joist and changes without notice.

#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod atom;
pub mod bits;
pub mod bytecode;
pub mod code;
pub mod context;
pub mod profile;
pub mod program;
pub mod service;
pub mod symbol;
pub mod term;

/// The size of a machine word on the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WordSize {
    Bits32,
    Bits64,
}

impl WordSize {
    /// The word size of the machine that this code runs on. Only the runtime may use it.
    pub const NATIVE: Self = if usize::BITS == 64 { Self::Bits64 } else { Self::Bits32 };

    #[inline(always)]
    pub const fn bytes(self) -> usize {
        match self {
            Self::Bits32 => 4,
            Self::Bits64 => 8,
        }
    }

    #[inline(always)]
    pub const fn bits(self) -> u32 {
        self.bytes() as u32 * 8
    }

    /// The largest integer that needs no heap.
    #[inline(always)]
    pub const fn max_small(self) -> i64 {
        (1 << (self.bits() - term::TAG_BITS - 1)) - 1
    }

    /// The smallest integer that needs no heap.
    #[inline(always)]
    pub const fn min_small(self) -> i64 {
        -self.max_small() - 1
    }
}

/// The byte offset of a record's field on a target: `offset!(word_size, Entry, arity)`.
#[macro_export]
macro_rules! offset {
    ($word:expr, $record:ident, $($field:ident).+) => {
        match $word {
            $crate::WordSize::Bits32 => ::core::mem::offset_of!($record<u32>, $($field).+),
            $crate::WordSize::Bits64 => ::core::mem::offset_of!($record<u64>, $($field).+),
        }
    };
}

/// The size in bytes of a record on a target: `size!(word_size, Entry)`.
#[macro_export]
macro_rules! size {
    ($word:expr, $record:ident) => {
        match $word {
            $crate::WordSize::Bits32 => ::core::mem::size_of::<$record<u32>>(),
            $crate::WordSize::Bits64 => ::core::mem::size_of::<$record<u64>>(),
        }
    };
}
