//! Writes a term in the external format, in one pass and with a work list in place of recursion.

use joist_abi::bits::MAX_HEAP_BYTES;
use joist_term::Fun;
use joist_term::map::Map;
use joist_term::number::Integer;
use joist_term::pace::{Pace, WORK_PER_BREAK, without_yielding};

use super::tag;
use crate::prelude::*;
use crate::support::identifier::Identifier;
use crate::support::records::Record;
use crate::support::write_queue::Chunk;

const WORK: usize = 2;
/// How many bytes are copied for one unit of work.
const BYTES_PER_WORK: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Style {
    /// Below 2 an atom is Latin-1 if it can be, and below 1 a float is text.
    pub minor_version: u8,
    pub sorts_maps: bool,
    /// Large binaries are referenced from [`Encoded::shared`] instead of being copied.
    pub shares_binaries: bool,
    /// Only this run of the program may decode the result. Its identifiers leave the node out, so
    /// that they stay its own if its name changes.
    pub is_local: bool,
}

pub struct Encoded<'p> {
    pub bytes: Vec<u8>,
    /// Binaries, each with the offset in `bytes` at which it belongs.
    pub shared: Vec<(usize, Term<'p>)>,
    shared_bytes: usize,
}

impl Encoded<'_> {
    pub fn len(&self) -> usize {
        self.bytes.len() + self.shared_bytes
    }

    /// The whole in order: stretches of the bytes, and the binaries between them.
    pub fn pieces(&self) -> impl Iterator<Item = Chunk<'_>> {
        let starts = [0].into_iter().chain(self.shared.iter().map(|(offset, _)| *offset));
        let ends = self.shared.iter().map(|(offset, binary)| (*offset, Some(*binary)));
        let ends = ends.chain([(self.bytes.len(), None)]);
        starts
            .zip(ends)
            .flat_map(|(start, (end, binary))| {
                let bytes = binary.and_then(|binary| binary.as_bits()?.as_bytes());
                [Chunk(&self.bytes[start..end], None), Chunk(bytes.unwrap_or_default(), binary)]
            })
            .filter(|chunk| chunk.len() > 0)
    }
}

enum Task<'p> {
    Term(Term<'p>),
    Terms(&'p [Term<'p>]),
    /// The values and the keys that are left of a small map. A value is next if they are more.
    Pairs {
        keys: &'p [Term<'p>],
        values: &'p [Term<'p>],
    },
    /// The rest of a list whose length has been written.
    Cells(Term<'p>),
    /// Fills in the size of a fun, at `offset` of the bytes and `position` of the whole.
    EndOfFun {
        offset: usize,
        position: usize,
    },
}

pub struct Encoder<'p> {
    out: Encoded<'p>,
    style: Style,
    tasks: Vec<Task<'p>>,
}

type EncodeResult = Result<(), Failure<'static>>;

pub(super) async fn encode<'p>(
    pace: &Pace,
    prefix: &[u8],
    term: Term<'p>,
    style: Style,
) -> Result<Encoded<'p>, Failure<'p>> {
    let mut encoder = Encoder::new(style);
    encoder.put(prefix);
    encoder.write(pace, Some(term)).await?;
    Ok(encoder.out)
}

/// Writes several terms one after another, for a caller that cannot yield.
impl<'p> Encoder<'p> {
    pub fn sharing_binaries() -> Self {
        Self::new(Style {
            minor_version: 2,
            sorts_maps: false,
            shares_binaries: true,
            is_local: false,
        })
    }

    pub fn term_at_once(&mut self, term: Term<'p>) -> EncodeResult {
        let (pace, before) = (&Pace::new(), self.out.bytes.len());
        without_yielding(pace, self.write(pace, Some(term)))?;
        joist_term::reductions::charge_words((self.out.bytes.len() - before) / WORK);
        Ok(())
    }

    /// Writes the tuple of these few elements.
    pub fn tuple_at_once(&mut self, elements: &[Term<'p>]) -> EncodeResult {
        self.put(&[tag::SHORT_TUPLE, elements.len() as u8]);
        self.tasks.extend(elements.iter().rev().map(|element| Task::Term(*element)));
        let pace = &Pace::new();
        without_yielding(pace, self.write(pace, None))
    }

    pub fn len(&self) -> usize {
        self.out.len()
    }

    pub fn finish(self) -> Encoded<'p> {
        self.out
    }
}

/// What decides a list's tag and length, which are written before its elements.
#[derive(Default)]
pub(super) struct ListSummary {
    pub length: usize,
    has_more_than_bytes: bool,
}

impl ListSummary {
    #[inline(always)]
    pub fn count(&mut self, element: Term<'_>) -> Option<()> {
        self.length += 1;
        self.has_more_than_bytes |= element.as_usize().is_none_or(|value| value > 255);
        None
    }

    pub fn is_string(&self, is_proper: bool) -> bool {
        is_proper && !self.has_more_than_bytes && self.length <= u16::MAX.into()
    }
}

impl<'p> Encoder<'p> {
    fn new(style: Style) -> Self {
        let out = Encoded { bytes: Vec::with_capacity(128), shared: Vec::new(), shared_bytes: 0 };
        Self { out, style, tasks: Vec::with_capacity(16) }
    }

    /// Writes `next` and then the pending tasks.
    #[inline(always)]
    async fn write(&mut self, pace: &Pace, mut next: Option<Term<'p>>) -> EncodeResult {
        loop {
            next = match self.advance(pace, next)? {
                None => return Ok(()),
                Some(term) if pace.is_due() => {
                    pace.spend(0).await;
                    Some(term)
                }
                Some(long_list) => {
                    let mut summary = ListSummary::default();
                    let end = pace.find_in(long_list, |element| summary.count(element)).await;
                    self.list(long_list, summary, end == Err(Term::NIL))?;
                    None
                }
            };
        }
    }

    #[inline(always)]
    pub fn put(&mut self, bytes: &[u8]) {
        self.out.bytes.extend_from_slice(bytes);
    }

    /// As `put`, for bytes that are mostly too few to be worth `memcpy`. Their two ends cover them.
    #[inline(always)]
    fn put_few(&mut self, bytes: &[u8]) {
        match bytes.len() {
            2..4 => self.put_ends::<2>(bytes),
            4..8 => self.put_ends::<4>(bytes),
            8..=16 => self.put_ends::<8>(bytes),
            _ => self.put(bytes),
        }
    }

    #[inline(always)]
    fn put_ends<const N: usize>(&mut self, bytes: &[u8]) {
        let before_last = self.out.bytes.len() + bytes.len() - N;
        self.put(&bytes[..N]);
        self.out.bytes.truncate(before_last);
        self.put(&bytes[bytes.len() - N..][..N]);
    }

    #[inline(always)]
    fn put_tagged(&mut self, tag: u8, number: u32) {
        let [a, b, c, d] = number.to_be_bytes();
        self.put(&[tag, a, b, c, d]);
    }

    #[inline(always)]
    fn put_length(&mut self, tag: u8, length: usize) -> EncodeResult {
        self.put_tagged(tag, length.try_into().map_err(|_| Failure::SystemLimit)?);
        Ok(())
    }

    fn put_short_length(&mut self, tag: u8, length: usize) {
        self.put(&[tag, (length >> 8) as u8, length as u8]);
    }

    /// Writes `next` and then the pending tasks. Stops early, and returns the next term, if it is
    /// time to yield or that term is a long list. It is not `async`, so that its state stays in
    /// machine registers.
    fn advance(
        &mut self,
        pace: &Pace,
        mut next: Option<Term<'p>>,
    ) -> Result<Option<Term<'p>>, Failure<'static>> {
        loop {
            let term = match next.take() {
                Some(term) => term,
                None => match self.next_term()? {
                    Some(term) => term,
                    None => return Ok(None),
                },
            };
            if pace.is_due() {
                return Ok(Some(term));
            }
            pace.note(WORK);
            if !term.is_cons() {
                self.term(pace, term)?;
                continue;
            }
            let (mut summary, mut elements) = (ListSummary::default(), term.iter());
            elements.by_ref().take(WORK_PER_BREAK).for_each(|element| _ = summary.count(element));
            if elements.rest().is_cons() {
                return Ok(Some(term));
            }
            pace.note(summary.length);
            self.list(term, summary, elements.rest().is_nil())?;
        }
    }

    #[inline(always)]
    fn next_term(&mut self) -> Result<Option<Term<'p>>, Failure<'static>> {
        while let Some(task) = self.tasks.last_mut() {
            let (next, is_last) = match task {
                Task::Term(term) => (Some(*term), true),
                Task::Terms(terms) => (terms.split_off_first().copied(), terms.is_empty()),
                Task::Pairs { keys, values } => {
                    let side = if keys.len() == values.len() { keys } else { &mut *values };
                    (side.split_off_first().copied(), values.is_empty())
                }
                Task::Cells(list) => match list.as_cons() {
                    Some((head, tail)) => {
                        *list = tail;
                        (Some(head), false)
                    }
                    None => (Some(*list), true),
                },
                Task::EndOfFun { offset, position } => {
                    let size = u32::try_from(self.out.len() - *position);
                    let size = size.map_err(|_| Failure::SystemLimit)?.to_be_bytes();
                    self.out.bytes[*offset..][..size.len()].copy_from_slice(&size);
                    (None, true)
                }
            };
            if is_last {
                self.tasks.pop();
            }
            if next.is_some() {
                return Ok(next);
            }
        }
        Ok(None)
    }

    fn list(&mut self, list: Term<'p>, summary: ListSummary, is_proper: bool) -> EncodeResult {
        let length = summary.length;
        if summary.is_string(is_proper) {
            self.put_short_length(tag::STRING, length);
            self.out.bytes.extend(list.iter().map(|byte| byte.as_small().unwrap_or(0) as u8));
            return Ok(());
        }
        self.tasks.push(Task::Cells(list));
        self.put_length(tag::LIST, length)
    }

    #[inline(always)]
    fn term(&mut self, pace: &Pace, term: Term<'p>) -> EncodeResult {
        if self.short_leaf(term) {
            return Ok(());
        }
        let before = self.out.bytes.len();
        if let Some(mut elements) = term.as_tuple() {
            match u8::try_from(elements.len()) {
                Ok(arity) => {
                    self.put(&[tag::SHORT_TUPLE, arity]);
                    elements = self.short_leaves(pace, elements);
                }
                Err(_) => self.put_length(tag::TUPLE, elements.len())?,
            }
            self.tasks.extend((!elements.is_empty()).then_some(Task::Terms(elements)));
        } else if let Some((keys, values)) = term.as_small_map() {
            self.put_length(tag::MAP, keys.len())?;
            self.small_map(pace, keys, values);
        } else {
            self.other(term)?;
            pace.note((self.out.bytes.len() - before) / BYTES_PER_WORK);
        }
        Ok(())
    }

    /// Writes a term if it is one of the common ones that have no parts. They need no task.
    #[inline(always)]
    fn short_leaf(&mut self, term: Term<'p>) -> bool {
        if let Some(value) = term.as_small().and_then(|value| i32::try_from(value).ok()) {
            self.integer(value);
        } else if term.is_atom() {
            self.atom(term);
        } else if term.is_nil() {
            self.put(&[tag::NIL]);
        } else if let Some(bytes) = term.as_bits().and_then(Bits::as_bytes)
            && bytes.len() <= MAX_HEAP_BYTES
        {
            self.put_tagged(tag::BINARY, bytes.len() as u32);
            self.put_few(bytes);
        } else {
            return false;
        }
        true
    }

    /// Writes the short leaves that the terms start with, and gives the rest.
    fn short_leaves(&mut self, pace: &Pace, terms: &'p [Term<'p>]) -> &'p [Term<'p>] {
        let written = terms.iter().take_while(|term| self.short_leaf(**term)).count();
        pace.note(written * WORK);
        &terms[written..]
    }

    fn small_map(&mut self, pace: &Pace, mut keys: &'p [Term<'p>], mut values: &'p [Term<'p>]) {
        pace.note(keys.len() * WORK);
        while let Some(value) = values.first() {
            let is_key_next = keys.len() == values.len();
            if !self.short_leaf(if is_key_next { keys[0] } else { *value }) {
                return self.tasks.push(Task::Pairs { keys, values });
            }
            (if is_key_next { &mut keys } else { &mut values }).split_off_first();
        }
    }

    fn other(&mut self, term: Term<'p>) -> EncodeResult {
        if let Some(bits) = term.as_bits() {
            self.bits(term, bits)?;
        } else if let Some(map) = term.as_map() {
            self.large_map(map)?;
        } else if let Some(float) = term.as_float() {
            self.float(float);
        } else if let Some(value) = term.as_integer() {
            self.integer(value);
        } else if let Some(integer) = Integer::new(term) {
            let magnitude = integer.to_le_bytes();
            match u8::try_from(magnitude.len()) {
                Ok(length) => self.put(&[tag::SHORT_BIG, length]),
                Err(_) => self.put_length(tag::BIG, magnitude.len())?,
            }
            self.put(&[integer.negative.into()]);
            self.put(&magnitude);
        } else if let Some(fun) = term.as_fun() {
            self.fun(fun);
        } else if let Some(record) = Record::from_term(term) {
            let Record { module, name, is_exported, names, values, .. } = record;
            self.put_length(tag::RECORD, values.len())?;
            self.put(&[is_exported.into()]);
            [module, name].iter().chain(names).for_each(|atom| self.atom(*atom));
            self.tasks.push(Task::Terms(values));
        } else {
            term.publish_resource();
            let identifier = Identifier::of(term).or_badarg()?;
            let is_unnamed = self.style.is_local && term.as_external().is_none();
            self.identifier(&if is_unnamed { identifier.without_node() } else { identifier });
        }
        Ok(())
    }

    #[inline(always)]
    fn integer(&mut self, value: i32) {
        match u8::try_from(value) {
            Ok(byte) => self.put(&[tag::BYTE, byte]),
            Err(_) => self.put_tagged(tag::INTEGER, value as u32),
        }
    }

    fn atom(&mut self, atom: Term<'_>) {
        let text = atom.atom_text().unwrap_or_default();
        if self.style.minor_version < 2
            && let Ok(latin1) = text.chars().map(u8::try_from).collect::<Result<Vec<_>, _>>()
        {
            self.put_short_length(tag::LATIN1_ATOM, latin1.len());
            return self.put(&latin1);
        }
        match u8::try_from(text.len()) {
            Ok(length) => self.put(&[tag::SHORT_ATOM, length]),
            Err(_) => self.put_short_length(tag::ATOM, text.len()),
        }
        self.put_few(text.as_bytes());
    }

    fn float(&mut self, value: f64) {
        use crate::support::float_text::{Notation, format};
        if self.style.minor_version > 0 {
            self.put(&[tag::FLOAT]);
            return self.put(&value.to_be_bytes());
        }
        let mut text = format(value, Notation::Scientific(20)).unwrap_or_default();
        text.resize(tag::FLOAT_TEXT_BYTES, 0);
        self.put(&[tag::FLOAT_TEXT]);
        self.put(&text);
    }

    fn bits(&mut self, term: Term<'p>, bits: Bits<'p>) -> EncodeResult {
        let length = bits.length.div_ceil(8);
        if !bits.is_binary() {
            self.put_length(tag::BITS, length)?;
            self.put(&[(bits.length % 8) as u8]);
        } else {
            self.put_length(tag::BINARY, length)?;
            if self.style.shares_binaries && length > MAX_HEAP_BYTES && bits.as_bytes().is_some() {
                self.out.shared.push((self.out.bytes.len(), term));
                self.out.shared_bytes += length;
                return Ok(());
            }
        }
        self.put(&bits.to_bytes());
        Ok(())
    }

    fn large_map(&mut self, map: Map<'p>) -> EncodeResult {
        let mut pairs = joist_term::map::pairs(map.term());
        if self.style.sorts_maps {
            joist_term::map::sort_pairs(&mut pairs);
        }
        let tasks = pairs.into_iter().rev().flat_map(|(key, value)| [value, key].map(Task::Term));
        self.tasks.extend(tasks);
        self.put_length(tag::MAP, map.len())
    }

    fn fun(&mut self, fun: Fun<'p>) {
        let Some(closure) = fun.closure() else {
            self.put(&[tag::EXTERNAL_FUN]);
            self.atom(fun.module());
            self.atom(fun.name());
            return self.integer(fun.arity() as i32);
        };
        self.put(&[tag::LOCAL_FUN]);
        self.tasks.push(Task::EndOfFun { offset: self.out.bytes.len(), position: self.out.len() });
        self.put(&[0, 0, 0, 0, fun.arity() as u8]);
        self.put(&closure.module_md5);
        self.put(&closure.index.to_be_bytes());
        self.put(&(fun.captured.len() as u32).to_be_bytes());
        self.atom(fun.module());
        self.integer(super::funs::old_index(closure) as i32);
        self.integer(closure.checksum as i32);
        // The format has room for the fun's creator, which is always the first process now.
        self.tasks.extend([Task::Terms(fun.captured), Task::Term(Term::pid(0))]);
    }

    fn identifier(&mut self, identifier: &Identifier) {
        let [low, high] = [0, 1].map(|index| identifier.number(index));
        let Identifier { kind, node, creation, ref numbers } = *identifier;
        match kind {
            Kind::ExternalPid => self.put(&[tag::PID]),
            Kind::ExternalPort => self.put(&[tag::PORT]),
            _ => self.put_short_length(tag::REFERENCE, numbers.len()),
        }
        self.atom(node);
        let parts: [&[u32]; 2] = match kind {
            Kind::ExternalPid => [&[low, high], &[creation]],
            Kind::ExternalPort => [&[high, low], &[creation]],
            _ => [&[creation], numbers],
        };
        parts.into_iter().flatten().for_each(|number| self.put(&number.to_be_bytes()));
    }
}
