//! The options that a pattern is compiled with.

/// What counts as a newline for `^`, `$`, the dot and `\N`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Newline {
    /// A carriage return.
    Cr,
    /// A line feed.
    #[default]
    Lf,
    /// A carriage return followed by a line feed.
    CrLf,
    /// A zero byte.
    Nul,
    /// CR, LF or CRLF.
    AnyCrLf,
    /// Any of Unicode's line breaks.
    Any,
}

impl Newline {
    /// Whether CR followed by LF is one newline.
    #[inline]
    pub fn includes_crlf(self) -> bool {
        matches!(self, Self::CrLf | Self::AnyCrLf | Self::Any)
    }
}

/// The options that a pattern can change for a part of itself, as with `(?i)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    /// `(?i)`: letters match in either case.
    pub caseless: bool,
    /// `(?m)`: `^` and `$` match at every line.
    pub multiline: bool,
    /// `(?s)`: the dot matches newlines too.
    pub dotall: bool,
    /// `(?x)`: white space and `#` comments are ignored.
    pub extended: bool,
    /// `(?xx)`: spaces and tabs are ignored in character classes too.
    pub extended_classes: bool,
    /// `(?n)`: only named groups capture.
    pub no_auto_capture: bool,
    /// `(?J)`: several groups may have the same name.
    pub duplicate_names: bool,
    /// `(?U)`: quantifiers are lazy, and greedy with `?`.
    pub ungreedy: bool,
    /// `(?r)`: ignoring case never makes an ASCII character equal to a non-ASCII one.
    pub restricted_case: bool,
    /// `(?aD)`: `\d` stays ASCII in spite of [`Settings::unicode_properties`].
    pub ascii_digit: bool,
    /// `(?aS)`: the same for `\s`.
    pub ascii_space: bool,
    /// `(?aW)`: the same for `\w` and `\b`.
    pub ascii_word: bool,
    /// `(?aP)`: the same for the POSIX classes.
    pub ascii_posix: bool,
    /// `(?aT)`: the same for `[:digit:]` and `[:xdigit:]`.
    pub ascii_posix_digit: bool,
}

/// The options for a whole pattern. A pattern can set some at its start, as with `(*UTF)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// The flags that the pattern starts with.
    pub flags: Flags,
    /// The pattern and its subjects are UTF-8.
    pub utf8: bool,
    /// Asking for UTF-8 is an error.
    pub never_utf8: bool,
    /// `\d`, `\s`, `\w`, `\b` and the POSIX classes follow Unicode's properties.
    pub unicode_properties: bool,
    /// A match must start at the search's offset.
    pub anchored: bool,
    /// Outside multiline mode, `$` does not match before a final newline.
    pub dollar_end_only: bool,
    /// A match must start no later than the first newline after the offset.
    pub first_line: bool,
    /// Every starting position is tried, even one that cannot match. Verbs can observe that.
    pub no_start_optimize: bool,
    /// No quantifier is made possessive as an optimization.
    pub no_auto_possess: bool,
    /// What counts as a newline.
    pub newline: Newline,
    /// `\R` matches only CR, LF and CRLF.
    pub only_crlf_breaks: bool,
    /// Sets [`not_empty`](crate::SearchOptions::not_empty) for every search.
    pub not_empty: bool,
    /// Sets [`not_empty_at_start`](crate::SearchOptions::not_empty_at_start) for every search.
    pub not_empty_at_start: bool,
    /// Lowers the [`match_limit`](crate::SearchOptions::match_limit) of every search.
    pub match_limit: Option<usize>,
    /// Lowers the [`depth_limit`](crate::SearchOptions::depth_limit) of every search.
    pub depth_limit: Option<usize>,
}
