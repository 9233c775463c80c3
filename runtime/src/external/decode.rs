//! Reads a term in two passes. The first only checks the data, so that nothing is allocated for a
//! size that the data does not bear out.

use smallvec::SmallVec;

use super::read::{Name, RawIdentifier, Reader, Token};
use super::{Identifier, funs};
use crate::paced::Pace;
use crate::prelude::*;
use crate::program::Entry;
use crate::{map, number, records};

const WORK: usize = 2;
/// How many bytes are copied for one unit of work.
const BYTES_PER_WORK: usize = 16;

/// The length of the term that `bytes` starts with, if that is well formed.
pub(super) async fn measure(pace: &Pace, bytes: &[u8]) -> Option<usize> {
    let (mut reader, mut expected) = (Reader(bytes), 1_usize);
    while expected > 0 {
        expected = (expected - 1).checked_add(reader.token()?.parts())?;
        pace.spend(1).await;
    }
    Some(bytes.len() - reader.0.len())
}

/// A term that waits for its parts.
struct Open<'p> {
    shape: Shape<'p>,
    missing: usize,
    /// Where its parts start on the stack.
    base: usize,
}

enum Shape<'p> {
    /// Only the tail goes on the stack.
    List(ListBuilder<'p>),
    Tuple,
    Map,
    Record {
        is_exported: bool,
    },
    Fun(&'static Entry),
}

enum Start<'p> {
    Whole(Term<'p>),
    Open(Shape<'p>),
}

/// The term that `bytes` starts with, which [`measure`] has accepted. If `safe`, it may not need
/// anything that is never collected: a new atom, or a fun that the program does not have.
pub(super) async fn build<'p>(
    heap: &'p Heap,
    pace: &Pace,
    bytes: &[u8],
    safe: bool,
) -> Option<Term<'p>> {
    let (mut reader, maker) = (Reader(bytes), Maker { heap, safe });
    let mut open = SmallVec::<[Open<'p>; 8]>::new();
    let mut stack = SmallVec::<[Term<'p>; 32]>::new();
    loop {
        let left = reader.0.len();
        let token = reader.token()?;
        let missing = token.parts();
        let mut done = match maker.start(token)? {
            Start::Whole(term) => Some(term),
            Start::Open(shape) => {
                open.push(Open { shape, missing, base: stack.len() });
                None
            }
        };
        loop {
            let Some(innermost) = open.last_mut() else { return done };
            if let Some(part) = done {
                innermost.missing -= 1;
                match &mut innermost.shape {
                    Shape::List(cells) if innermost.missing > 0 => cells.push(part),
                    _ => stack.push(part),
                }
            }
            if innermost.missing > 0 {
                break;
            }
            let Open { shape, base, .. } = open.pop()?;
            done = Some(maker.finish(pace, shape, &stack[base..]).await?);
            stack.truncate(base);
        }
        pace.spend(WORK + (left - reader.0.len()) / BYTES_PER_WORK).await;
    }
}

#[derive(Clone, Copy)]
struct Maker<'p> {
    heap: &'p Heap,
    safe: bool,
}

impl<'p> Maker<'p> {
    #[inline(always)]
    fn start(self, token: Token<'_>) -> Option<Start<'p>> {
        let heap = self.heap;
        let open = |shape| Some(Start::Open(shape));
        Some(Start::Whole(match token {
            Token::Integer(value) => heap.integer(value),
            Token::Big { negative, magnitude } => number::from_le_bytes(heap, negative, magnitude)?,
            Token::Float(value) => heap.float(value),
            Token::Atom(name) => self.atom(name)?,
            Token::Nil => Term::NIL,
            Token::String(bytes) => heap.byte_list(bytes, Term::NIL),
            Token::Bits(bits) => heap.bits(bits),
            Token::Tuple(_) => return open(Shape::Tuple),
            Token::List(_) => return open(Shape::List(ListBuilder::new(heap))),
            Token::Map(_) => return open(Shape::Map),
            Token::Record { is_exported, .. } => return open(Shape::Record { is_exported }),
            Token::Identifier(mut start) => {
                let RawIdentifier { kind, node, creation, numbers } = start.identifier()?;
                Identifier { kind, node: self.atom(node)?, creation, numbers }.to_term(heap)?
            }
            Token::ExternalFun(mut start) => {
                let (module, name, arity) = start.external_fun()?;
                let entry = funs::external(self.atom(module)?, self.atom(name)?, arity, self.safe)?;
                heap.fun(entry, &[])
            }
            Token::LocalFun { mut start, .. } => {
                let (module, lambda) = start.local_fun()?;
                return open(Shape::Fun(funs::local(self.atom(module)?, lambda, self.safe)?));
            }
        }))
    }

    #[inline(always)]
    async fn finish(self, pace: &Pace, shape: Shape<'p>, parts: &[Term<'p>]) -> Option<Term<'p>> {
        let heap = self.heap;
        match shape {
            Shape::List(cells) => Some(cells.finish_with(parts[0])),
            Shape::Tuple => Some(heap.tuple(parts)),
            Shape::Fun(entry) => Some(heap.fun(entry, parts)),
            Shape::Map => {
                let pairs = parts.as_chunks().0.iter().map(|[key, value]| (*key, *value));
                let mut pairs: SmallVec<[_; 16]> = pairs.collect();
                let map = map::build(heap, pace, &mut pairs).await;
                (map.map_size() == Some(pairs.len())).then_some(map)
            }
            Shape::Record { is_exported } => {
                let (names, values) = parts[2..].split_at(parts.len() / 2 - 1);
                records::make(heap, parts[0], parts[1], is_exported, names, values)
            }
        }
    }

    fn atom(self, name: Name<'_>) -> Option<Atom> {
        let find = |text: &str| match self.safe {
            true => Term::existing_atom(text),
            false => Term::intern(text).ok(),
        };
        match name {
            Name::Text(text) => find(text),
            Name::Latin1(bytes) => find(&bytes.iter().copied().map(char::from).collect::<String>()),
        }
    }
}
