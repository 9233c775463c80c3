//! Blocks of words, for heaps and stacks.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use joist_sys::exit::out_of_memory;

use super::literal::Range;
use crate::repr::layout::WORD_BYTES;
use crate::testing::stress;

/// How many words of a freed block `JOIST_STRESS=collect` overwrites. The rest of a large block is
/// rarely touched.
const POISON_WORDS: usize = 1 << 16;

/// Uninitialised words, and one readable word of padding, since reads of bit strings may overrun.
pub struct Block {
    start: NonNull<usize>,
    words: usize,
}

impl Default for Block {
    #[inline]
    fn default() -> Self {
        Self { start: NonNull::dangling(), words: 0 }
    }
}

impl Block {
    #[inline]
    fn layout(words: usize) -> Layout {
        Layout::array::<usize>(words.saturating_add(1)).unwrap_or_else(|_| out_of_memory())
    }

    #[inline]
    pub fn new(words: usize) -> Self {
        if words == 0 {
            return Self::default();
        }
        // SAFETY: the layout is not empty.
        let start = unsafe { alloc::alloc(Self::layout(words)) };
        Self { start: NonNull::new(start.cast()).unwrap_or_else(|| out_of_memory()), words }
    }

    /// A block of at least `words` whose allocation, with the padding, is a power of two.
    #[inline]
    pub fn rounded(words: usize) -> Self {
        Self::new((words + 1).next_power_of_two() - 1)
    }

    #[inline]
    pub fn start(&self) -> usize {
        self.start.as_ptr() as usize
    }

    #[inline]
    pub fn end(&self) -> usize {
        self.start() + self.words * WORD_BYTES
    }

    #[inline]
    pub fn range(&self) -> Range {
        Range { start: self.start(), bytes: self.words * WORD_BYTES }
    }

    #[inline]
    pub fn words(&self) -> usize {
        self.words
    }
}

impl Drop for Block {
    #[inline]
    fn drop(&mut self) {
        if self.words != 0 {
            // SAFETY: the words are ours, and about to be freed.
            unsafe { stress::poison(self.start.as_ptr(), self.words.min(POISON_WORDS)) };
            // SAFETY: the block was allocated with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr().cast(), Self::layout(self.words)) };
        }
    }
}
