//! An atom's word is a fixed function of its text, so that library objects serve every program
//! and the runtime can match on atoms as constants.
//!
//! A 64-bit word holds the first three characters above a hash of the whole text: two atoms whose
//! prefixes differ are ordered as their words are. A 32-bit word holds only the hash.
//! Of two atoms with one word, the one entered later takes [`next`] until it finds a free word.

use crate::WordSize;
use crate::term::{ATOM_TAG_BITS, TAG_ATOM};

const PREFIX_CHARACTERS: usize = 3;
const CHARACTER_BITS: u32 = 7;
const HIGHEST_CHARACTER: u8 = (1 << CHARACTER_BITS) - 1;

/// The bits of a 64-bit atom from this one up are its prefix.
pub const PREFIX_SHIFT: u32 = 64 - PREFIX_CHARACTERS as u32 * CHARACTER_BITS;

/// The word that an atom has unless another atom took it first.
pub const fn word(text: &str, size: WordSize) -> u64 {
    let hashed = (hash(text.as_bytes()) & hash_mask(size)) | TAG_ATOM;
    match size {
        WordSize::Bits32 => hashed,
        WordSize::Bits64 => (prefix(text.as_bytes()) << PREFIX_SHIFT) | hashed,
    }
}

/// The first character of a 64-bit atom, if that is in ASCII.
#[inline(always)]
pub const fn first_character(word: u64) -> u8 {
    (word >> (64 - CHARACTER_BITS)) as u8
}

/// The word to try after `taken`. It has the same prefix.
#[inline(always)]
pub const fn next(taken: u64, size: WordSize) -> u64 {
    let mask = hash_mask(size);
    (taken & !mask) | (taken.wrapping_add(1 << ATOM_TAG_BITS) & mask)
}

/// Where the search for `word` starts in an open-addressed table whose length is a power of two.
/// It goes on to the following places, wrapping, until it meets the word or a zero.
#[inline(always)]
pub const fn first_place(word: u64, table_length: usize) -> usize {
    (word >> ATOM_TAG_BITS) as usize & (table_length - 1)
}

const fn hash_mask(size: WordSize) -> u64 {
    let end = match size {
        WordSize::Bits32 => 32,
        WordSize::Bits64 => PREFIX_SHIFT,
    };
    (1 << end) - (1 << ATOM_TAG_BITS)
}

/// FNV-1a, then a mix that brings its high bits down.
const fn hash(bytes: &[u8]) -> u64 {
    let mut state: u64 = 0xCBF2_9CE4_8422_2325;
    let mut index = 0;
    while index < bytes.len() {
        state = (state ^ bytes[index] as u64).wrapping_mul(0x0100_0000_01B3);
        index += 1;
    }
    state = (state ^ (state >> 32)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    state ^ (state >> 29)
}

/// From the first character that does not fit, every place is the highest value: what follows
/// such a character must not decide the order.
const fn prefix(bytes: &[u8]) -> u64 {
    let mut prefix = 0;
    let mut saturated = false;
    let mut index = 0;
    while index < PREFIX_CHARACTERS {
        let byte = if index < bytes.len() { bytes[index] } else { 0 };
        saturated |= byte >= HIGHEST_CHARACTER;
        let character = if saturated { HIGHEST_CHARACTER } else { byte };
        prefix = (prefix << CHARACTER_BITS) | character as u64;
        index += 1;
    }
    prefix
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::ATOM_MASK;

    #[test]
    fn prefixes_never_contradict_the_order_of_texts() {
        let sorted = ["", "\0", "A", "a", "ab", "abc", "abcd", "b", "\x7Fz", "éz", "üa", "配"];
        let prefixes = sorted.map(|text| word(text, WordSize::Bits64) >> PREFIX_SHIFT);
        assert!(prefixes.is_sorted());
    }

    #[test]
    fn a_displaced_atom_keeps_its_tag_and_prefix() {
        let last = word("ok", WordSize::Bits64) | hash_mask(WordSize::Bits64);
        let displaced = next(last, WordSize::Bits64);
        assert_ne!(displaced, last);
        assert_eq!(displaced & ATOM_MASK, TAG_ATOM);
        assert_eq!(displaced >> PREFIX_SHIFT, last >> PREFIX_SHIFT);
    }
}
