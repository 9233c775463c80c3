//! Tries a program at one starting position after another.

use crate::matcher::{Input, Matcher, Outcome};
use crate::program::Program;
use crate::subject::Subject;
use crate::text::Text;

/// Twice PCRE2's default for both limits. A choice takes up to two steps here where it takes one
/// there, and a match that OTP finds must not become `nomatch`.
const DEFAULT_LIMIT: usize = 20_000_000;

/// Bytes that can be skipped for the price of one instruction.
const BYTES_PER_FUEL: usize = 16;

/// The options of one search.
#[derive(Clone, Copy, Debug)]
pub struct SearchOptions {
    /// The first position to try. Lookbehinds still see what comes before it.
    pub offset: usize,
    /// Only the offset is tried.
    pub anchored: bool,
    /// `^` does not match at the start of the subject.
    pub not_line_start: bool,
    /// `$` does not match at the end of the subject.
    pub not_line_end: bool,
    /// An empty match does not count.
    pub not_empty: bool,
    /// An empty match at the offset does not count.
    pub not_empty_at_start: bool,
    /// Bounds the steps, which are forks, calls and backtracks, taken from one starting position.
    pub match_limit: usize,
    /// Bounds the size of the backtracking stack.
    pub depth_limit: usize,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            offset: 0,
            anchored: false,
            not_line_start: false,
            not_line_end: false,
            not_empty: false,
            not_empty_at_start: false,
            match_limit: DEFAULT_LIMIT,
            depth_limit: DEFAULT_LIMIT,
        }
    }
}

impl SearchOptions {
    pub(crate) fn refuses_empty_match(&self, position: usize) -> bool {
        self.not_empty || (self.not_empty_at_start && position == self.offset)
    }
}

/// The limit that a search has reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// [`SearchOptions::match_limit`].
    Steps,
    /// [`SearchOptions::depth_limit`].
    Depth,
}

/// How a call of [`Search::advance`] ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// The matcher holds the captures.
    Matched,
    /// The subject has no match.
    NoMatch,
    /// The search gave up.
    Exceeded(Limit),
    /// The matcher ran out of fuel. Refill it and advance again to continue.
    Paused,
}

/// A search for the first match in a subject, which can be paused and resumed.
pub struct Search {
    options: SearchOptions,
    position: usize,
    last_start: usize,
    /// Where the pattern's required byte was last seen.
    required_at: Option<usize>,
    is_within_attempt: bool,
}

impl Search {
    /// The caller checks that the offset is at most the subject's length. In UTF-8 mode it also
    /// checks that the offset is at a character boundary and that what follows is valid.
    pub fn new(program: &Program, subject: &[u8], mut options: SearchOptions) -> Self {
        let settings = &program.settings;
        options.not_empty |= settings.not_empty;
        options.not_empty_at_start |= settings.not_empty_at_start;
        options.match_limit = options.match_limit.min(settings.match_limit.unwrap_or(usize::MAX));
        options.depth_limit = options.depth_limit.min(settings.depth_limit.unwrap_or(usize::MAX));
        let text = Text::new(subject, settings);
        let last_start = if options.anchored || settings.anchored || program.start.anchored {
            options.offset
        } else if settings.first_line {
            let ends_line = |&at: &usize| text.is_boundary(at) && text.newline_end(at).is_some();
            (options.offset..subject.len()).find(ends_line).unwrap_or(subject.len())
        } else {
            subject.len()
        };
        let position = options.offset;
        Self { options, position, last_start, required_at: None, is_within_attempt: false }
    }

    /// Searches until there is a result or the fuel runs out. Every call must pass the program and
    /// the subject that the search was made for, and the same matcher.
    pub fn advance(
        &mut self,
        program: &Program,
        subject: &[u8],
        matcher: &mut Matcher,
    ) -> Progress {
        let options = &self.options.clone();
        let subject = Subject::new(subject, &program.settings, options);
        let input = Input { program, subject, options };
        let text = &input.subject.text;
        loop {
            let outcome = if std::mem::take(&mut self.is_within_attempt) {
                matcher.resume(&input)
            } else if matcher.fuel < 0 {
                return Progress::Paused;
            } else {
                let Some(start) = self.next_candidate(program, text) else {
                    return Progress::NoMatch;
                };
                matcher.fuel -= ((start - self.position) / BYTES_PER_FUEL) as isize;
                self.position = start;
                matcher.start(&input, start)
            };
            match outcome {
                Outcome::Matched => return Progress::Matched,
                Outcome::Abandoned => return Progress::NoMatch,
                Outcome::Exceeded(limit) => return Progress::Exceeded(limit),
                Outcome::Paused => {
                    self.is_within_attempt = true;
                    return Progress::Paused;
                }
                Outcome::Failed(least) => self.pass_failure(program, text, least),
            }
        }
    }

    fn next_candidate(&mut self, program: &Program, text: &Text<'_>) -> Option<usize> {
        if self.position > self.last_start {
            return None;
        }
        let start = &program.start;
        let candidates = &text.bytes[self.position..text.bytes.len().min(self.last_start + 1)];
        let skipped = match (start.first_byte, &start.first_bytes) {
            (Some(byte), _) => memchr::memchr(byte, candidates)?,
            (None, Some(bytes)) => candidates.iter().position(|&byte| bytes.contains(byte))?,
            (None, None) => 0,
        };
        let position = self.position + skipped;
        // A tokenizer makes many anchored searches in one subject, and each must not scan it all.
        if let Some(byte) = start.required_byte
            && self.options.offset != self.last_start
            && self.required_at < Some(position)
        {
            self.required_at = Some(position + memchr::memchr(byte, &text.bytes[position..])?);
        }
        Some(position)
    }

    fn pass_failure(&mut self, program: &Program, text: &Text<'_>, least: usize) {
        if let Some(set) = program.start.leading_run {
            self.position =
                text.take_many(self.position, &program.sets[set as usize], usize::MAX).0;
        }
        self.position = if least > self.position { least } else { text.next(self.position) };
        let splits_newline = text.newline.includes_crlf()
            && text.bytes.get(self.position - 1..=self.position) == Some(b"\r\n");
        if splits_newline && !program.mentions_cr_or_lf {
            self.position += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compile::compile;

    /// OTP does not survive all of these, so they have no recorded case.
    #[test]
    fn a_start_moved_outside_the_match_is_no_match() {
        for pattern in [r"(?=(?1))(?(DEFINE)(a\K))", r"(?<=(?1))(?(DEFINE)(\Ka))"] {
            let program = compile(pattern.as_bytes(), Default::default()).unwrap();
            let mut search =
                Search::new(&program, b"aa", SearchOptions { offset: 1, ..Default::default() });
            let mut matcher = Matcher::default();
            matcher.fuel = 100;
            assert!(matches!(search.advance(&program, b"aa", &mut matcher), Progress::NoMatch));
        }
    }
}
