//! A hash table from words to texts in static data, laid out as the compiler writes a program's.

use joist_abi::atom::first_place;

/// Open-addressed, with 0 for an empty slot.
#[derive(Clone, Copy)]
pub struct StaticTable {
    words: &'static [usize],
    offsets: &'static [u32],
    texts: *const u8,
}

// SAFETY: the texts are never written.
unsafe impl Sync for StaticTable {}
// SAFETY: as above.
unsafe impl Send for StaticTable {}

impl StaticTable {
    pub(super) const EMPTY: Self = Self { words: &[], offsets: &[], texts: std::ptr::null() };

    /// # Safety
    /// The three arguments are laid out as [`joist_abi::program::Program`] says.
    pub const unsafe fn new(
        words: &'static [usize],
        offsets: &'static [u32],
        texts: *const u8,
    ) -> Self {
        Self { words, offsets, texts }
    }

    #[inline]
    const fn place(&self, word: usize) -> Option<usize> {
        if self.words.is_empty() {
            return None;
        }
        let place = probe(self.words, word);
        if self.words[place] == word { Some(place) } else { None }
    }

    pub(super) const fn contains(&self, word: usize) -> bool {
        self.place(word).is_some()
    }

    pub(super) fn words(&self) -> impl Iterator<Item = usize> {
        self.words.iter().copied().filter(|word| *word != 0)
    }

    #[inline]
    pub(super) fn text(&self, word: usize) -> Option<&'static str> {
        let offset = self.offsets[self.place(word)?] as usize;
        // SAFETY: at each offset lie a length and that many bytes of UTF-8.
        unsafe {
            let start = self.texts.add(offset);
            let length = u16::from_le_bytes(start.cast::<[u8; 2]>().read());
            Some(str::from_utf8_unchecked(std::slice::from_raw_parts(start.add(2), length.into())))
        }
    }
}

/// The index of the slot that holds this word, or else of the empty slot where it belongs.
#[inline]
pub(super) const fn probe(words: &[usize], word: usize) -> usize {
    let mut place = first_place(word as u64, words.len());
    while words[place] != word && words[place] != 0 {
        place = (place + 1) & (words.len() - 1);
    }
    place
}
