//! The part of a trie below its last level, for keys whose hashes are equal.
//!
//! Such keys do not occur by chance, but an attacker can make any number of them. So the trie
//! continues with digits from the secret hash, which cannot be predicted.

use super::trie::{Node, NodeBuilder, Slot, WIDTH};
use super::walk::Pairs;
use crate::heap::Heap;
use crate::repr::Term;

fn digit(key: Term<'_>, depth: u32) -> usize {
    key.hash_secret(depth) as usize % WIDTH
}

#[cold]
pub(super) fn get<'p>(mut subtree: Slot<'p>, key: Term<'_>) -> Option<Term<'p>> {
    let mut depth = 0;
    while let Slot::Child(child) = subtree {
        subtree = Node::new(child).slot(digit(key, depth));
        depth += 1;
    }
    let Slot::Pair(other, value) = subtree else { return None };
    other.identical(key).then_some(value)
}

/// The subtree with this value for the key, or without the key.
#[cold]
pub(super) fn set<'p>(
    heap: Heap<'p>,
    subtree: Slot<'p>,
    key: Term<'p>,
    value: Option<Term<'p>>,
) -> Slot<'p> {
    set_at(heap, subtree, 0, (key, value))
}

fn set_at<'p>(
    heap: Heap<'p>,
    subtree: Slot<'p>,
    depth: u32,
    change @ (key, value): (Term<'p>, Option<Term<'p>>),
) -> Slot<'p> {
    let alone = value.map_or(Slot::Empty, |value| Slot::Pair(key, value));
    let mut parts = [Slot::Empty; WIDTH];
    match subtree {
        Slot::Empty => return alone,
        Slot::Pair(other, _) if other.identical(key) => return alone,
        Slot::Pair(other, _) => parts[digit(other, depth)] = subtree,
        Slot::Child(child) => parts = std::array::from_fn(|digit| Node::new(child).slot(digit)),
    }
    let part = &mut parts[digit(key, depth)];
    *part = set_at(heap, *part, depth + 1, change);
    let mut node = NodeBuilder::new();
    parts.into_iter().enumerate().for_each(|(digit, part)| node.push(digit, part));
    node.finish(heap)
}

/// Where both have a key, `right` gives the value. Also gives how many such keys there are.
#[cold]
pub(super) fn merge<'p>(heap: Heap<'p>, left: Slot<'p>, right: Slot<'p>) -> (Slot<'p>, usize) {
    let smaller = Pairs::of_subtree(left).zip(Pairs::of_subtree(right)).count();
    let adds_right = Pairs::of_subtree(right).nth(smaller).is_none();
    let (mut merged, added) = if adds_right { (left, right) } else { (right, left) };
    let mut shared = 0;
    for (key, value) in Pairs::of_subtree(added) {
        let is_shared = get(merged, key).is_some();
        shared += usize::from(is_shared);
        if adds_right || !is_shared {
            merged = set(heap, merged, key, Some(value));
        }
    }
    (merged, shared)
}
