//! A parsed pattern, and the settings that it is parsed and matched with.
//!
//! Parentheses nest at most [`MAX_NESTING`] deep, which bounds every recursion over the tree.

use super::properties::Folding;
use super::set::CharSet;

pub const MAX_NESTING: usize = 250;

/// The maximum of a repetition that has none.
pub const UNBOUNDED: u32 = u32::MAX;

/// Why a pattern was refused, in PCRE2's words, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: &'static str,
    pub offset: usize,
}

pub const NO_SUCH_GROUP: &str = "reference to non-existent subpattern";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Newline {
    Cr,
    #[default]
    Lf,
    CrLf,
    Nul,
    AnyCrLf,
    Any,
}

impl Newline {
    pub fn includes_crlf(self) -> bool {
        matches!(self, Self::CrLf | Self::AnyCrLf | Self::Any)
    }
}

/// The options that a pattern can change for a part of itself.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Flags {
    pub caseless: bool,
    pub multiline: bool,
    pub dotall: bool,
    pub extended: bool,
    pub extended_classes: bool,
    pub no_auto_capture: bool,
    pub duplicate_names: bool,
    pub ungreedy: bool,
    pub restricted_case: bool,
    pub ascii_digit: bool,
    pub ascii_space: bool,
    pub ascii_word: bool,
    pub ascii_posix: bool,
    pub ascii_posix_digit: bool,
}

/// The options that hold for a whole pattern.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Settings {
    pub flags: Flags,
    pub utf8: bool,
    pub never_utf8: bool,
    pub unicode_properties: bool,
    pub anchored: bool,
    pub dollar_end_only: bool,
    pub first_line: bool,
    pub no_start_optimize: bool,
    pub newline: Newline,
    /// `\R` matches only CR, LF and CRLF.
    pub only_crlf_breaks: bool,
    pub not_empty: bool,
    pub not_empty_at_start: bool,
    pub match_limit: Option<usize>,
    pub depth_limit: Option<usize>,
}

pub struct Tree {
    pub root: Group,
    pub settings: Settings,
    pub group_count: u32,
    /// Sorted by name, and the groups of one name in the order of the pattern.
    pub names: Vec<(Vec<u8>, u32)>,
    pub mentions_cr_or_lf: bool,
}

pub enum Node {
    Character(u32),
    Set(CharSet),
    /// Any character that is not a newline by itself.
    Dot,
    /// `\C`.
    AnyByte,
    /// `\R`.
    LineBreak,
    /// `\X`.
    Cluster,
    Anchor(Anchor),
    /// `\K`.
    ResetStart,
    Fail,
    Accept,
    Verb(Verb, Vec<u8>),
    Backreference(Reference, Folding),
    Call(Reference),
    Group(Box<Group>),
    Repeat(Box<Node>, Repetition),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Anchor {
    /// `\A`.
    SubjectStart,
    /// `\G`.
    SearchStart,
    /// `\z`.
    SubjectEnd,
    /// `\Z`.
    LastLineEnd,
    Caret {
        multiline: bool,
    },
    Dollar {
        multiline: bool,
    },
    WordBoundary {
        negated: bool,
        unicode: bool,
    },
    WordStart {
        unicode: bool,
    },
    WordEnd {
        unicode: bool,
    },
    NotAtNewline,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    Mark,
    Commit,
    Prune,
    Skip,
    Then,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Repetition {
    pub min: u32,
    pub max: u32,
    pub greed: Greed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Greed {
    Greedy,
    Lazy,
    Possessive,
}

pub struct Reference {
    pub target: Target,
    pub offset: usize,
}

pub enum Target {
    Number(u32),
    Name(Vec<u8>),
}

pub struct Group {
    pub kind: GroupKind,
    pub branches: Vec<Vec<Node>>,
    pub offset: usize,
}

pub enum GroupKind {
    Plain,
    Capture(u32),
    Atomic,
    Look(Look),
    Conditional(Condition),
}

#[derive(Clone, Copy)]
pub struct Look {
    pub behind: bool,
    pub negative: bool,
    pub atomic: bool,
}

pub enum Condition {
    IsSet(Reference),
    InAnyCall,
    InCall(Reference),
    Constant(bool),
    Define,
    /// The assertion is the first node of the first branch.
    Assertion,
}

impl Tree {
    /// The groups that a reference means: several, if they share a name.
    pub fn resolve(&self, reference: &Reference) -> Result<Vec<u32>, SyntaxError> {
        let groups = match &reference.target {
            &Target::Number(number) if number <= self.group_count => vec![number],
            Target::Number(_) => Vec::new(),
            Target::Name(name) => groups_named(&self.names, name).collect(),
        };
        if groups.is_empty() {
            return Err(SyntaxError { message: NO_SUCH_GROUP, offset: reference.offset });
        }
        Ok(groups)
    }
}

pub fn groups_named(names: &[(Vec<u8>, u32)], name: &[u8]) -> impl Iterator<Item = u32> {
    names.iter().filter(move |entry| entry.0 == name).map(|entry| entry.1)
}
