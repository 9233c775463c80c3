//! Blocks of words, for heaps and stacks.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

use super::literal::Range;
use crate::process::Settings;
use crate::term::layout::WORD_BYTES;
use joist_sys::exit::out_of_memory;

/// How much of a freed block a test run overwrites. The rest of a large one is rarely touched.
const POISON_WORDS: usize = 1 << 16;

/// Uninitialised words. One more word after them can be read, as bit strings need.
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

    /// A block of at least `words` that wastes nothing in an allocation of a power of two.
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
            if Settings::get().always_collect {
                // SAFETY: the words are ours. Each now looks like a pointer that leads nowhere.
                unsafe { self.start.write_bytes(0xDE, self.words.min(POISON_WORDS)) };
            }
            // SAFETY: the block was allocated with this layout.
            unsafe { alloc::dealloc(self.start.as_ptr().cast(), Self::layout(self.words)) };
        }
    }
}
