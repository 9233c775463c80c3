//! The way to a key in a trie: one digit of its hash for each level, from the top.
//!
//! The digits of the first levels come from a sample of the key, which takes constant time however
//! large the key is. The whole is hashed only if its sample does not tell it from the other keys.

use super::trie::DIGIT_BITS;
use crate::repr::Term;

/// The levels whose digits come from the sample.
pub(super) const SAMPLED_LEVELS: u32 = 6;
const UNSAMPLED_BITS: u64 = u64::MAX >> (SAMPLED_LEVELS * DIGIT_BITS);

#[inline(always)]
pub(super) fn digit(hash: u64, level: u32) -> usize {
    (hash << (level * DIGIT_BITS) >> (u64::BITS - DIGIT_BITS)) as usize
}

pub(super) struct Path<'k> {
    key: Term<'k>,
    hash: u64,
    /// If not, only the digits of the sampled levels are right.
    is_whole: bool,
}

impl<'k> Path<'k> {
    #[inline(always)]
    pub(super) fn of(key: Term<'k>) -> Self {
        let (hash, is_whole) = key.hash_sample();
        Self { key, hash, is_whole }
    }

    /// A hash whose digits are right at least down to this level.
    #[inline(always)]
    pub(super) fn down_to(&mut self, level: u32) -> u64 {
        if level >= SAMPLED_LEVELS && !self.is_whole {
            (self.hash, self.is_whole) = (complete(self.hash, self.key), true);
        }
        self.hash
    }

    #[inline(always)]
    pub(super) fn digit(&mut self, level: u32) -> usize {
        digit(self.down_to(level), level)
    }
}

#[cold]
fn complete(sample: u64, key: Term<'_>) -> u64 {
    sample & !UNSAMPLED_BITS | key.hash_exact() & UNSAMPLED_BITS
}
