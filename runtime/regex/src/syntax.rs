//! The syntax tree of a pattern.
//!
//! Parentheses nest at most [`MAX_NESTING`] deep, which bounds every recursion over the tree.

use crate::properties::CaseFolding;
use crate::set::CharSet;
use crate::settings::Settings;

pub const MAX_NESTING: usize = 250;

/// Bounds the tree, and also the nodes compiled when repetitions are unrolled. No pattern that
/// PCRE2 accepts has as many.
pub const MAX_NODES: usize = 1 << 17;

/// The first of [`Tree::sets`] is what a dot matches: any character that is not itself a newline.
pub const DOT_SET: u32 = 0;

/// The maximum of a repetition that has none.
pub const UNBOUNDED: u32 = u32::MAX;

/// Why a pattern was refused, and where.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    /// PCRE2's message for this error.
    pub message: &'static str,
    /// In bytes, from the start of the pattern.
    pub offset: usize,
}

impl SyntaxError {
    /// Whether the pattern uses a feature that PCRE2 has and this engine lacks.
    pub fn is_unsupported(self) -> bool {
        self.message.ends_with("not supported by joist")
    }
}

pub const TOO_LARGE: SyntaxError =
    SyntaxError { message: "regular expression is too large", offset: 0 };

pub const NO_SUCH_GROUP: &str = "reference to non-existent subpattern";

pub struct Tree {
    pub root: Group,
    pub settings: Settings,
    pub group_count: u32,
    /// Kept apart from the nodes, so that the copies of a repeated group share them.
    pub sets: Vec<CharSet>,
    /// Sorted by name, and the groups of one name in the order of the pattern.
    pub names: Vec<(Vec<u8>, u32)>,
    pub mentions_cr_or_lf: bool,
}

pub enum Node {
    Character(u32),
    /// An index into [`Tree::sets`].
    Set(u32),
    /// `\C`.
    AnyByte,
    /// `\R`.
    LineBreak,
    /// `\X`.
    Grapheme,
    Anchor(Anchor),
    /// `\K`.
    ResetStart,
    Fail,
    Accept,
    Verb(Verb, Vec<u8>),
    Backreference(Reference, CaseFolding),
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
    pub greediness: Greediness,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Greediness {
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
    /// Where an error in it is reported: at its opening parenthesis, or just after.
    pub offset: usize,
    /// The offset after its closing parenthesis.
    pub end: usize,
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
    /// The group that a reference means. If several share its name, the first of them.
    pub fn resolve(&self, reference: &Reference) -> Result<u32, SyntaxError> {
        let group = match &reference.target {
            &Target::Number(number) => Some(number).filter(|_| number <= self.group_count),
            Target::Name(name) => groups_named(&self.names, name).next(),
        };
        group.ok_or(SyntaxError { message: NO_SUCH_GROUP, offset: reference.offset })
    }

    /// Whether the reference is to a name that several groups share.
    pub fn is_ambiguous(&self, reference: &Reference) -> bool {
        let Target::Name(name) = &reference.target else { return false };
        groups_named(&self.names, name).nth(1).is_some()
    }
}

/// Looks a name up in a sorted table.
pub fn groups_named(names: &[(Vec<u8>, u32)], name: &[u8]) -> impl Iterator<Item = u32> {
    let first = names.partition_point(|entry| entry.0.as_slice() < name);
    names[first..].iter().take_while(move |entry| entry.0 == name).map(|entry| entry.1)
}
