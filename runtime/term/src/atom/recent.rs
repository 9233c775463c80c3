//! Each thread's caches from texts to atoms and back. Programs convert the same few again and
//! again, and a hit here needs neither the hash of the text nor a walk through three tables.

use std::cell::Cell;

use joist_abi::atom::first_place;

const SLOTS: usize = 256;

#[inline(always)]
pub fn text_of(word: usize) -> Option<&'static str> {
    thread_local! {
        static CACHE: [Cell<(usize, Option<&'static str>)>; SLOTS] =
            const { [const { Cell::new((0, None)) }; SLOTS] };
    }
    CACHE.with(|cache| {
        let slot = &cache[first_place(word as u64, SLOTS)];
        if slot.get().0 != word {
            slot.set((word, Some(super::text_of(word)?)));
        }
        slot.get().1
    })
}

/// A text of up to 16 bytes: its two ends, which cover it, and its length.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key([u64; 2], usize);

impl Key {
    #[inline(always)]
    pub fn of(text: &str) -> Option<Self> {
        let bytes = text.as_bytes();
        let ends = match bytes.len() {
            8..=16 => [bytes.first_chunk()?, bytes.last_chunk()?].map(|it| u64::from_le_bytes(*it)),
            4..8 => {
                [bytes.first_chunk()?, bytes.last_chunk()?].map(|it| u32::from_le_bytes(*it).into())
            }
            length @ 1..4 => {
                [u64::from(bytes[0]) << 8 | u64::from(bytes[length / 2]), bytes[length - 1].into()]
            }
            _ => return None,
        };
        Some(Self(ends, bytes.len()))
    }

    #[inline(always)]
    fn with_slot<R>(self, action: impl FnOnce(&Cell<(Self, usize)>) -> R) -> R {
        thread_local! {
            static CACHE: [Cell<(Key, usize)>; SLOTS] =
                const { [const { Cell::new((Key([0; 2], 0), 0)) }; SLOTS] };
        }
        let hash = (self.0[0] ^ self.0[1].rotate_left(21)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        CACHE.with(|cache| action(&cache[(hash >> (u64::BITS - SLOTS.ilog2())) as usize]))
    }

    /// The word of the text's atom.
    #[inline(always)]
    pub fn find(self) -> Option<usize> {
        let (key, word) = self.with_slot(Cell::get);
        (key == self).then_some(word)
    }

    #[inline]
    pub fn note(self, word: usize) {
        self.with_slot(|slot| slot.set((self, word)));
    }
}
