//! A few patterns as they were given. For a short subject, preparing them takes longer than trying
//! each.

use std::ops::Range;

use crate::prelude::*;

const MAX_PATTERNS: usize = 32;

pub(super) struct FewPatterns<'a> {
    texts: [&'a [u8]; MAX_PATTERNS],
    count: usize,
    /// A bit for each byte that one of them starts with.
    first_bytes: [u32; 8],
}

impl<'a> FewPatterns<'a> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { texts: [&[]; MAX_PATTERNS], count: 0, first_bytes: [0; 8] }
    }

    /// `None` unless the term is a list of a few patterns that start at whole bytes.
    #[inline]
    pub fn fill(&mut self, list: Term<'a>) -> Option<()> {
        let mut patterns = list.iter();
        for (place, pattern) in self.texts.iter_mut().zip(&mut patterns) {
            *place = pattern.as_bits()?.as_bytes()?;
            let first = usize::from(*place.first()?);
            self.first_bytes[first / 32] |= 1 << (first % 32);
            self.count += 1;
        }
        (self.count > 0 && patterns.rest().is_nil()).then_some(())
    }

    /// The leftmost match, and of those the longest.
    #[inline]
    pub fn find(&self, bytes: &[u8]) -> Option<Range<usize>> {
        (0..bytes.len()).find_map(|at| Some(at..at + self.longest_at(&bytes[at..])?))
    }

    #[inline(always)]
    fn longest_at(&self, bytes: &[u8]) -> Option<usize> {
        let first = bytes[0];
        if self.first_bytes[usize::from(first / 32)] >> (first % 32) & 1 == 0 {
            return None;
        }
        let is_there =
            |text: &&&[u8]| text[0] == first && (text.len() == 1 || bytes.starts_with(text));
        self.texts[..self.count].iter().filter(is_there).map(|text| text.len()).max()
    }
}
