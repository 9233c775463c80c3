//! Tries a program at one starting position after another.

use crate::matcher::{Input, Matcher, Outcome};
use crate::program::Program;
use crate::subject::Subject;
use crate::text::Text;

/// Twice PCRE2's default match and depth limits. This matcher can count two steps where PCRE2
/// counts one, and it must not give up on a match that PCRE2 finds.
const DEFAULT_LIMIT: usize = 20_000_000;

/// PCRE2's heap limit as OTP builds it. A 32-bit address space needs room for the stacks to double.
const DEFAULT_MEMORY_LIMIT: usize =
    if usize::BITS < 64 { 256 << 20 } else { (20_000_000_u64 << 10) as usize };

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
    /// Bounds the bytes in use for backtracking and calls.
    pub memory_limit: usize,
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
            memory_limit: DEFAULT_MEMORY_LIMIT,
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
    /// [`SearchOptions::depth_limit`] or [`SearchOptions::memory_limit`].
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
        let last_start = if options.anchored || settings.anchored || program.prefilter.anchored {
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
            if !std::mem::take(&mut self.is_within_attempt) {
                let Some(start) = self.next_candidate(program, text) else {
                    return Progress::NoMatch;
                };
                matcher.spend(start - self.position + program.slot_count as usize);
                self.position = start;
                matcher.start(&input, start);
            }
            match matcher.resume(&input) {
                Outcome::Matched => return Progress::Matched,
                Outcome::Aborted => return Progress::NoMatch,
                Outcome::Exceeded(limit) => return Progress::Exceeded(limit),
                Outcome::Paused => {
                    self.is_within_attempt = true;
                    return Progress::Paused;
                }
                Outcome::Failed(earliest) => self.skip_failed_start(program, text, earliest),
            }
        }
    }

    fn next_candidate(&mut self, program: &Program, text: &Text<'_>) -> Option<usize> {
        if self.position > self.last_start {
            return None;
        }
        let prefilter = &program.prefilter;
        let candidates = &text.bytes[self.position..text.bytes.len().min(self.last_start + 1)];
        let skipped = match (prefilter.first_byte, &prefilter.first_bytes) {
            (Some(byte), _) => memchr::memchr(byte, candidates)?,
            (None, Some(bytes)) => candidates.iter().position(|&byte| bytes.contains(byte))?,
            (None, None) => 0,
        };
        let position = self.position + skipped;
        // Not when anchored: a tokenizer would scan the rest of its input for every token.
        if let Some(byte) = prefilter.required_byte
            && self.options.offset != self.last_start
            && self.required_at < Some(position)
        {
            self.required_at = Some(position + memchr::memchr(byte, &text.bytes[position..])?);
        }
        Some(position)
    }

    fn skip_failed_start(&mut self, program: &Program, text: &Text<'_>, earliest: usize) {
        if let Some(set) = program.prefilter.leading_run {
            self.position =
                text.take_many(self.position, &program.sets[set as usize], usize::MAX).0;
        }
        self.position = if earliest > self.position { earliest } else { text.next(self.position) };
        let splits_newline = text.newline.includes_crlf()
            && text.bytes.get(self.position - 1..=self.position) == Some(b"\r\n");
        if splits_newline && !program.mentions_cr_or_lf {
            self.position += 1;
        }
    }
}
