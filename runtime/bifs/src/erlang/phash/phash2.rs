//! `phash2`: Bob Jenkins' 1996 mixing function, folded over a term in prefix order.

use std::borrow::Cow;

use joist_term::pace::Pace;
use smallvec::SmallVec;

use super::{as_byte, atom_hash, digits, float_halves, trailing_bits};
use crate::prelude::*;
use crate::support::identifier::Identifier;

const GOLDEN_RATIO: u32 = 0x9E37_79B9;
const BLOCK_BYTES: usize = 12;
/// How many bytes are hashed between two chances to yield.
const CHUNK_BYTES: usize = 256 * BLOCK_BYTES;
/// Integers outside this range are hashed as big ones, whatever the word size.
const NARROW: std::ops::Range<isize> = -(1 << 27)..1 << 27;
const WORK: usize = 3;

/// Which multiple of the golden ratio a kind of value is mixed with.
#[derive(Clone, Copy)]
enum Salt {
    Plain = 1,
    Nil = 2,
    Atom = 3,
    Bytes = 4,
    Pid = 5,
    Port = 6,
    Reference = 7,
    Tuple = 9,
    NegativeBig = 10,
    PositiveBig = 11,
    Float = 12,
    Binary = 13,
    FunctionName = 14,
    TrailingBits = 15,
    MapSize = 16,
    MapPairs = 19,
}

impl Salt {
    #[inline(always)]
    fn value(self) -> u32 {
        GOLDEN_RATIO.wrapping_mul(self as u32)
    }
}

#[inline(always)]
fn mix([mut a, mut b, mut c]: [u32; 3]) -> [u32; 3] {
    for (first, second, third) in [(13, 8, 13), (12, 16, 5), (3, 10, 15)] {
        a = a.wrapping_sub(b).wrapping_sub(c) ^ c >> first;
        b = b.wrapping_sub(c).wrapping_sub(a) ^ a << second;
        c = c.wrapping_sub(a).wrapping_sub(b) ^ b >> third;
    }
    [a, b, c]
}

#[inline(always)]
fn add_block(state: [u32; 3], block: &[u8; BLOCK_BYTES]) -> [u32; 3] {
    let words = block.as_chunks().0;
    mix(std::array::from_fn(|index| state[index].wrapping_add(u32::from_le_bytes(words[index]))))
}

enum Task<'p> {
    Terms(&'p [Term<'p>]),
    Pair(Term<'p>, Term<'p>),
    Term(Term<'p>),
    /// Each pair of a map is hashed from zero, and their order does not count.
    EndOfPair,
    EndOfMap {
        hash: u32,
        pairs: u32,
    },
}

#[derive(Default)]
struct Hasher<'p> {
    hash: u32,
    /// The exclusive or of the hashes of the current map's pairs.
    pairs: u32,
    tasks: SmallVec<[Task<'p>; 8]>,
}

/// Why a hasher has stopped before the end.
enum Pause<'p> {
    /// It is time to yield, and this term is next.
    Before(Term<'p>),
    Long(Bits<'p>),
}

pub(super) async fn hash(pace: &Pace, term: Term<'_>) -> u32 {
    let mut hasher = Hasher::default();
    let mut next = Some(term);
    loop {
        next = match hasher.advance(pace, next) {
            None => return hasher.hash,
            Some(Pause::Before(term)) => {
                pace.spend(0).await;
                Some(term)
            }
            Some(Pause::Long(bits)) => {
                let bytes = whole_bytes(bits);
                let mut state = hasher.start_bits();
                for chunk in bytes.chunks(CHUNK_BYTES) {
                    state = chunk.as_chunks().0.iter().fold(state, add_block);
                    pace.spend(chunk.len() / BLOCK_BYTES * WORK).await;
                }
                hasher.end_bits(state, &bytes, bits);
                None
            }
        };
    }
}

fn whole_bytes(bits: Bits<'_>) -> Cow<'_, [u8]> {
    bits.slice(0, bits.length / 8 * 8).to_bytes()
}

impl<'p> Hasher<'p> {
    #[inline(always)]
    fn add(&mut self, salt: Salt, first: u32, second: u32) {
        let salt = salt.value();
        self.hash = mix([salt.wrapping_add(first), salt.wrapping_add(second), self.hash])[2];
    }

    /// Hashes `next` and then the pending tasks, until it must pause. The current term's later
    /// siblings stay in machine registers, and become a task only when it has subterms.
    fn advance(&mut self, pace: &Pace, mut next: Option<Term<'p>>) -> Option<Pause<'p>> {
        let mut following: &[Term<'p>] = &[];
        loop {
            let term = match next.take().or_else(|| following.split_off_first().copied()) {
                Some(term) => term,
                None => self.next_task(&mut following)?,
            };
            pace.note(WORK);
            if !pace.is_due() && self.add_immediate(term) {
                continue;
            }
            if !following.is_empty() {
                self.tasks.push(Task::Terms(std::mem::take(&mut following)));
            }
            if pace.is_due() {
                return Some(Pause::Before(term));
            } else if let Some(cell) = term.cell() {
                match as_byte(cell[0]) {
                    Some(_) => next = Some(self.leading_bytes(term)),
                    None => following = cell,
                }
            } else if let Some(elements) = term.as_tuple() {
                self.add(Salt::Tuple, elements.len() as u32, 0);
                following = elements;
            } else if let Some(bits) = term.as_bits() {
                if bits.length > 8 * CHUNK_BYTES {
                    return Some(Pause::Long(bits));
                }
                pace.note(bits.length / 8 / BLOCK_BYTES * WORK);
                self.add_bits(bits);
            } else {
                self.visit_rare(pace, term);
            }
        }
    }

    /// Pops the next pending term. Its later siblings go to `following`.
    #[inline(always)]
    fn next_task(&mut self, following: &mut &'p [Term<'p>]) -> Option<Term<'p>> {
        loop {
            match self.tasks.pop()? {
                Task::Term(term) => return Some(term),
                Task::Terms([]) => {}
                Task::Terms([first, rest @ ..]) => {
                    *following = rest;
                    return Some(*first);
                }
                Task::Pair(key, value) => {
                    self.tasks.push(Task::EndOfPair);
                    self.tasks.push(Task::Term(value));
                    return Some(key);
                }
                Task::EndOfPair => self.pairs ^= std::mem::take(&mut self.hash),
                Task::EndOfMap { hash, pairs } => {
                    self.hash = hash;
                    self.add(Salt::MapPairs, self.pairs, 0);
                    self.pairs = pairs;
                }
            }
        }
    }

    /// Gives `false` for all but narrow integers, atoms and the empty list.
    #[inline(always)]
    fn add_immediate(&mut self, term: Term<'p>) -> bool {
        if let Some(value) = term.as_small().filter(|value| NARROW.contains(value)) {
            if value < 0 {
                self.add(Salt::Plain, -value as u32, 0);
            }
            self.add(Salt::Plain, value as u32, 0);
        } else if term.is_atom() && self.hash == 0 {
            self.hash = atom_hash(term);
        } else if term.is_atom() {
            self.add(Salt::Atom, atom_hash(term), 0);
        } else if term.is_nil() {
            self.add(Salt::Nil, 2, 0);
        } else {
            return false;
        }
        true
    }

    /// Takes up to four bytes from the front of a list.
    fn leading_bytes(&mut self, mut list: Term<'p>) -> Term<'p> {
        let mut packed = 0;
        for _ in 0..4 {
            let Some((head, tail)) = list.as_cons() else { break };
            let Some(byte) = as_byte(head) else { break };
            (packed, list) = (packed << 8 | byte, tail);
        }
        self.add(Salt::Bytes, packed, 0);
        list
    }

    fn visit_rare(&mut self, pace: &Pace, term: Term<'p>) {
        if term.is_integer() {
            let (negative, digits) = digits(term);
            let salt = if negative { Salt::NegativeBig } else { Salt::PositiveBig };
            for pair in digits.chunks(2) {
                self.add(salt, pair[0], pair.get(1).copied().unwrap_or(0));
            }
            pace.note(digits.len());
        } else if let Some(float) = term.as_float() {
            let (high, low) = float_halves(float);
            self.add(Salt::Float, high, low);
        } else if let Some(map) = term.as_map() {
            self.add(Salt::MapSize, map.len() as u32, 0);
            if !map.is_empty() {
                self.tasks.push(Task::EndOfMap { hash: self.hash, pairs: self.pairs });
                (self.hash, self.pairs) = (0, 0);
            }
            for (key, value) in map.iter() {
                self.tasks.push(Task::Pair(key, value));
            }
        } else if let Some(fun) = term.as_fun() {
            let module = atom_hash(fun.module());
            if let Some(closure) = fun.closure() {
                self.add(Salt::Plain, fun.captured.len() as u32, module);
                self.add(Salt::Plain, closure.index, closure.checksum);
                self.tasks.push(Task::Terms(fun.captured));
            } else {
                self.add(Salt::Plain, fun.arity() as u32, module);
                self.add(Salt::FunctionName, atom_hash(fun.name()), 0);
            }
        } else if let Some(identifier) = Identifier::of(term) {
            let [low, high] = [0, 1].map(|index| identifier.number(index));
            match identifier.kind {
                Kind::ExternalPid => self.add(Salt::Pid, low, 0),
                Kind::ExternalPort => self.add(Salt::Port, low, high),
                _ => self.add(Salt::Reference, low, 0),
            }
        } else if let Some(fields) = term.fields(Kind::NativeRecord) {
            self.tasks.push(Task::Terms(fields));
        }
    }

    fn add_bits(&mut self, bits: Bits<'p>) {
        let (bytes, start) = (whole_bytes(bits), self.start_bits());
        if bits.length > 0 {
            self.end_bits(bytes.as_chunks().0.iter().fold(start, add_block), &bytes, bits);
        }
    }

    fn start_bits(&mut self) -> [u32; 3] {
        self.hash = self.hash.wrapping_add(Salt::Binary.value());
        [GOLDEN_RATIO, GOLDEN_RATIO, self.hash]
    }

    /// `state` has taken in all the whole blocks of `bytes`.
    fn end_bits(&mut self, mut state: [u32; 3], bytes: &[u8], bits: Bits<'p>) {
        let rest = bytes.as_chunks::<BLOCK_BYTES>().1;
        let (low, high) = rest.split_at(rest.len().min(8));
        let number = |bytes: &[u8]| bytes.iter().rfold(0, |high, low| high << 8 | u64::from(*low));
        // The lowest byte of the third word is kept for the length.
        let (low, high) = (number(low), (number(high) as u32) << 8);
        let last = [low as u32, (low >> 32) as u32, high.wrapping_add(bytes.len() as u32)];
        state.iter_mut().zip(last).for_each(|(word, added)| *word = word.wrapping_add(added));
        self.hash = mix(state)[2];
        if let Some((value, count)) = trailing_bits(bits) {
            self.add(Salt::TrailingBits, count, value);
        }
    }
}
