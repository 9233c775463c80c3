//! Decodes a term in one pass. Subterms wait on a stack until the last one is read, so a false size
//! in the data allocates nothing.

use joist_abi::term::MAX_SMALL_MAP;
use joist_term::code::Entry;
use joist_term::map::FewPairs;
use joist_term::pace::{Pace, WORK_PER_BREAK};
use joist_term::{WORD_BYTES, map, number};

use super::funs;
use super::read::{Name, RawIdentifier, Reader, Token};
use crate::prelude::*;
use crate::support::identifier::Identifier;
use crate::support::records;

/// How many bytes are copied for one unit of work.
const BYTES_PER_WORK: usize = 16;

/// The most memory that a byte of input can come to take, with the decoder's own stacks.
pub const MAX_GROWTH: usize = 64;

/// Where bytes come from. The default suits those that the program has in hand.
#[derive(Clone, Copy, Default)]
pub struct Origin<'p> {
    /// A binary that they are a part of. A binary that is most of it shares it.
    pub binary: Option<Term<'p>>,
    /// The room in the table of atoms that they may not take.
    pub spare_atoms: usize,
}

/// The length of the term that `bytes` starts with, if that is well formed.
pub(super) async fn measure(pace: &Pace, bytes: &[u8]) -> Option<usize> {
    scan(pace, bytes, |_| ()).await
}

/// At most how much memory it takes to decode the term that `bytes` starts with.
pub async fn weigh(pace: &Pace, bytes: &[u8]) -> Option<usize> {
    let mut weight = 0_usize;
    let add = |token: &Token<'_>| {
        weight = weight.saturating_add(match token {
            Token::String(bytes) => 2 * WORD_BYTES * bytes.len(),
            Token::Integer(_) | Token::Atom(_) | Token::Nil => MAX_GROWTH / 2,
            _ => 2 * MAX_GROWTH,
        });
    };
    let length = scan(pace, bytes, add).await?;
    Some(weight.saturating_add(length))
}

/// Visits the tokens of the term that `bytes` starts with, and gives its length.
async fn scan(pace: &Pace, bytes: &[u8], mut visit: impl FnMut(&Token<'_>)) -> Option<usize> {
    let (mut reader, mut expected) = (Reader(bytes), 1_usize);
    while expected > 0 {
        let token = reader.token()?;
        visit(&token);
        expected = (expected - 1).checked_add(token.parts())?;
        pace.spend(1).await;
    }
    Some(bytes.len() - reader.0.len())
}

/// The term that `bytes` starts with, and its length. With `safe`, it refuses to create what is
/// never freed: a new atom, or a fun that the program does not have.
pub async fn build<'p>(
    heap: Heap<'p>,
    pace: &Pace,
    bytes: &[u8],
    safe: bool,
    origin: Origin<'p>,
) -> Option<(Term<'p>, usize)> {
    let mut decoder = Decoder {
        builder: TermBuilder { heap, safe: true, origin },
        reader: Reader(bytes),
        stack: Vec::with_capacity(32),
        innermost: OpenTerm { shape: Shape::Whole, parts: 0..1 },
        outer: Vec::with_capacity(8),
    };
    loop {
        // Charging first lets the attempt form give up before doing work that would be repeated.
        let left = decoder.reader.0.len();
        pace.spend(left.min(WORK_PER_BREAK)).await;
        let progress = decoder.advance()?;
        pace.note((left - decoder.reader.0.len()) / BYTES_PER_WORK);
        match progress {
            Progress::Done(term) => return Some((term, bytes.len() - decoder.reader.0.len())),
            Progress::Paused => {}
            Progress::LargeMap => {
                let pairs: Vec<_> = pairs_of(decoder.parts()).collect();
                let map = map::build(heap, pace, &pairs).await;
                decoder.close(if_keys_are_distinct(map, pairs.len())?)?;
            }
            Progress::Refused if safe || !decoder.builder.safe => return None,
            // Check the whole input before creating atoms or funs, since those are never freed.
            Progress::Refused => {
                decoder.builder.safe = measure(pace, bytes).await.map(|_| false)?
            }
        }
    }
}

struct Decoder<'p, 'a> {
    builder: TermBuilder<'p>,
    reader: Reader<'a>,
    /// The subterms read so far, of all unfinished terms.
    stack: Vec<Term<'p>>,
    innermost: OpenTerm,
    outer: Vec<OpenTerm>,
}

/// A compound term whose subterms have not all been read.
struct OpenTerm {
    shape: Shape,
    /// The range of the stack that its subterms will fill.
    parts: std::ops::Range<usize>,
}

#[derive(Clone, Copy)]
enum Shape {
    /// The top level, whose only subterm is the result.
    Whole,
    List,
    Tuple,
    Map,
    Record {
        is_exported: bool,
    },
    Fun(&'static Entry),
}

enum Start<'p> {
    Whole(Term<'p>),
    Open(Shape),
}

enum Progress<'p> {
    Done(Term<'p>),
    Paused,
    /// The innermost term has its parts, and is a map that must be built in steps.
    LargeMap,
    /// The next token is invalid, or needs something that `safe` forbids.
    Refused,
}

impl<'p> Decoder<'p, '_> {
    /// Reads a bounded number of tokens. It is not `async`, so that its state stays in machine
    /// registers.
    fn advance(&mut self) -> Option<Progress<'p>> {
        let (mut reader, builder) = (self.reader, self.builder);
        let mut tokens = 0;
        let progress = loop {
            if self.stack.len() == self.innermost.parts.end {
                match (self.innermost.shape, self.parts()) {
                    (Shape::Whole, &[term]) => break Progress::Done(term),
                    (Shape::Map, parts) if parts.len() > 2 * MAX_SMALL_MAP => {
                        break Progress::LargeMap;
                    }
                    (shape, parts) => self.close(builder.finish(shape, parts)?)?,
                }
                continue;
            } else if tokens == WORK_PER_BREAK {
                break Progress::Paused;
            }
            tokens += 1;
            let mut after = reader;
            let token = after.token()?;
            let parts = self.stack.len()..self.stack.len() + token.parts();
            match builder.start(token) {
                Some(Start::Whole(term)) => self.stack.push(term),
                Some(Start::Open(shape)) => {
                    self.outer
                        .push(std::mem::replace(&mut self.innermost, OpenTerm { shape, parts }));
                }
                None => break Progress::Refused,
            }
            reader = after;
        };
        self.reader = reader;
        Some(progress)
    }

    #[inline(always)]
    fn parts(&self) -> &[Term<'p>] {
        &self.stack[self.innermost.parts.start..]
    }

    /// Puts the innermost term in the place of its parts.
    #[inline(always)]
    fn close(&mut self, term: Term<'p>) -> Option<()> {
        self.stack.truncate(self.innermost.parts.start);
        self.stack.push(term);
        self.innermost = self.outer.pop()?;
        Some(())
    }
}

fn pairs_of<'p>(parts: &[Term<'p>]) -> impl Iterator<Item = map::Pair<'p>> {
    parts.as_chunks().0.iter().map(|[key, value]| (*key, *value))
}

fn part_of<'p>(heap: Heap<'p>, source: Term<'p>, part: Bits<'_>) -> Option<Term<'p>> {
    let whole = source.as_bits()?;
    let start = part.bytes.as_ptr().addr() - whole.bytes.as_ptr().addr();
    let is_most = part.length > whole.length / 2;
    Some(if is_most { heap.sub_bits(source, 8 * start, part.length) } else { heap.bits(part) })
}

fn if_keys_are_distinct(map: Term<'_>, pairs: usize) -> Option<Term<'_>> {
    (map.map_size() == Some(pairs)).then_some(map)
}

#[derive(Clone, Copy)]
struct TermBuilder<'p> {
    heap: Heap<'p>,
    safe: bool,
    origin: Origin<'p>,
}

impl<'p> TermBuilder<'p> {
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
            Token::Bits(bits) => match self.origin.binary {
                Some(source) => part_of(heap, source, bits)?,
                None => heap.bits(bits),
            },
            Token::Tuple(_) => return open(Shape::Tuple),
            Token::List(_) => return open(Shape::List),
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
    fn finish(self, shape: Shape, parts: &[Term<'p>]) -> Option<Term<'p>> {
        let heap = self.heap;
        match shape {
            Shape::Whole => parts.first().copied(),
            Shape::List => {
                let (tail, heads) = parts.split_last()?;
                Some(heap.list_of_slice(heads, *tail))
            }
            Shape::Tuple => Some(heap.tuple(parts)),
            Shape::Fun(entry) => Some(heap.fun(entry, parts)),
            Shape::Map => {
                let map = map::from_pairs(heap, &FewPairs::from_iter(pairs_of(parts)));
                if_keys_are_distinct(map, parts.len() / 2)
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
            false => Term::intern_leaving(self.origin.spare_atoms, text).ok(),
        };
        match name {
            Name::Text(text) => find(text),
            Name::Latin1(bytes) => find(&bytes.iter().copied().map(char::from).collect::<String>()),
        }
    }
}
