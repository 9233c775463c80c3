//! How many characters a part of a pattern can match, for lookbehinds and for loops.

use crate::syntax::{
    Condition, Group, GroupKind, Look, MAX_NESTING, Node, Reference, SyntaxError, Tree, UNBOUNDED,
};

/// The minimum and the maximum length, in characters.
type Lengths = (u32, u32);

const MAX_LOOKBEHIND: u32 = 65535;
const MAX_VARIABLE_LOOKBEHIND: u32 = 255;

const NOT_LIMITED: &str = "length of lookbehind assertion is not limited";

/// False only if the node is certain to consume a character.
pub fn may_match_empty(node: &Node) -> bool {
    match node {
        Node::Character(_) | Node::Set(_) | Node::AnyByte | Node::LineBreak | Node::Grapheme => {
            false
        }
        Node::Repeat(node, repetition) => repetition.min == 0 || may_match_empty(node),
        Node::Group(group) => match group.kind {
            GroupKind::Look(_) => true,
            GroupKind::Conditional(_) if group.branches.len() == 1 => true,
            _ => group.branches.iter().any(|branch| branch.iter().all(may_match_empty)),
        },
        _ => true,
    }
}

/// What is known about the length of a capture group.
#[derive(Clone, Copy)]
enum GroupLength<'a> {
    NotSeen,
    Unmeasured(&'a Group),
    Measured(&'a Group, Lengths),
    /// It is being measured, so a reference to it is recursive, or `(?|` has given its number to
    /// several groups.
    Unknown,
}

/// Measures the lookbehinds of one pattern.
pub struct LookbehindLengths<'a> {
    tree: &'a Tree,
    /// By group number; filled at the first reference. Each group is measured once, because
    /// following every reference anew can take exponential time.
    groups: Vec<GroupLength<'a>>,
    depth: usize,
    /// Where the current lookbehind is in the pattern, for errors.
    offset: usize,
}

impl<'a> LookbehindLengths<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, groups: Vec::new(), depth: 0, offset: 0 }
    }

    /// The lengths of one branch of the lookbehind at `offset`, if PCRE2 allows them.
    pub fn branch(&mut self, branch: &[Node], offset: usize) -> Result<Lengths, SyntaxError> {
        self.offset = offset;
        let (min, max) = self.sequence(branch)?;
        if max > MAX_LOOKBEHIND {
            return self.fail("lookbehind assertion is too long");
        }
        if min != max && max > MAX_VARIABLE_LOOKBEHIND {
            return self.fail("branch too long in variable-length lookbehind assertion");
        }
        Ok((min, max))
    }

    fn fail(&self, message: &'static str) -> Result<Lengths, SyntaxError> {
        Err(SyntaxError { message, offset: self.offset })
    }

    fn sequence(&mut self, nodes: &[Node]) -> Result<Lengths, SyntaxError> {
        let mut total: Lengths = (0, 0);
        for node in nodes.iter().take_while(|node| !matches!(node, Node::Accept | Node::Fail)) {
            let (min, max) = self.node(node)?;
            total = (total.0.saturating_add(min), total.1.saturating_add(max));
        }
        Ok(total)
    }

    fn node(&mut self, node: &Node) -> Result<Lengths, SyntaxError> {
        match node {
            Node::AnyByte if self.tree.settings.utf8 => {
                self.fail(r"\C is not allowed in a lookbehind assertion in UTF-8 mode")
            }
            Node::Character(_) | Node::Set(_) | Node::AnyByte => Ok((1, 1)),
            Node::LineBreak => Ok((1, 2)),
            Node::Grapheme => self.fail(NOT_LIMITED),
            Node::Anchor(_) | Node::ResetStart | Node::Fail | Node::Accept | Node::Verb(..) => {
                Ok((0, 0))
            }
            Node::Backreference(reference, _) if self.tree.is_ambiguous(reference) => {
                self.fail(NOT_LIMITED)
            }
            Node::Backreference(reference, _) | Node::Call(reference) => self.referenced(reference),
            Node::Group(group) => self.group(group),
            Node::Repeat(node, _) if is_lookahead(node) => Ok((0, 0)),
            Node::Repeat(node, repetition) => {
                let (min, max) = self.node(node)?;
                if repetition.max == UNBOUNDED {
                    return self.fail(NOT_LIMITED);
                }
                Ok((min.saturating_mul(repetition.min), max.saturating_mul(repetition.max)))
            }
        }
    }

    fn group(&mut self, group: &Group) -> Result<Lengths, SyntaxError> {
        let mut lengths = match group.kind {
            GroupKind::Look(_) | GroupKind::Conditional(Condition::Define) => return Ok((0, 0)),
            // References can lead deeper than parentheses nest.
            _ if self.depth > MAX_NESTING => return self.fail("lookbehind is too complicated"),
            GroupKind::Conditional(_) if group.branches.len() == 1 => (0, 0),
            _ => (UNBOUNDED, 0),
        };
        self.depth += 1;
        for branch in &group.branches {
            let (min, max) = self.sequence(branch)?;
            lengths = (lengths.0.min(min), lengths.1.max(max));
        }
        self.depth -= 1;
        Ok(lengths)
    }

    fn referenced(&mut self, reference: &Reference) -> Result<Lengths, SyntaxError> {
        let number = self.tree.resolve(reference)? as usize;
        if self.groups.is_empty() {
            self.groups = index_groups(self.tree);
        }
        match self.groups[number] {
            // A reference from inside its own group is recursive.
            GroupLength::Unmeasured(group) | GroupLength::Measured(group, _)
                if group.offset < reference.offset && reference.offset < group.end =>
            {
                self.fail(NOT_LIMITED)
            }
            GroupLength::Unmeasured(group) => {
                self.groups[number] = GroupLength::Unknown;
                let lengths = self.group(group)?;
                self.groups[number] = GroupLength::Measured(group, lengths);
                Ok(lengths)
            }
            GroupLength::Measured(_, lengths) => Ok(lengths),
            GroupLength::NotSeen | GroupLength::Unknown => self.fail(NOT_LIMITED),
        }
    }
}

fn is_lookahead(node: &Node) -> bool {
    let Node::Group(group) = node else { return false };
    matches!(group.kind, GroupKind::Look(Look { behind: false, .. }))
}

fn index_groups(tree: &Tree) -> Vec<GroupLength<'_>> {
    let mut groups = vec![GroupLength::NotSeen; tree.group_count as usize + 1];
    let mut pending: Vec<&Node> = tree.root.branches.iter().flatten().collect();
    while let Some(node) = pending.pop() {
        match node {
            Node::Repeat(node, _) => pending.push(node),
            Node::Group(group) => {
                if let GroupKind::Capture(number) = group.kind {
                    let entry = &mut groups[number as usize];
                    *entry = match entry {
                        GroupLength::NotSeen => GroupLength::Unmeasured(group),
                        _ => GroupLength::Unknown,
                    };
                }
                pending.extend(group.branches.iter().flatten());
            }
            _ => {}
        }
    }
    groups
}
