//! The syntax tree of a pattern.
//!
//! Parentheses nest at most [`MAX_NESTING`] deep, which bounds every recursion over the tree.

use crate::properties::Folding;
use crate::set::CharSet;
use crate::settings::Settings;

pub const MAX_NESTING: usize = 250;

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

pub const NO_SUCH_GROUP: &str = "reference to non-existent subpattern";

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
