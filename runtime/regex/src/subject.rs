//! The tests on a subject that need no backtracking: anchors, line breaks and backreferences.

use std::ops::Range;

use crate::properties::{CaseFolding, grapheme_length, is_word};
use crate::search::SearchOptions;
use crate::settings::{Newline, Settings};
use crate::syntax::Anchor;
use crate::text::Text;

pub struct Subject<'a> {
    pub text: Text<'a>,
    settings: &'a Settings,
    options: &'a SearchOptions,
}

impl<'a> Subject<'a> {
    pub fn new(bytes: &'a [u8], settings: &'a Settings, options: &'a SearchOptions) -> Self {
        Self { text: Text::new(bytes, settings), settings, options }
    }

    pub fn is_at(&self, anchor: Anchor, position: usize) -> bool {
        let text = &self.text;
        let end = text.bytes.len();
        let ends_last_line = || position == end || text.newline_end(position) == Some(end);
        let words_around = |unicode: bool| {
            let is_word_at =
                |at| text.character(at).is_some_and(|(code, _)| is_word(code, unicode));
            (text.previous(position).is_some_and(is_word_at), is_word_at(position))
        };
        match anchor {
            Anchor::SubjectStart => position == 0,
            Anchor::SearchStart => position == self.options.offset,
            Anchor::SubjectEnd => position == end,
            Anchor::LastLineEnd => ends_last_line(),
            Anchor::Caret { .. } if position == 0 => !self.options.not_line_start,
            Anchor::Caret { multiline } => {
                multiline && position < end && text.follows_newline(position)
            }
            Anchor::Dollar { .. } if position == end => !self.options.not_line_end,
            Anchor::Dollar { multiline: true } => text.newline_end(position).is_some(),
            Anchor::Dollar { multiline: false } => {
                !self.options.not_line_end && !self.settings.dollar_end_only && ends_last_line()
            }
            Anchor::WordBoundary { negated, unicode } => {
                let (before, after) = words_around(unicode);
                (before == after) == negated
            }
            Anchor::WordStart { unicode } => words_around(unicode) == (false, true),
            Anchor::WordEnd { unicode } => words_around(unicode) == (true, false),
            Anchor::NotAtNewline => text.newline_end(position).is_none(),
        }
    }

    /// `\R`.
    pub fn line_break_end(&self, position: usize) -> Option<usize> {
        let newline = if self.settings.only_crlf_breaks { Newline::AnyCrLf } else { Newline::Any };
        Text { newline, ..self.text }.newline_end(position)
    }

    /// `\X`.
    pub fn grapheme_end(&self, position: usize) -> Option<usize> {
        Some(position + grapheme_length(self.characters(position..self.text.bytes.len()))?)
    }

    /// Where the text of `earlier` ends, if it is repeated at `position`.
    pub fn backreference_end(
        &self,
        earlier: Range<usize>,
        position: usize,
        folding: CaseFolding,
    ) -> Option<usize> {
        let bytes = self.text.bytes;
        if bytes[position..].starts_with(bytes.get(earlier.clone())?) {
            return Some(position + earlier.len());
        }
        self.characters(earlier).try_fold(position, |position, (expected, _)| {
            let (found, length) = self.text.character(position)?;
            folding.equal(expected, found).then_some(position + length)
        })
    }

    fn characters(&self, mut range: Range<usize>) -> impl Iterator<Item = (u32, usize)> {
        std::iter::from_fn(move || {
            let character = self.text.character(range.start).filter(|_| !range.is_empty())?;
            range.start += character.1;
            Some(character)
        })
    }
}
