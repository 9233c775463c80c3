//! How many characters a part of a pattern can match, for lookbehinds and for loops.

use crate::syntax::{Condition, Group, GroupKind, MAX_NESTING, Node, Reference, Tree, UNBOUNDED};

/// The least and the greatest length.
pub type Lengths = (u32, u32);

const ANY: Lengths = (0, UNBOUNDED);

/// References can make the work exponential. After this many, lengths count as unknown.
const MAX_REFERENCES: usize = 2000;

pub struct Measure<'a> {
    tree: &'a Tree,
    depth: usize,
    references: usize,
    /// The groups whose references are being followed.
    following: Vec<u32>,
}

impl<'a> Measure<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self { tree, depth: 0, references: 0, following: Vec::new() }
    }

    pub fn sequence(&mut self, nodes: &[Node]) -> Lengths {
        let mut total: Lengths = (0, 0);
        for node in nodes.iter().take_while(|node| !matches!(node, Node::Accept | Node::Fail)) {
            let (min, max) = self.node(node);
            total = (total.0.saturating_add(min), total.1.saturating_add(max));
        }
        total
    }

    pub fn node(&mut self, node: &Node) -> Lengths {
        match node {
            Node::Character(_) | Node::Set(_) | Node::Dot => (1, 1),
            Node::AnyByte if !self.tree.settings.utf8 => (1, 1),
            Node::AnyByte | Node::Cluster => (1, UNBOUNDED),
            Node::LineBreak => (1, 2),
            Node::Anchor(_) | Node::ResetStart | Node::Fail | Node::Accept | Node::Verb(..) => {
                (0, 0)
            }
            Node::Backreference(reference, _) | Node::Call(reference) => {
                self.referenced(reference).unwrap_or(ANY)
            }
            Node::Group(group) => self.group(group),
            Node::Repeat(node, repetition) => {
                let (min, max) = self.node(node);
                (min.saturating_mul(repetition.min), max.saturating_mul(repetition.max))
            }
        }
    }

    fn group(&mut self, group: &Group) -> Lengths {
        let mut lengths = match group.kind {
            GroupKind::Look(_) | GroupKind::Conditional(Condition::Define) => return (0, 0),
            _ if self.depth > MAX_NESTING => return ANY,
            GroupKind::Conditional(_) if group.branches.len() == 1 => (0, 0),
            _ => (UNBOUNDED, 0),
        };
        self.depth += 1;
        for branch in &group.branches {
            let (min, max) = self.sequence(branch);
            lengths = (lengths.0.min(min), lengths.1.max(max));
        }
        self.depth -= 1;
        lengths
    }

    fn referenced(&mut self, reference: &Reference) -> Option<Lengths> {
        let [number] = self.tree.resolve(reference).ok()?[..] else { return None };
        self.references += 1;
        if self.following.contains(&number) || self.references > MAX_REFERENCES {
            return None;
        }
        let group = sole_group(&self.tree.root, number)?;
        self.following.push(number);
        let lengths = self.group(group);
        self.following.pop();
        Some(lengths)
    }
}

/// The group with this number, unless `(?|` has given it to several.
fn sole_group(root: &Group, number: u32) -> Option<&Group> {
    let mut pending: Vec<&Node> = root.branches.iter().flatten().collect();
    let mut found = None;
    while let Some(node) = pending.pop() {
        match node {
            Node::Repeat(node, _) => pending.push(node),
            Node::Group(group) => {
                if matches!(group.kind, GroupKind::Capture(own) if own == number)
                    && found.replace(&**group).is_some()
                {
                    return None;
                }
                pending.extend(group.branches.iter().flatten());
            }
            _ => {}
        }
    }
    found
}
