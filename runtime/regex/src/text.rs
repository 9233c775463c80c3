//! Reads characters and newlines from a pattern or a subject, as bytes or as UTF-8.
//!
//! Nothing here relies on valid UTF-8 or on being at a character boundary: `\C` can stop inside a
//! character, and a lookbehind can read the unvalidated text before the search's offset.

use crate::set::CharSet;
use crate::settings::{Newline, Settings};

#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    pub utf8: bool,
    pub newline: Newline,
}

impl<'a> Text<'a> {
    #[inline]
    pub fn new(bytes: &'a [u8], settings: &Settings) -> Self {
        Self { bytes, utf8: settings.utf8, newline: settings.newline }
    }

    /// The character that starts here, and its length.
    #[inline]
    pub fn character(&self, position: usize) -> Option<(u32, usize)> {
        let first = *self.bytes.get(position)?;
        if first < 0xC0 || !self.utf8 {
            return Some((first.into(), 1));
        }
        let length = first.leading_ones() as usize;
        let rest = self.bytes.get(position + 1..position + length)?;
        let lead = u32::from(first) & 0x7F >> length;
        Some((rest.iter().fold(lead, |code, &byte| code << 6 | u32::from(byte & 0x3F)), length))
    }

    pub fn is_boundary(&self, position: usize) -> bool {
        !self.utf8 || self.bytes.get(position).is_none_or(|byte| byte & 0xC0 != 0x80)
    }

    /// Where the character before this position starts.
    #[inline]
    pub fn previous(&self, position: usize) -> Option<usize> {
        (0..position).rfind(|&start| self.is_boundary(start))
    }

    /// Where the character at this position ends; one past the end, if there is none.
    #[inline]
    pub fn next(&self, position: usize) -> usize {
        position + self.character(position).map_or(1, |(_, length)| length)
    }

    /// The end of the character here, if it is in the set.
    #[inline]
    pub fn take(&self, position: usize, set: &CharSet) -> Option<usize> {
        let (character, length) = self.character(position)?;
        set.contains(character).then_some(position + length)
    }

    /// Consumes at most `limit` characters of the set. Returns their end and their number.
    #[inline]
    pub fn take_many(&self, mut position: usize, set: &CharSet, limit: usize) -> (usize, usize) {
        if !self.utf8 {
            let candidates = &self.bytes[position..];
            let candidates = &candidates[..limit.min(candidates.len())];
            let count = candidates.iter().take_while(|&&byte| set.contains(byte.into())).count();
            return (position + count, count);
        }
        let mut count = 0;
        while count < limit
            && let Some(end) = self.take(position, set)
        {
            (position, count) = (end, count + 1);
        }
        (position, count)
    }

    /// The end of the newline that starts here.
    pub fn newline_end(&self, position: usize) -> Option<usize> {
        let (character, length) = self.character(position)?;
        if self.newline.includes_crlf() && self.bytes[position..].starts_with(b"\r\n") {
            return Some(position + 2);
        }
        self.is_newline(character).then_some(position + length)
    }

    pub fn follows_newline(&self, position: usize) -> bool {
        if self.newline == Newline::CrLf {
            return self.bytes[..position].ends_with(b"\r\n");
        }
        let before = self.previous(position).and_then(|start| self.character(start));
        before.is_some_and(|(character, _)| self.is_newline(character))
    }

    fn is_newline(&self, character: u32) -> bool {
        newline_characters(self.newline)
            .iter()
            .any(|range| (range.0..=range.1).contains(&character))
    }
}

/// The characters that are a newline by themselves.
pub fn newline_characters(newline: Newline) -> &'static [(u32, u32)] {
    match newline {
        Newline::Cr => &[(0x0D, 0x0D)],
        Newline::Lf => &[(0x0A, 0x0A)],
        Newline::CrLf => &[],
        Newline::Nul => &[(0, 0)],
        Newline::AnyCrLf => &[(0x0A, 0x0A), (0x0D, 0x0D)],
        Newline::Any => &[(0x0A, 0x0D), (0x85, 0x85), (0x2028, 0x2029)],
    }
}
