//! Iterates over the pairs of a map: all at once, or in batches or sections so that the caller
//! can yield between them.

use joist_abi::term::Kind;
use smallvec::SmallVec;

use super::trie::{DIGIT_BITS, Node, NodeBuilder, Slot, WIDTH};
use super::{Layout, Map, Pair};
use crate::heap::Heap;
use crate::repr::Term;

/// A section of a trie averages between `SECTION_PAIRS / WIDTH` and this many pairs.
const SECTION_PAIRS: usize = 512;

/// An iterator over a map's pairs.
#[derive(Default)]
pub struct Pairs<'p> {
    keys: &'p [Term<'p>],
    values: &'p [Term<'p>],
    lone: Option<Pair<'p>>,
    /// What is left of the current node of a trie, and of those above it.
    words: &'p [Term<'p>],
    above: SmallVec<[&'p [Term<'p>]; 8]>,
}

impl<'p> Pairs<'p> {
    pub(super) fn of(map: Map<'p>) -> Self {
        match map.layout() {
            Layout::Small(small) => {
                Self { keys: small.keys, values: small.values(), ..Self::default() }
            }
            Layout::Trie(_) => Self::of_subtree(Slot::Child(map.0)),
        }
    }

    pub(super) fn of_subtree(slot: Slot<'p>) -> Self {
        match slot {
            Slot::Empty => Self::default(),
            Slot::Pair(key, value) => Self { lone: Some((key, value)), ..Self::default() },
            Slot::Child(child) => Self { words: Node::new(child).words(), ..Self::default() },
        }
    }
}

impl<'p> Iterator for Pairs<'p> {
    type Item = Pair<'p>;

    #[inline]
    fn next(&mut self) -> Option<Pair<'p>> {
        if let Some(key) = self.keys.split_off_first() {
            return Some((*key, *self.values.split_off_first()?));
        }
        loop {
            let Some(first) = self.words.split_off_first() else {
                match self.above.pop() {
                    Some(words) => self.words = words,
                    None => return self.lone.take(),
                }
                continue;
            };
            if !first.is_kind(Kind::HashNode) {
                return Some((*first, *self.words.split_off_first()?));
            }
            self.above.push(std::mem::replace(&mut self.words, Node::new(*first).words()));
        }
    }
}

/// The subtrees at one level of a trie, which split work on it into parts of bounded size.
#[derive(Clone, Copy)]
pub(super) struct Sections {
    pub level: u32,
}

impl Sections {
    pub(super) fn for_size(size: usize) -> Self {
        let needed = size.div_ceil(SECTION_PAIRS).next_power_of_two();
        Self { level: needed.ilog2().div_ceil(DIGIT_BITS) }
    }

    pub(super) fn count(self) -> usize {
        WIDTH.pow(self.level)
    }

    pub(super) fn of_hash(self, hash: u64) -> usize {
        hash.checked_shr(u64::BITS - self.level * DIGIT_BITS).unwrap_or(0) as usize
    }

    pub(super) fn subtree(self, trie: Map<'_>, section: usize) -> Slot<'_> {
        (0..self.level).fold(Slot::Child(trie.0), |slot, level| {
            slot.part(level, (section >> ((self.level - 1 - level) * DIGIT_BITS)) % WIDTH)
        })
    }

    /// The whole trie, from a subtree for each section.
    pub(super) fn join<'p>(self, heap: Heap<'p>, mut slots: Vec<Slot<'p>>) -> Slot<'p> {
        let join = |slots: &[Slot<'p>]| {
            let mut node = NodeBuilder::new();
            slots.iter().enumerate().for_each(|(digit, slot)| node.push(digit, *slot));
            node.finish(heap)
        };
        for _ in 0..self.level {
            slots = slots.chunks(WIDTH).map(join).collect();
        }
        slots[0]
    }
}

impl<'p> Map<'p> {
    /// Adds a few pairs from `position` on, in the order of [`Map::iter`], and returns the position
    /// of the next one if there is any. The first position is 0, and all fit a small integer. Where
    /// no subtree starts, there is no pair.
    #[inline(never)]
    pub fn batch(self, position: usize, pairs: &mut PairBatch<'p>) -> Option<usize> {
        match self.layout() {
            Layout::Small(small) => {
                small.pairs().filter(|_| position == 0).for_each(|pair| pairs.push(pair));
                None
            }
            Layout::Trie(_) => Batch { from: position, pairs }.node(self.0, 0, 0),
        }
    }
}

/// Needs no allocation for a [`Map::batch`].
pub type PairBatch<'p> = SmallVec<[Pair<'p>; 128]>;

/// A position in a trie is the digits of a path, for as many levels as fit a small integer.
const POSITION_LEVELS: u32 = (usize::BITS - 3) / DIGIT_BITS;
/// How many pairs a batch has, or a few more.
const BATCH_PAIRS: usize = 96;

struct Batch<'a, 'p> {
    /// Where to start, and 0 once that has been reached.
    from: usize,
    pairs: &'a mut PairBatch<'p>,
}

impl<'p> Batch<'_, 'p> {
    /// Visits the node at `position`, and gives the position in it where the batch ends, if any.
    fn node(&mut self, node: Term<'p>, level: u32, position: usize) -> Option<usize> {
        let shift = (POSITION_LEVELS - 1 - level) * DIGIT_BITS;
        for (digit, slot) in Slot::Child(node).split(level) {
            let position = position | digit << shift;
            if self.from != 0 && position != self.from {
                if let Slot::Child(child) = slot
                    && shift > 0
                    && position >> shift == self.from >> shift
                    && let Some(end) = self.node(child, level + 1, position)
                {
                    return Some(end);
                }
                continue;
            } else if self.pairs.len() >= BATCH_PAIRS {
                return Some(position);
            }
            self.from = 0;
            match slot {
                Slot::Pair(key, value) => self.pairs.push((key, value)),
                Slot::Child(child) if shift > 0 => {
                    if let Some(pairs) = Node::new(child).only_pairs() {
                        pairs.iter().for_each(|[key, value]| self.pairs.push((*key, *value)));
                    } else if let Some(end) = self.node(child, level + 1, position) {
                        return Some(end);
                    }
                }
                _ => Pairs::of_subtree(slot).for_each(|pair| self.pairs.push(pair)),
            }
        }
        None
    }
}
