//! Maps of more than 32 keys: a hash array mapped trie with its pairs inline.
//!
//! A node is a bitmap and then its slots in order. The bitmap has two bits for each slot: `00` for
//! an empty one, `01` for a child and `11` for a key and its value. So the set bits below a slot
//! count the words before it. The root has the map's size in front of its bitmap.
//!
//! Each level takes one digit of the key's [`Path`]. Below the last level are the
//! [`colliding`] keys. A child always holds at least two pairs, which makes the shape canonical.
//! Recursion here is bounded by the number of levels.

use joist_abi::term::Kind;
use joist_sys::processor::{LINE_BYTES, count_ones, prefetch};

use super::path::Path;
use super::{Pair, colliding};
use crate::heap::Heap;
use crate::repr::Term;

/// A bitmap must fit a small integer.
pub(super) const DIGIT_BITS: u32 = if usize::BITS == 64 { 4 } else { 3 };
pub(super) const WIDTH: usize = 1 << DIGIT_BITS;
pub(super) const LEVELS: u32 = u64::BITS / DIGIT_BITS;

const CHILD: u32 = 0b01;
const PAIR: u32 = 0b11;
const ONLY_CHILDREN: u32 = 0x5555_5555 >> (32 - 2 * WIDTH);

/// The contents of one slot of a node: a subtree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Slot<'p> {
    Empty,
    Pair(Term<'p>, Term<'p>),
    /// A node, or a whole map.
    Child(Term<'p>),
}

/// A bitmap and its slots.
#[derive(Clone, Copy)]
pub(super) struct Node<'p>(&'p [Term<'p>]);

impl<'p> Node<'p> {
    #[inline(always)]
    pub(super) fn new(term: Term<'p>) -> Self {
        match term.fields(Kind::HashNode) {
            Some(fields) => Self(fields),
            None => Self(&term.fields(Kind::HashMap).expect("a trie is made of nodes")[1..]),
        }
    }

    #[inline(always)]
    fn bitmap(self) -> u32 {
        (self.0[0].word() >> joist_abi::term::TAG_BITS) as u32
    }

    /// The slots' words.
    #[inline(always)]
    pub(super) fn words(self) -> &'p [Term<'p>] {
        &self.0[1..]
    }

    /// The keys and their values, if the node has no child.
    #[inline(always)]
    pub(super) fn only_pairs(self) -> Option<&'p [[Term<'p>; 2]]> {
        let (used, pairs) = (self.bitmap() & ONLY_CHILDREN, self.bitmap() >> 1 & ONLY_CHILDREN);
        (used == pairs).then(|| self.words().as_chunks().0)
    }

    /// A slot's two bits, and the index that its first word has or would have.
    #[inline(always)]
    fn locate(self, digit: usize) -> (u32, usize) {
        let bitmap = self.bitmap();
        if bitmap == ONLY_CHILDREN {
            return (CHILD, 1 + digit);
        }
        let below = bitmap & ((1 << (2 * digit)) - 1);
        (bitmap >> (2 * digit) & PAIR, 1 + count_ones(below) as usize)
    }

    #[inline(always)]
    pub(super) fn slot(self, digit: usize) -> Slot<'p> {
        match self.locate(digit) {
            (CHILD, index) => Slot::Child(self.0[index]),
            (PAIR, index) => Slot::Pair(self.0[index], self.0[index + 1]),
            _ => Slot::Empty,
        }
    }

    /// A copy in which `digit` holds `slot`. It is a whole map if `size` is given.
    #[inline(always)]
    fn with(self, heap: Heap<'p>, size: Option<usize>, digit: usize, slot: Slot<'p>) -> Term<'p> {
        let (old, index) = self.locate(digit);
        let (new, words) = slot.parts();
        let (kind, head) = match size {
            Some(size) => (Kind::HashMap, &[Term::count(size)][..]),
            None => (Kind::HashNode, &[][..]),
        };
        let words = &words[..width(new)];
        if old == new {
            return heap.object_edited(kind, &[head, self.0], |copy| {
                copy[head.len() + index..][..words.len()].copy_from_slice(words);
            });
        }
        let bitmap = Term::count((self.bitmap() ^ (old ^ new) << (2 * digit)) as usize);
        let parts = [head, &self.0[..index], words, &self.0[index + width(old)..]];
        heap.object_edited(kind, &parts, |copy| copy[head.len()] = bitmap)
    }
}

/// How many words a slot with these two bits has.
#[inline(always)]
fn width(bits: u32) -> usize {
    bits.div_ceil(2) as usize
}

impl<'p> Slot<'p> {
    #[inline(always)]
    fn parts(self) -> (u32, [Term<'p>; 2]) {
        match self {
            Self::Empty => (0, [Term::NIL; 2]),
            Self::Pair(key, value) => (PAIR, [key, value]),
            Self::Child(child) => (CHILD, [child, Term::NIL]),
        }
    }

    /// The slots that are not empty, with their digits, of this subtree at `level`.
    #[inline(always)]
    pub(super) fn split(self, level: u32) -> impl Iterator<Item = (usize, Self)> {
        let (mut bitmap, mut words) = match self {
            Self::Empty => (0, &[][..]),
            Self::Pair(key, _) => (PAIR << (2 * Path::of(key).digit(level)), &[][..]),
            Self::Child(child) => (Node::new(child).bitmap(), Node::new(child).words()),
        };
        std::iter::from_fn(move || {
            let shift = (bitmap != 0).then(|| bitmap.trailing_zeros())?;
            let slot = match words.split_off(..width(bitmap >> shift & PAIR)) {
                Some(&[child]) => Self::Child(child),
                Some(&[key, value]) => Self::Pair(key, value),
                _ => self,
            };
            bitmap &= !(PAIR << shift);
            Some((shift as usize / 2, slot))
        })
    }

    /// The part of this subtree, which is at `level`, whose hashes have that digit there.
    #[inline]
    pub(super) fn part(self, level: u32, wanted: usize) -> Self {
        match self {
            Self::Child(child) => Node::new(child).slot(wanted),
            Self::Pair(key, _) if Path::of(key).digit(level) == wanted => self,
            _ => Self::Empty,
        }
    }

    /// Makes this subtree the root of a map.
    pub(super) fn into_map(self, heap: Heap<'p>, size: usize) -> Term<'p> {
        let Self::Child(root) = self else { unreachable!("a trie has more than one pair") };
        heap.object(Kind::HashMap, &[&[Term::count(size)], Node::new(root).0])
    }
}

/// Makes a subtree of its slots, which are given in the order of their digits.
pub(super) struct NodeBuilder<'p> {
    words: [Term<'p>; 1 + 2 * WIDTH],
    length: usize,
    bitmap: u32,
}

impl<'p> NodeBuilder<'p> {
    #[inline(always)]
    pub(super) fn new() -> Self {
        Self { words: [Term::small(0); 1 + 2 * WIDTH], length: 1, bitmap: 0 }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, digit: usize, slot: Slot<'p>) {
        let (bits, parts) = slot.parts();
        self.bitmap |= bits << (2 * digit);
        self.words[self.length..][..2].copy_from_slice(&parts);
        self.length += width(bits);
    }

    #[inline(always)]
    pub(super) fn finish(&mut self, heap: Heap<'p>) -> Slot<'p> {
        if self.bitmap == 0 {
            return Slot::Empty;
        } else if self.bitmap >> self.bitmap.trailing_zeros() == PAIR {
            return Slot::Pair(self.words[1], self.words[2]);
        }
        self.words[0] = Term::count(self.bitmap as usize);
        Slot::Child(heap.object(Kind::HashNode, &[&self.words[..self.length]]))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Trie<'p>(Term<'p>);

/// The state of one insertion, update or removal.
struct Change<'p> {
    heap: Heap<'p>,
    path: Path<'p>,
    key: Term<'p>,
    /// What the key's value was, once that is known.
    old: Option<Term<'p>>,
}

impl<'p> Trie<'p> {
    #[inline(always)]
    pub(super) fn new(term: Term<'p>) -> Self {
        Self(term)
    }

    #[inline(never)]
    pub(super) fn get(self, key: Term<'_>) -> Option<Term<'p>> {
        let mut path = Path::of(key);
        let mut node = self.0;
        for level in 0..LEVELS {
            match Node::new(node).slot(path.digit(level)) {
                Slot::Child(child) => {
                    // The slot is often not in the line that has the bitmap.
                    (1..=2).for_each(|line| prefetch(child.word() + line * LINE_BYTES));
                    node = child;
                }
                Slot::Pair(other, value) => return other.identical(key).then_some(value),
                Slot::Empty => return None,
            }
        }
        colliding::get(Slot::Child(node), key)
    }

    #[inline(never)]
    pub(super) fn put(self, heap: Heap<'p>, key: Term<'p>, value: Term<'p>) -> Term<'p> {
        self.change::<true>(heap, key, Some(value)).1
    }

    #[inline(never)]
    pub(super) fn update(self, heap: Heap<'p>, key: Term<'p>, value: Term<'p>) -> Option<Term<'p>> {
        let (old, map) = self.change::<false>(heap, key, Some(value));
        old.map(|_| map)
    }

    /// Removes a key. The rest must still be too large for a small map.
    pub(super) fn take(self, heap: Heap<'p>, key: Term<'p>) -> Option<Pair<'p>> {
        let (old, map) = self.change::<false>(heap, key, None);
        Some((old?, map))
    }

    /// Sets or removes a key, and gives its old value and the new map. An absent key is added only
    /// with `ADD`.
    #[inline(always)]
    fn change<const ADD: bool>(
        self,
        heap: Heap<'p>,
        key: Term<'p>,
        value: Option<Term<'p>>,
    ) -> (Option<Term<'p>>, Term<'p>) {
        let mut change = Change { heap, path: Path::of(key), key, old: None };
        let mut nodes = [self.0; LEVELS as usize];
        let mut slot = Slot::Child(self.0);
        let mut level = 0;
        while let Slot::Child(child) = slot
            && level < LEVELS
        {
            nodes[level as usize] = child;
            slot = Node::new(child).slot(change.path.digit(level));
            level += 1;
        }
        let Some(mut slot) = change.leaf::<ADD>(slot, level, value) else {
            return (change.old, self.0);
        };
        for level in (1..level).rev() {
            let (node, digit) = (Node::new(nodes[level as usize]), change.path.digit(level));
            let lone = if value.is_none() { lone_pair(node, digit, slot) } else { None };
            slot = lone.unwrap_or_else(|| Slot::Child(node.with(heap, None, digit, slot)));
        }
        let size = self.0.map_size().unwrap_or(0) + usize::from(value.is_some())
            - usize::from(change.old.is_some());
        (change.old, Node::new(self.0).with(heap, Some(size), change.path.digit(0), slot))
    }
}

/// The only pair that a node would have with `slot` at `digit`, if it would have nothing else.
#[inline]
fn lone_pair<'p>(node: Node<'p>, digit: usize, slot: Slot<'p>) -> Option<Slot<'p>> {
    let others = node.bitmap() & !(PAIR << (2 * digit));
    let first = others.trailing_zeros();
    match slot {
        Slot::Pair(..) if others == 0 => Some(slot),
        Slot::Empty if others != 0 && others >> first == PAIR => {
            Some(node.slot(first as usize / 2))
        }
        _ => None,
    }
}

impl<'p> Change<'p> {
    /// The replacement for the slot at the end of the key's path. `None` if nothing changes.
    #[inline(always)]
    fn leaf<const ADD: bool>(
        &mut self,
        slot: Slot<'p>,
        level: u32,
        value: Option<Term<'p>>,
    ) -> Option<Slot<'p>> {
        match slot {
            Slot::Pair(key, old) if key.identical(self.key) => {
                self.old = Some(old);
                (value != self.old).then(|| value.map_or(Slot::Empty, |new| Slot::Pair(key, new)))
            }
            Slot::Child(_) => {
                self.old = colliding::get(slot, self.key);
                (ADD || self.old.is_some())
                    .then(|| colliding::set(self.heap, slot, self.key, value))
            }
            _ if !ADD => None,
            Slot::Empty => Some(Slot::Pair(self.key, value?)),
            Slot::Pair(key, old) => Some(self.fork(level, Path::of(key), (key, old), value?)),
        }
    }

    /// Builds the subtree at `level` that holds both this key and `other`.
    fn fork(
        &mut self,
        level: u32,
        mut other_path: Path<'p>,
        other: Pair<'p>,
        value: Term<'p>,
    ) -> Slot<'p> {
        if level == LEVELS {
            return colliding::set(self.heap, Slot::Pair(other.0, other.1), self.key, Some(value));
        }
        let (own, others) = (self.path.digit(level), other_path.digit(level));
        if own == others {
            let below = self.fork(level + 1, other_path, other, value).parts().1[0];
            let bitmap = Term::count((CHILD << (2 * own)) as usize);
            return Slot::Child(self.heap.object(Kind::HashNode, &[&[bitmap, below]]));
        }
        let bitmap = Term::count((PAIR << (2 * own) | PAIR << (2 * others)) as usize);
        let words = if own < others {
            [bitmap, self.key, value, other.0, other.1]
        } else {
            [bitmap, other.0, other.1, self.key, value]
        };
        Slot::Child(self.heap.object(Kind::HashNode, &[&words]))
    }
}
