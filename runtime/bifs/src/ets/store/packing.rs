//! The form that objects have in a `compressed` table.
//!
//! It is a flat tuple with the key in its usual place. Around that, small integers hold the bytes
//! of a program for a stack machine, and the terms that it takes as they are follow in reverse. So
//! tuples, lists, small maps, small numbers and short binaries lose their headers and pointers.

use joist_abi::bits::MAX_HEAP_BYTES;
use joist_term::{WORD_BYTES, foreign_reader, map};
use smallvec::SmallVec;

use super::index::elements;
use crate::prelude::*;

/// A byte below this is that integer.
const END: u8 = 248;
const KEY: u8 = 249;
const KEPT: u8 = 250;
/// A number follows each of these: a value, a size or a count of parts on the stack.
const INTEGER: u8 = 251;
const BINARY: u8 = 252;
const TUPLE: u8 = 253;
const LIST: u8 = 254;
const MAP: u8 = 255;

const BYTES_PER_INTEGER: usize = WORD_BYTES - 1;
const BYTES_PER_REDUCTION: usize = 8;

enum Task<'a> {
    Visit(Term<'a>),
    Write(u8, usize),
}

#[derive(Default)]
struct Packer<'a> {
    program: SmallVec<[u8; 128]>,
    kept: SmallVec<[Term<'a>; 16]>,
    tasks: SmallVec<[Task<'a>; 16]>,
}

impl<'a> Packer<'a> {
    /// The number takes seven bits a byte, lowest first.
    fn write(&mut self, operation: u8, mut number: usize) {
        self.program.push(operation);
        while number >= 0x80 {
            self.program.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.program.push(number as u8);
    }

    /// Plans the parts, and then the operation that joins them.
    fn open(&mut self, operation: u8, parts: impl Iterator<Item = Term<'a>>) {
        let start = self.tasks.len();
        self.tasks.extend(parts.map(Task::Visit));
        self.tasks.push(Task::Write(operation, self.tasks.len() - start));
        self.tasks[start..].reverse();
    }

    fn visit(&mut self, term: Term<'a>) {
        let short = |bits: Bits<'a>| bits.is_binary() && bits.length <= 8 * MAX_HEAP_BYTES;
        if let Some(value) = term.as_usize() {
            match u8::try_from(value) {
                Ok(byte @ ..END) => self.program.push(byte),
                _ => self.write(INTEGER, value),
            }
        } else if let Some(elements) = term.as_tuple() {
            self.open(TUPLE, elements.iter().copied());
        } else if term.is_cons() {
            let cells = std::iter::successors(Some(term), |cell| Some(cell.as_cons()?.1));
            self.open(LIST, cells.map(|cell| cell.as_cons().map_or(cell, |(head, _)| head)));
        } else if let Some((keys, values)) = term.as_small_map() {
            self.open(MAP, keys.iter().zip(values).flat_map(|(key, value)| [*key, *value]));
        } else if let Some(bits) = term.as_bits().filter(|bits| short(*bits)) {
            self.write(BINARY, bits.length / 8);
            self.program.extend_from_slice(&bits.to_bytes());
        } else {
            self.program.push(KEPT);
            self.kept.push(term);
        }
    }

    fn add(&mut self, term: Term<'a>) {
        self.visit(term);
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Visit(term) => self.visit(term),
                Task::Write(operation, count) => self.write(operation, count),
            }
        }
    }
}

/// Identical objects give identical results.
#[inline(never)]
pub fn pack(object: Foreign<'_>, key_index: usize) -> OwnedTerm {
    foreign_reader!(reader);
    scratch_heap!(heap);
    let (elements, mut packer) = (reader.read(object).as_tuple().unwrap_or(&[]), Packer::default());
    for (index, element) in elements.iter().enumerate() {
        if index == key_index { packer.program.push(KEY) } else { packer.add(*element) }
    }
    packer.program.push(END);
    let integer = |bytes: &[u8]| bytes.iter().rfold(0, |high, low| high << 8 | usize::from(*low));
    let integers = packer.program.chunks(BYTES_PER_INTEGER).map(integer);
    let mut words: SmallVec<[_; 32]> = integers.map(Term::count).collect();
    words.resize(words.len().max(key_index.saturating_sub(packer.kept.len())), Term::small(0));
    words.extend(packer.kept.into_iter().rev());
    words.insert(key_index, elements[key_index]);
    OwnedTerm::new(heap.tuple(&words))
}

fn read_number(program: &mut impl Iterator<Item = u8>) -> usize {
    let mut number = 0;
    for (byte, shift) in program.zip((0..).step_by(7)) {
        number |= usize::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    number
}

pub fn unpack(packed: &OwnedTerm, key_index: usize) -> OwnedTerm {
    scratch_heap!(heap);
    OwnedTerm::new(unpack_on(heap, packed, key_index))
}

#[inline(never)]
pub fn unpack_on<'p>(heap: Heap<'p>, packed: &OwnedTerm, key_index: usize) -> Term<'p> {
    let words = elements(packed);
    let others = || words[..key_index].iter().chain(&words[key_index + 1..]).copied();
    // What is kept may look like more of the program, but that comes after its end.
    let mut bytes = Vec::with_capacity(words.len() * BYTES_PER_INTEGER);
    for integer in others().map_while(|word| word.as_immediate()?.as_usize()) {
        bytes.extend_from_slice(&integer.to_le_bytes()[..BYTES_PER_INTEGER]);
    }
    heap.charge(bytes.len() / BYTES_PER_REDUCTION);
    let (mut program, mut kept) = (bytes.iter().copied(), others().rev());
    let mut stack = Vec::with_capacity(64);
    while let Some(operation) = program.next().filter(|operation| *operation != END) {
        let number = if operation >= INTEGER { read_number(&mut program) } else { 0 };
        let start = stack.len() - if operation >= TUPLE { number } else { 0 };
        let term = match (operation, &stack[start..]) {
            (KEY, _) => heap.copy(words[key_index]),
            (KEPT, _) => {
                let kept = kept.next().expect("it was kept as the program was written");
                kept.as_immediate().unwrap_or_else(|| heap.copy(kept))
            }
            (INTEGER, _) => Term::count(number),
            (BINARY, _) => {
                heap.binary(&program.by_ref().take(number).collect::<SmallVec<[_; 64]>>())
            }
            (TUPLE, elements) => heap.tuple(elements),
            (LIST, [heads @ .., tail]) => heap.list_of_slice(heads, *tail),
            (MAP, parts) => {
                let pairs = parts.as_chunks().0.iter().map(|[key, value]| (*key, *value));
                map::from_pairs(heap, &map::FewPairs::from_iter(pairs))
            }
            (byte, _) => Term::count(byte.into()),
        };
        stack.truncate(start);
        stack.push(term);
    }
    heap.tuple(&stack)
}
