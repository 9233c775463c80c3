//! `binary:match`, `matches`, `split` and `compile_pattern`. Of several patterns, the leftmost
//! match wins, and then the longest.

use std::borrow::Cow;
use std::ops::Range;

use joist_term::pace::{CHUNK_BYTES, Pace};
use joist_vm::native::paced;
use joist_vm::paced_natives;
use memchr::memmem::Finder;

use super::few_patterns::FewPatterns;
use crate::prelude::*;
use crate::support::binaries::{part, range};

natives! {
    leaf "binary" "compile_pattern" 1 => |env, pattern| {
        let pattern = Pattern::new(pattern).or_badarg()?.into_owned();
        let (tag, bytes) = (tag_of(&pattern), pattern.bytes());
        Ok(env.tuple(&[tag, env.new_resource(pattern, bytes)]))
    };
}

paced_natives! {
    pure "binary" "match" 2 (subject, pattern) =>
        |env, pace, subject, pattern|
            run(env, pace, Mode::First, [subject, pattern, NO_OPTIONS]),
        |env, subject, pattern| attempt(env, Mode::First, [subject, pattern, NO_OPTIONS]);
    pure "binary" "match" 3 (subject, pattern, options) =>
        |env, pace, subject, pattern, options|
            run(env, pace, Mode::First, [subject, pattern, options]),
        |env, subject, pattern, options| attempt(env, Mode::First, [subject, pattern, options]);
    pure "binary" "matches" 2 (subject, pattern) =>
        |env, pace, subject, pattern|
            run(env, pace, Mode::All, [subject, pattern, NO_OPTIONS]),
        |env, subject, pattern| attempt(env, Mode::All, [subject, pattern, NO_OPTIONS]);
    pure "binary" "matches" 3 (subject, pattern, options) =>
        |env, pace, subject, pattern, options|
            run(env, pace, Mode::All, [subject, pattern, options]),
        |env, subject, pattern, options| attempt(env, Mode::All, [subject, pattern, options]);
    pure "binary" "split" 2 (subject, pattern) =>
        |env, pace, subject, pattern|
            run(env, pace, Mode::Split, [subject, pattern, NO_OPTIONS]),
        |env, subject, pattern| attempt(env, Mode::Split, [subject, pattern, NO_OPTIONS]);
    pure "binary" "split" 3 (subject, pattern, options) =>
        |env, pace, subject, pattern, options|
            run(env, pace, Mode::Split, [subject, pattern, options]),
        |env, subject, pattern, options| attempt(env, Mode::Split, [subject, pattern, options]);
}

/// The cost of testing one position for several patterns, in copied bytes.
const SEVERAL_WEIGHT: usize = 16;

/// In a shorter subject, building a `Finder` takes longer than the search.
const MIN_BYTES_FOR_FINDER: usize = 64;
/// A subject of up to this size is searched by a plain function.
const MAX_SHORT_BYTES: usize = 256;
const NO_OPTIONS: Term<'static> = Term::NIL;

enum Pattern<'a> {
    Byte(u8),
    Text(Cow<'a, [u8]>),
    Prepared(Box<Finder<'a>>),
    Several(Box<Alternatives<'a>>),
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

/// Makes a result of the matches, which come in order.
struct Results<'p> {
    heap: Heap<'p>,
    subject: Term<'p>,
    mode: Mode,
    options: Options,
    list: ListBuilder<'p>,
    /// Where the last match ended.
    part_start: usize,
    /// Empty parts are held back, since those at the end may be trimmed.
    empty_count: usize,
    first: Term<'p>,
}

impl<'p> Results<'p> {
    #[inline(always)]
    fn new(heap: Heap<'p>, subject: Term<'p>, mode: Mode, options: Options) -> Self {
        let (list, first) = (ListBuilder::new(heap), atom!("nomatch"));
        Self { heap, subject, mode, options, list, part_start: 0, empty_count: 0, first }
    }

    /// Takes a match that was found after `position` of the scope. Gives whether to search on.
    #[inline]
    fn add(&mut self, position: usize, found: Range<usize>) -> bool {
        let (start, heap) = (self.options.scope.start + position + found.start, self.heap);
        let pair = || heap.tuple(&[Term::count(start), Term::count(found.len())]);
        match self.mode {
            Mode::First => self.first = pair(),
            Mode::All => self.list.push(pair()),
            Mode::Split => self.add_part(start),
        }
        self.part_start = start + found.len();
        self.options.global
    }

    #[inline]
    fn add_part(&mut self, end: usize) {
        if self.part_start == end {
            self.empty_count += usize::from(!self.options.trim_all);
        } else {
            self.release_empty();
            self.list.push(part(self.heap, self.subject, self.part_start..end));
        }
    }

    #[inline]
    fn release_empty(&mut self) {
        if self.empty_count > 0 {
            let empty = self.heap.binary(&[]);
            self.list.extend(std::iter::repeat_n(empty, std::mem::take(&mut self.empty_count)));
        }
    }

    #[inline(always)]
    fn finish(mut self, subject_size: usize) -> Term<'p> {
        match self.mode {
            Mode::First => return self.first,
            Mode::All => {}
            Mode::Split => self.add_part(subject_size),
        }
        if !self.options.trim {
            self.release_empty();
        }
        self.list.finish()
    }
}

#[inline(always)]
fn compiled(pattern: Term<'_>) -> Option<&Pattern<'_>> {
    let [tag, resource] = pattern.as_array()?;
    resource.as_resource::<Pattern<'static>>().filter(|pattern| tag == tag_of(pattern))
}

fn tag_of(pattern: &Pattern<'_>) -> Atom {
    if matches!(pattern, Pattern::Several(_)) { atom!("ac") } else { atom!("bm") }
}

#[inline(never)]
fn attempt<'p>(env: Env<'p>, mode: Mode, arguments: [Term<'p>; 3]) -> Option<Term<'p>> {
    run_short(env, mode, arguments).or_else(|| {
        let pace = &Pace::new();
        paced::attempt(env, pace, run(env, pace, mode, arguments))
    })
}

/// Most subjects are so short that setting up [`run`] takes longer than the search.
#[inline(always)]
fn run_short<'p>(
    env: Env<'p>,
    mode: Mode,
    [subject, pattern, options]: [Term<'p>; 3],
) -> Option<Term<'p>> {
    let whole = subject.as_bits()?.as_bytes().filter(|bytes| bytes.len() <= MAX_SHORT_BYTES)?;
    let options = Options::new(mode, options, whole.len())?;
    let bytes = &whole[options.scope.clone()];
    let (mut few, given);
    let find: &dyn Fn(&[u8]) -> _ = if pattern.as_cons().is_some_and(|(_, tail)| tail.is_cons()) {
        few = FewPatterns::new();
        few.fill(pattern)?;
        &|bytes| few.find(bytes)
    } else {
        let pattern = match compiled(pattern) {
            Some(pattern) => pattern,
            None => {
                given = Pattern::new(pattern)?;
                &given
            }
        };
        &move |bytes| pattern.find(bytes, MAX_SHORT_BYTES)
    };
    let (mut results, mut position) = (Results::new(env.heap(), subject, mode, options), 0);
    while let Some(found) = find(&bytes[position..])
        && results.add(position, found.clone())
    {
        position += found.end;
    }
    env.charge_bytes(SEVERAL_WEIGHT * bytes.len());
    Some(results.finish(whole.len()))
}

async fn run<'p>(
    env: Env<'p>,
    pace: &Pace,
    mode: Mode,
    [subject, pattern, options]: [Term<'p>; 3],
) -> NativeResult<'p> {
    let bits = subject.as_bits().filter(|bits| bits.is_binary()).or_badarg()?;
    let options = Options::new(mode, options, bits.length / 8).or_badarg()?;
    let mut given = None;
    let pattern: &Pattern<'_> = match compiled(pattern) {
        Some(pattern) => pattern,
        None => given.insert(Pattern::new(pattern).or_badarg()?),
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
    let weight = if matches!(pattern, Pattern::Several(_)) { SEVERAL_WEIGHT } else { 1 };
    let bytes = bits.slice(8 * options.scope.start, 8 * options.scope.len()).to_bytes();
    let (mut results, mut position) = (Results::new(env.heap(), subject, mode, options), 0);
    while position < bytes.len() {
        let Some(found) = pattern.find(&bytes[position..], CHUNK_BYTES) else {
            pace.spend_bytes(weight * (bytes.len() - position).min(CHUNK_BYTES)).await;
            position += CHUNK_BYTES;
            continue;
        };
        if !results.add(position, found.clone()) {
            break;
        }
        position += found.end;
        pace.spend_bytes(weight * found.end).await;
    }
    Ok(results.finish(bits.length / 8))
}
