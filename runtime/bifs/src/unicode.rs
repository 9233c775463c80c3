//! The natives of `unicode`, which convert character data: a binary, or a nested list of characters
//! and binaries.

use joist_term::encoding::{Decoded, Encoding};
use joist_term::pace::{CHUNK_BYTES, Pace, WORK_PER_BREAK};
use joist_vm::paced_natives;
use smallvec::SmallVec;

use crate::prelude::*;
use crate::support::byte_buffer::{ByteBuffer, Tails};

paced_natives! {
    pure "unicode" "characters_to_list" 2 (data, encoding) => to_list;
    pure "unicode" "characters_to_binary" 2 (data, encoding) => to_binary;
}

natives! {
    leaf "unicode" "bin_is_7bit" 1 => |env, binary| {
        let bytes = binary.as_binary();
        env.charge_bytes(bytes.as_ref().map_or(0, |bytes| bytes.len()));
        Ok(bytes.is_some_and(|bytes| bytes.is_ascii()).into())
    };
}

/// The text of character data whose binaries are UTF-8.
pub fn to_string(data: Term<'_>) -> Option<String> {
    let (mut reader, mut text) = (Reader::new(data, Encoding::Utf8), String::new());
    loop {
        match reader.advance(&mut text) {
            Status::Paused => {}
            Status::Done if reader.partial.is_empty() => return Some(text),
            _ => return None,
        }
    }
}

trait Output {
    fn character(&mut self, character: char);

    #[inline]
    fn text(&mut self, text: &str) {
        text.chars().for_each(|character| self.character(character));
    }

    #[inline]
    fn ascii(&mut self, text: &[u8]) {
        text.iter().for_each(|&byte| self.character(byte.into()));
    }

    /// Takes some of the ASCII text that a nested list starts with. Gives the steps, and the rest.
    #[inline(always)]
    fn ascii_run<'p>(&mut self, list: Term<'p>, _: &mut Tails<'p>) -> (usize, Term<'p>) {
        (0, list)
    }
}

impl Output for String {
    fn character(&mut self, character: char) {
        self.push(character);
    }

    fn text(&mut self, text: &str) {
        self.push_str(text);
    }
}

impl Output for ByteBuffer {
    #[inline(always)]
    fn character(&mut self, character: char) {
        let length = character.encode_utf8(self.spare(4)).len();
        self.commit(length);
    }

    #[inline]
    fn text(&mut self, text: &str) {
        self.extend(text.as_bytes());
    }

    #[inline]
    fn ascii(&mut self, text: &[u8]) {
        self.extend(text);
    }

    #[inline(always)]
    fn ascii_run<'p>(&mut self, list: Term<'p>, pending: &mut Tails<'p>) -> (usize, Term<'p>) {
        self.take_run::<0x7F>(list, pending)
    }
}

impl Output for ListBuilder<'_> {
    #[inline]
    fn character(&mut self, character: char) {
        self.push(Term::count(character as usize));
    }

    #[inline]
    fn ascii(&mut self, text: &[u8]) {
        self.push_bytes(text);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Status {
    Paused,
    Done,
    /// The next item is not a valid character.
    Invalid,
    /// The term is not character data.
    Malformed,
}

struct Reader<'p> {
    encoding: Encoding,
    /// A list whose head is next, or a binary.
    rest: Term<'p>,
    /// The tails of the enclosing lists.
    pending: Tails<'p>,
    /// How many bytes of the next binary have been read.
    offset: usize,
    /// The first bytes of a character that is split between two binaries.
    partial: SmallVec<[u8; 4]>,
}

impl<'p> Reader<'p> {
    #[inline]
    fn new(data: Term<'p>, encoding: Encoding) -> Self {
        Self { encoding, rest: data, pending: SmallVec::new(), offset: 0, partial: SmallVec::new() }
    }

    #[inline(never)]
    fn advance(&mut self, output: &mut impl Output) -> Status {
        let limit = if self.encoding == Encoding::Latin1 { '\u{FF}' } else { char::MAX };
        let keeps_ascii = matches!(self.encoding, Encoding::Utf8 | Encoding::Latin1);
        let mut work = 0;
        while work < WORK_PER_BREAK {
            let starts_wide =
                self.rest.as_cons().is_some_and(|(head, _)| head.as_usize() > Some(0x7F));
            if keeps_ascii && self.partial.is_empty() && self.offset == 0 && !starts_wide {
                let (taken, rest) = output.ascii_run(self.rest, &mut self.pending);
                (work, self.rest) = (work + taken, rest);
            }
            work += 1;
            let (item, tail) = match self.rest.as_cons() {
                Some(cell) => cell,
                None if self.rest.is_bits() => (self.rest, Term::NIL),
                None if !self.rest.is_nil() => return Status::Malformed,
                None => match self.pending.pop() {
                    Some(tail) => (Term::NIL, tail),
                    None => return Status::Done,
                },
            };
            if let Some(character) = item.as_char()
                && character <= limit
                && self.partial.is_empty()
            {
                output.character(character);
            } else if item.is_cons() {
                self.pending.push(tail);
                self.rest = item;
                continue;
            } else if let Some(bits) = item.as_bits().filter(|bits| bits.is_binary()) {
                let size = (bits.length / 8 - self.offset).min(WORK_PER_BREAK);
                let is_last = self.offset + size == bits.length / 8;
                let chunk = bits.slice(8 * self.offset, 8 * size).to_bytes();
                if self.decode(&chunk, is_last, output).is_none() {
                    return Status::Invalid;
                }
                work += size;
                if !is_last {
                    continue;
                }
                self.offset = 0;
            } else if !item.is_nil() {
                return Status::Invalid;
            }
            self.rest = tail;
        }
        Status::Paused
    }

    /// Converts a part of a binary, and moves the offset past what was valid.
    #[inline]
    fn decode(&mut self, chunk: &[u8], is_last: bool, output: &mut impl Output) -> Option<()> {
        let keeps_ascii = matches!(self.encoding, Encoding::Utf8 | Encoding::Latin1);
        if keeps_ascii && self.partial.is_empty() && chunk.is_ascii() {
            output.ascii(chunk);
            self.offset += chunk.len();
            return Some(());
        }
        self.decode_any(chunk, is_last, output)
    }

    /// As [`Self::decode`]. It is large, so all outputs share it.
    #[inline(never)]
    fn decode_any(&mut self, chunk: &[u8], is_last: bool, output: &mut dyn Output) -> Option<()> {
        let mut rest = chunk;
        if !self.partial.is_empty() {
            let mut joined = self.partial.clone();
            joined.extend(chunk.iter().copied().take(4 - self.partial.len()));
            match self.encoding.decode(&joined) {
                Decoded::Invalid => return None,
                Decoded::Short => (rest, self.partial) = (&[], joined),
                Decoded::Character(character, length) => {
                    output.character(character);
                    rest = &chunk[length - std::mem::take(&mut self.partial).len()..];
                }
            }
        }
        if self.encoding == Encoding::Utf8
            && let Ok(text) = str::from_utf8(rest)
        {
            output.text(text);
            rest = &[];
        }
        let end = loop {
            match self.encoding.decode(rest) {
                Decoded::Character(character, length) => {
                    output.character(character);
                    rest = &rest[length..];
                }
                end => break end,
            }
        };
        self.offset += chunk.len() - rest.len();
        match end {
            Decoded::Short if is_last => self.partial.extend_from_slice(rest),
            Decoded::Invalid => return None,
            _ => {}
        }
        Some(())
    }

    /// Whether the bytes left over at the end could still become a character.
    fn is_incomplete(&self) -> bool {
        self.encoding != Encoding::Utf8 || self.partial[1..].iter().all(|byte| byte & 0xC0 == 0x80)
    }

    /// What has not been converted, nested as it was.
    fn remainder(&self, heap: Heap<'p>) -> Term<'p> {
        let unread = |item: Term<'p>| match item.as_bits() {
            Some(bits) => heap.sub_bits(item, 8 * self.offset, bits.length - 8 * self.offset),
            None => item,
        };
        let innermost = match self.rest.as_cons() {
            Some((head, tail)) => heap.cons(unread(head), tail),
            None => unread(self.rest),
        };
        let rest = self.pending.iter().rfold(innermost, |inner, &tail| heap.cons(inner, tail));
        if self.partial.is_empty() { rest } else { heap.list([heap.binary(&self.partial), rest]) }
    }
}

/// What follows the valid start of the data. An output may leave out of a reader's state what only
/// this needs, so it reads again.
#[cold]
fn remainder<'p>(heap: Heap<'p>, data: Term<'p>, encoding: Encoding) -> Term<'p> {
    let mut reader = Reader::new(data, encoding);
    scratch_heap!(scratch);
    while reader.advance(&mut ListBuilder::new(scratch)) == Status::Paused {}
    reader.remainder(heap)
}

fn is_character_data(data: Term<'_>) -> bool {
    let mut pending = vec![data];
    while let Some(term) = pending.pop() {
        match term.as_cons() {
            Some((head, tail)) if head.is_integer() => pending.push(tail),
            Some((head, tail)) => pending.extend([tail, head]),
            None if term.is_nil() || term.is_binary() => {}
            None => return false,
        }
    }
    true
}

#[inline(always)]
async fn convert<'p, O: Output>(
    heap: Heap<'p>,
    pace: &Pace,
    data: Term<'p>,
    encoding: Encoding,
    mut output: O,
    finish: impl FnOnce(O) -> Term<'p>,
) -> NativeResult<'p> {
    let mut reader = Reader::new(data, encoding);
    let (tag, rest) = loop {
        match reader.advance(&mut output) {
            Status::Paused => pace.spend(WORK_PER_BREAK).await,
            Status::Done if reader.partial.is_empty() => return Ok(finish(output)),
            Status::Done => {
                let tag = if reader.is_incomplete() { atom!("incomplete") } else { atom!("error") };
                break (tag, heap.binary(&reader.partial));
            }
            Status::Invalid if is_character_data(data) => {
                break (atom!("error"), remainder(heap, data, encoding));
            }
            Status::Invalid | Status::Malformed => return Err(Failure::Badarg),
        }
    };
    Ok(heap.tuple(&[tag, finish(output), rest]))
}

pub async fn to_list<'p>(
    env: Env<'p>,
    pace: &Pace,
    data: Term<'p>,
    encoding: Term<'p>,
) -> NativeResult<'p> {
    let encoding = Encoding::from_term(encoding).or_badarg()?;
    let limit = if encoding == Encoding::Latin1 { '\u{FF}' } else { char::MAX };
    let other = |item: Term<'_>| item.as_char().is_none_or(|it| it > limit).then_some(());
    if pace.find_in(data, other).await == Err(Term::NIL) {
        return Ok(data);
    }
    convert(env.heap(), pace, data, encoding, ListBuilder::new(env.heap()), ListBuilder::finish)
        .await
}

async fn to_binary<'p>(
    env: Env<'p>,
    pace: &Pace,
    data: Term<'p>,
    encoding: Term<'p>,
) -> NativeResult<'p> {
    let encoding = Encoding::from_term(encoding).or_badarg()?;
    let data = match data.as_cons() {
        Some((head, tail)) if tail.is_nil() && head.is_binary() => head,
        _ => data,
    };
    if let Some(bytes) = data.as_bits().and_then(Bits::as_bytes)
        && is_unchanged(pace, bytes, encoding).await
    {
        return Ok(data);
    }
    let finish = |buffer: ByteBuffer| env.binary(buffer.bytes());
    convert(env.heap(), pace, data, encoding, ByteBuffer::new(), finish).await
}

/// Whether the bytes are the same text in UTF-8.
async fn is_unchanged(pace: &Pace, mut bytes: &[u8], encoding: Encoding) -> bool {
    while !bytes.is_empty() {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        let valid = match encoding {
            Encoding::Utf8 => {
                str::from_utf8(chunk).map_or_else(|error| error.valid_up_to(), str::len)
            }
            Encoding::Latin1 if chunk.is_ascii() => chunk.len(),
            _ => 0,
        };
        if valid == 0 {
            return false;
        }
        bytes = &bytes[valid..];
        pace.spend_bytes(valid).await;
    }
    true
}
