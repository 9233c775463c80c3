//! `binary:match`, `matches`, `split` and `compile_pattern`. Of several patterns, the leftmost
//! match wins, and then the longest.

use std::borrow::Cow;
use std::ops::Range;

use joist_term::pace::{CHUNK_BYTES, Pace};
use joist_vm::paced_natives;
use memchr::memmem::Finder;

use crate::prelude::*;
use crate::support::binaries::{part, range};

natives! {
    leaf "binary" "compile_pattern" 1 => |env, pattern| {
        let pattern = Pattern::new(pattern).or_badarg()?.into_owned();
        let tag = if matches!(pattern, Pattern::Several(_)) { atom!("ac") } else { atom!("bm") };
        let bytes = pattern.bytes();
        Ok(env.tuple(&[tag, env.new_resource(pattern, bytes)]))
    };
}

paced_natives! {
    pure "binary" "match" 2 (subject, pattern) =>
        |env, pace, subject, pattern|
            run(env, pace, Mode::First, [subject, pattern, NO_OPTIONS]);
    pure "binary" "match" 3 (subject, pattern, options) =>
        |env, pace, subject, pattern, options|
            run(env, pace, Mode::First, [subject, pattern, options]);
    pure "binary" "matches" 2 (subject, pattern) =>
        |env, pace, subject, pattern|
            run(env, pace, Mode::All, [subject, pattern, NO_OPTIONS]);
    pure "binary" "matches" 3 (subject, pattern, options) =>
        |env, pace, subject, pattern, options|
            run(env, pace, Mode::All, [subject, pattern, options]);
    pure "binary" "split" 2 (subject, pattern) =>
        |env, pace, subject, pattern|
            run(env, pace, Mode::Split, [subject, pattern, NO_OPTIONS]);
    pure "binary" "split" 3 (subject, pattern, options) =>
        |env, pace, subject, pattern, options|
            run(env, pace, Mode::Split, [subject, pattern, options]);
}

/// The cost of testing one position for several patterns, in copied bytes.
const SEVERAL_WEIGHT: usize = 16;

/// In a shorter subject, building a `Finder` takes longer than the search.
const MIN_BYTES_FOR_FINDER: usize = 64;
const MAX_FEW: usize = 32;
const MAX_BYTES_FOR_FEW: usize = 256;
const NO_OPTIONS: Term<'static> = Term::NIL;

enum Pattern<'a> {
    Byte(u8),
    Text(Cow<'a, [u8]>),
    Prepared(Box<Finder<'a>>),
    Few(&'a Few<'a>),
    Several(Box<Alternatives<'a>>),
}

/// A few patterns as they were given. For a short subject, sorting them takes longer than trying
/// each.
struct Few<'a> {
    texts: [&'a [u8]; MAX_FEW],
    count: usize,
    /// A bit for each byte that one of them starts with.
    first_bytes: [u32; 8],
    longest: usize,
}

impl<'a> Few<'a> {
    fn new() -> Self {
        Self { texts: [&[]; MAX_FEW], count: 0, first_bytes: [0; 8], longest: 0 }
    }

    /// `None` unless the term is a list of a few such patterns.
    #[inline(never)]
    fn fill(&mut self, list: Term<'a>) -> Option<()> {
        let mut patterns = list.iter();
        for pattern in patterns.by_ref().take(MAX_FEW) {
            let text = pattern.as_bits()?.as_bytes()?;
            let first = usize::from(*text.first()?);
            self.first_bytes[first / 32] |= 1 << (first % 32);
            self.longest = self.longest.max(text.len());
            self.texts[self.count] = text;
            self.count += 1;
        }
        patterns.rest().is_nil().then_some(())
    }

    #[inline(always)]
    fn longest_at(&self, bytes: &[u8]) -> Option<usize> {
        let first = bytes[0];
        if self.first_bytes[usize::from(first / 32)] >> (first % 32) & 1 == 0 {
            return None;
        }
        let matches =
            |text: &&&[u8]| text[0] == first && (text.len() == 1 || bytes.starts_with(text));
        self.texts[..self.count].iter().filter(matches).map(|text| text.len()).max()
    }
}

/// Several patterns, sorted. Those with a common prefix are adjacent, so the list works as a trie
/// that needs no building. That matters because most calls pass patterns that are not compiled.
struct Alternatives<'a> {
    texts: Vec<Cow<'a, [u8]>>,
    is_first_byte: [bool; 256],
    longest: usize,
}

impl<'a> Pattern<'a> {
    #[inline]
    fn new(pattern: Term<'a>) -> Option<Self> {
        let text = |term: Term<'a>| term.as_binary().filter(|text| !text.is_empty());
        let sole = match pattern.as_cons() {
            None => text(pattern)?,
            Some((head, tail)) if tail.is_nil() => text(head)?,
            Some(_) => {
                let mut texts =
                    pattern.to_vec()?.into_iter().map(text).collect::<Option<Vec<_>>>()?;
                texts.sort_unstable();
                texts.dedup();
                let mut is_first_byte = [false; 256];
                texts.iter().for_each(|text| is_first_byte[usize::from(text[0])] = true);
                let longest = texts.iter().map(|text| text.len()).max()?;
                return Some(Self::Several(Box::new(Alternatives {
                    texts,
                    is_first_byte,
                    longest,
                })));
            }
        };
        Some(if let [byte] = *sole { Self::Byte(byte) } else { Self::Text(sole) })
    }

    fn into_owned(self) -> Pattern<'static> {
        match self {
            Self::Byte(byte) => Pattern::Byte(byte),
            Self::Text(text) => Pattern::Prepared(Box::new(Finder::new(&text).into_owned())),
            Self::Prepared(finder) => Pattern::Prepared(Box::new(finder.into_owned())),
            Self::Few(_) => unreachable!("only a search makes these"),
            Self::Several(alternatives) => {
                let Alternatives { texts, is_first_byte, longest } = *alternatives;
                let texts = texts.into_iter().map(|text| text.into_owned().into()).collect();
                Pattern::Several(Box::new(Alternatives { texts, is_first_byte, longest }))
            }
        }
    }

    fn bytes(&self) -> usize {
        let Self::Several(several) = self else { return size_of::<Finder<'_>>() + self.longest() };
        size_of_val(&**several)
            + several.texts.iter().map(|it| size_of_val(it) + it.len()).sum::<usize>()
    }

    fn longest(&self) -> usize {
        match self {
            Self::Byte(_) => 1,
            Self::Text(text) => text.len(),
            Self::Prepared(finder) => finder.needle().len(),
            Self::Few(few) => few.longest,
            Self::Several(alternatives) => alternatives.longest,
        }
    }

    /// The first match that starts before `limit`.
    #[inline]
    fn find(&self, bytes: &[u8], limit: usize) -> Option<Range<usize>> {
        let window = &bytes[..bytes.len().min(limit + self.longest() - 1)];
        let start = match self {
            Self::Byte(byte) => memchr::memchr(*byte, window)?,
            Self::Text(text) => memchr::memmem::find(window, text)?,
            Self::Prepared(finder) => finder.find(window)?,
            Self::Few(few) => {
                let mut starts = 0..limit.min(bytes.len());
                return starts.find_map(|at| Some(at..at + few.longest_at(&bytes[at..])?));
            }
            Self::Several(alternatives) => {
                let mut starts = (0..limit.min(bytes.len()))
                    .filter(|&start| alternatives.is_first_byte[usize::from(bytes[start])]);
                return starts.find_map(|at| Some(at..at + alternatives.longest_at(&bytes[at..])?));
            }
        };
        Some(start..start + self.longest())
    }
}

impl Alternatives<'_> {
    fn longest_at(&self, bytes: &[u8]) -> Option<usize> {
        let (mut texts, mut longest) = (&self.texts[..], None);
        for (index, byte) in bytes.iter().enumerate() {
            texts = &texts[texts.partition_point(|text| text.get(index) < Some(byte))..];
            texts = &texts[..texts.partition_point(|text| text.get(index) == Some(byte))];
            match texts {
                [] => break,
                [only] => return bytes.starts_with(only).then_some(only.len()).or(longest),
                [shortest, ..] if shortest.len() == index + 1 => longest = Some(index + 1),
                _ => {}
            }
        }
        longest
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    First,
    All,
    Split,
}

struct Options {
    scope: Range<usize>,
    global: bool,
    trim: bool,
    trim_all: bool,
}

impl Options {
    #[inline]
    fn new(mode: Mode, list: Term<'_>, size: usize) -> Option<Self> {
        let mut options =
            Self { scope: 0..size, global: mode == Mode::All, trim: false, trim_all: false };
        for option in list.iter() {
            match (option, mode) {
                (atom!("global"), Mode::Split) => options.global = true,
                (atom!("trim"), Mode::Split) => options.trim = true,
                (atom!("trim_all"), Mode::Split) => options.trim_all = true,
                _ => {
                    let [atom!("scope"), scope] = option.as_array()? else { return None };
                    let [position, length] = scope.as_array()?;
                    options.scope = range(position, length, size)?;
                }
            }
        }
        list.is_list().then_some(options)
    }
}

/// Collects the parts between matches.
struct Parts<'p> {
    heap: Heap<'p>,
    subject: Term<'p>,
    list: ListBuilder<'p>,
    /// Empty parts are held back, since those at the end may be trimmed.
    empty_count: usize,
}

impl Parts<'_> {
    #[inline]
    fn push(&mut self, range: Range<usize>, options: &Options) {
        if range.is_empty() {
            self.empty_count += usize::from(!options.trim_all);
        } else {
            self.release_empty();
            self.list.push(part(self.heap, self.subject, range));
        }
    }

    #[inline]
    fn release_empty(&mut self) {
        if self.empty_count > 0 {
            let empty = self.heap.binary(&[]);
            self.list.extend(std::iter::repeat_n(empty, std::mem::take(&mut self.empty_count)));
        }
    }
}

async fn run<'p>(
    env: Env<'p>,
    pace: &Pace,
    mode: Mode,
    [subject, pattern, options]: [Term<'p>; 3],
) -> NativeResult<'p> {
    let bits = subject.as_bits().filter(|bits| bits.is_binary()).or_badarg()?;
    let options = Options::new(mode, options, bits.length / 8).or_badarg()?;
    let (mut few, mut given) = (None, None);
    let is_short = options.scope.len() <= MAX_BYTES_FOR_FEW;
    let pattern: &Pattern<'_> = match pattern.as_array() {
        Some([atom!("bm") | atom!("ac"), resource]) => {
            resource.as_resource::<Pattern<'static>>().or_badarg()?
        }
        _ if is_short && pattern.as_cons().is_some_and(|(_, tail)| tail.is_cons()) => {
            let few = few.insert(Few::new());
            let filled = few.fill(pattern).map(|()| Pattern::Few(few));
            given.insert(filled.or_else(|| Pattern::new(pattern)).or_badarg()?)
        }
        _ => given.insert(Pattern::new(pattern).or_badarg()?),
    };
    // A search for every match would otherwise prepare the text again after each.
    let prepared;
    let pattern = match pattern {
        Pattern::Text(text) if options.global && options.scope.len() >= MIN_BYTES_FOR_FINDER => {
            prepared = Pattern::Prepared(Box::new(Finder::new(text)));
            &prepared
        }
        pattern => pattern,
    };
    let weight =
        if matches!(pattern, Pattern::Few(_) | Pattern::Several(_)) { SEVERAL_WEIGHT } else { 1 };
    let base = options.scope.start;
    let bytes = bits.slice(8 * base, 8 * options.scope.len()).to_bytes();
    let mut parts =
        Parts { heap: env.heap(), subject, list: ListBuilder::new(env.heap()), empty_count: 0 };
    let (mut position, mut part_start) = (0, 0);
    while position < bytes.len() {
        let Some(found) = pattern.find(&bytes[position..], CHUNK_BYTES) else {
            pace.spend_bytes(weight * (bytes.len() - position).min(CHUNK_BYTES)).await;
            position += CHUNK_BYTES;
            continue;
        };
        let start = base + position + found.start;
        let pair = || env.tuple(&[Term::count(start), Term::count(found.len())]);
        match mode {
            Mode::First => return Ok(pair()),
            Mode::All => parts.list.push(pair()),
            Mode::Split => parts.push(part_start..start, &options),
        }
        (position, part_start) = (position + found.end, start + found.len());
        if !options.global {
            break;
        }
        pace.spend_bytes(weight * found.end).await;
    }
    match mode {
        Mode::First => return Ok(atom!("nomatch")),
        Mode::All => {}
        Mode::Split => parts.push(part_start..bits.length / 8, &options),
    }
    if !options.trim {
        parts.release_empty();
    }
    Ok(parts.list.finish())
}
