//! Builds a large map from many pairs, and merges two maps. Both work a section at a time, so that
//! they can yield, and allocate each node once.

use joist_abi::term::MAX_SMALL_MAP;

use super::path::{Path, SAMPLED_LEVELS, digit};
use super::trie::{LEVELS, NodeBuilder, Slot};
use super::walk::{Pairs, Sections};
use super::{FewPairs, Layout, Map, Pair, colliding, small};
use crate::heap::Heap;
use crate::pace::Pace;
use crate::repr::Term;

/// The work of hashing or placing one pair.
const PAIR_WORK: usize = 8;

/// A key's hash, and the index of its pair.
type Hashed = (u64, usize);

pub(super) async fn build<'p>(heap: Heap<'p>, pace: &Pace, pairs: &[Pair<'p>]) -> Term<'p> {
    let sections = Sections::for_size(pairs.len());
    let expected = pairs.len() / sections.count() * 5 / 4;
    let mut groups: Vec<_> = (0..sections.count()).map(|_| Vec::with_capacity(expected)).collect();
    for (index, (key, _)) in pairs.iter().enumerate() {
        let hash = Path::of(*key).down_to(sections.level.saturating_sub(1));
        groups[sections.of_hash(hash)].push((hash, index));
        pace.spend(PAIR_WORK).await;
    }
    let mut builder = Builder { heap, pairs, size: 0 };
    let mut slots = Vec::with_capacity(groups.len());
    for mut group in groups {
        group.sort_unstable();
        slots.push(builder.subtree(&mut group, sections.level));
        pace.spend(group.len() * PAIR_WORK).await;
    }
    let whole = sections.join(heap, slots);
    if builder.size <= MAX_SMALL_MAP {
        return small::build(heap, &FewPairs::from_iter(Pairs::of_subtree(whole)), 0);
    }
    whole.into_map(heap, builder.size)
}

struct Builder<'a, 'p> {
    heap: Heap<'p>,
    pairs: &'a [Pair<'p>],
    size: usize,
}

impl<'p> Builder<'_, 'p> {
    /// The hashes are sorted, and agree above `level`.
    fn subtree(&mut self, hashed: &mut [Hashed], level: u32) -> Slot<'p> {
        let [(first_hash, first), .., (last_hash, last)] = *hashed else {
            return hashed.first().map_or(Slot::Empty, |(_, index)| self.pair(*index));
        };
        let is_first = |(_, index): &Hashed| self.pairs[*index].0.identical(self.pairs[first].0);
        if first_hash == last_hash && hashed.iter().all(is_first) {
            return self.pair(last);
        }
        if level == LEVELS {
            // Equal hashes are sorted by their indices.
            let pairs = hashed.iter().map(|(_, index)| self.pairs[*index]);
            let slot = pairs.fold(Slot::Empty, |slot, (key, value)| {
                colliding::set(self.heap, slot, key, Some(value))
            });
            self.size += Pairs::of_subtree(slot).count();
            return slot;
        }
        if level == SAMPLED_LEVELS {
            for (hash, index) in hashed.iter_mut() {
                *hash = Path::of(self.pairs[*index].0).down_to(level);
            }
            hashed.sort_unstable();
        }
        let mut node = NodeBuilder::new();
        for run in hashed.chunk_by_mut(|left, right| digit(left.0, level) == digit(right.0, level))
        {
            let slot = match run {
                [(_, index)] => self.pair(*index),
                _ => self.subtree(run, level + 1),
            };
            node.push(digit(run[0].0, level), slot);
        }
        node.finish(self.heap)
    }

    fn pair(&mut self, index: usize) -> Slot<'p> {
        self.size += 1;
        Slot::Pair(self.pairs[index].0, self.pairs[index].1)
    }
}

/// Where both have a key, `right` gives the value.
pub async fn merge<'p>(heap: Heap<'p>, pace: &Pace, left: Map<'p>, right: Map<'p>) -> Term<'p> {
    let smaller = left.len().min(right.len());
    if left.0 == right.0 || smaller == 0 {
        return if right.is_empty() { left.0 } else { right.0 };
    }
    pace.note(smaller.min(MAX_SMALL_MAP) * PAIR_WORK);
    match (left.layout(), right.layout()) {
        (Layout::Small(left), Layout::Small(right)) => left.merge(heap, right),
        (_, Layout::Small(_)) => {
            right.iter().fold(left.0, |map, (key, value)| Map(map).put(heap, key, value))
        }
        (Layout::Small(_), _) => (left.iter().filter(|(key, _)| right.get(*key).is_none()))
            .fold(right.0, |map, (key, value)| Map(map).put(heap, key, value)),
        _ => {
            let sections = Sections::for_size(smaller);
            let mut merger = Merger { heap, shared_keys: 0 };
            let mut slots = Vec::with_capacity(sections.count());
            for section in 0..sections.count() {
                let [left, right] = [left, right].map(|map| sections.subtree(map, section));
                slots.push(merger.subtree(left, right, sections.level));
                pace.spend(smaller / sections.count() * PAIR_WORK).await;
            }
            sections.join(heap, slots).into_map(heap, left.len() + right.len() - merger.shared_keys)
        }
    }
}

struct Merger<'p> {
    heap: Heap<'p>,
    shared_keys: usize,
}

impl<'p> Merger<'p> {
    fn subtree(&mut self, left: Slot<'p>, right: Slot<'p>, level: u32) -> Slot<'p> {
        match (left, right) {
            (Slot::Empty, only) | (only, Slot::Empty) => only,
            (Slot::Pair(key, _), Slot::Pair(other, _)) if key.identical(other) => {
                self.shared_keys += 1;
                right
            }
            _ if left == right => {
                self.shared_keys += Pairs::of_subtree(right).count();
                right
            }
            _ if level == LEVELS => {
                let (slot, shared) = colliding::merge(self.heap, left, right);
                self.shared_keys += shared;
                slot
            }
            _ => {
                let (mut node, mut lefts) = (NodeBuilder::new(), left.split(level).peekable());
                for (digit, right) in right.split(level) {
                    while let Some((earlier, left)) = lefts.next_if(|(other, _)| *other < digit) {
                        node.push(earlier, left);
                    }
                    let left = lefts.next_if(|(other, _)| *other == digit);
                    let merged = left.map(|(_, left)| self.subtree(left, right, level + 1));
                    node.push(digit, merged.unwrap_or(right));
                }
                lefts.for_each(|(digit, left)| node.push(digit, left));
                node.finish(self.heap)
            }
        }
    }
}
