//! Splits the external format into tokens, each a term's tag and data without its subterms. It
//! validates each token, and creates neither terms nor atoms.

use joist_abi::term::MAX_TUPLE_ARITY;
use joist_term::atom::MAX_CHARACTERS;
use joist_vm::code::MAX_ARITY;

use super::tag;
use crate::prelude::*;
use crate::support::identifier::{FIRST_NUMBER_BITS, MAX_REFERENCE_NUMBERS, Numbers};

const MAX_OLD_CREATION: u8 = 3;

#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    Text(&'a str),
    Latin1(&'a [u8]),
}

pub(super) enum Token<'a> {
    Integer(i32),
    Big {
        negative: bool,
        magnitude: &'a [u8],
    },
    Float(f64),
    Atom(Name<'a>),
    Nil,
    String(&'a [u8]),
    Bits(Bits<'a>),
    Tuple(usize),
    /// The number of cells, after whose heads comes the tail.
    List(usize),
    Map(usize),
    /// The module, the name, the fields' names and their values follow.
    Record {
        fields: usize,
        is_exported: bool,
    },
    /// The next three are rare and large, so they are read again from where they start.
    Identifier(Reader<'a>),
    ExternalFun(Reader<'a>),
    LocalFun {
        start: Reader<'a>,
        captured: usize,
    },
}

impl Token<'_> {
    /// How many terms follow as parts of this one.
    #[inline(always)]
    pub(super) fn parts(&self) -> usize {
        match *self {
            Self::Tuple(count) | Self::LocalFun { captured: count, .. } => count,
            Self::List(cells) => cells + 1,
            Self::Map(size) => 2 * size,
            Self::Record { fields, .. } => 2 + 2 * fields,
            _ => 0,
        }
    }
}

pub(super) struct RawIdentifier<'a> {
    pub kind: Kind,
    pub node: Name<'a>,
    pub creation: u32,
    pub numbers: Numbers,
}

/// The fields that identify a local fun's code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Lambda {
    pub index: u32,
    /// The index that older releases of OTP used. It differs from `index` only in funs that they
    /// encoded.
    pub old_index: u32,
    pub checksum: u32,
    pub module_md5: [u8; 16],
    pub arity: u8,
    pub captured: u8,
}

#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    #[inline(always)]
    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    #[inline(always)]
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline(always)]
    fn word(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// Reads an `N`-byte count of items, each of which takes at least one byte of the input.
    #[inline(always)]
    fn count<const N: usize>(&mut self) -> Option<usize> {
        let count = self.array::<N>()?.iter().fold(0, |high, low| high << 8 | usize::from(*low));
        (count <= self.0.len()).then_some(count)
    }

    #[inline(always)]
    fn counted_bytes<const N: usize>(&mut self) -> Option<&'a [u8]> {
        let count = self.count::<N>()?;
        self.bytes(count)
    }

    #[inline(always)]
    pub(super) fn token(&mut self) -> Option<Token<'a>> {
        let start = *self;
        Some(match self.byte()? {
            tag::BYTE => Token::Integer(self.byte()?.into()),
            tag::INTEGER => Token::Integer(self.word()? as i32),
            tag::NIL => Token::Nil,
            tag::STRING => Token::String(self.counted_bytes::<2>()?),
            tag::BINARY => Token::Bits(Bits::from_bytes(self.counted_bytes::<4>()?)),
            tag::SHORT_TUPLE => Token::Tuple(self.count::<1>()?),
            tag::TUPLE => Token::Tuple(self.count::<4>().filter(|n| *n <= MAX_TUPLE_ARITY)?),
            tag::LIST => Token::List(self.count::<4>()?),
            tag::MAP => Token::Map(self.count::<4>()?),
            tag::FLOAT => {
                Token::Float(self.array().map(f64::from_be_bytes).filter(|x| x.is_finite())?)
            }
            tag::SHORT_ATOM | tag::ATOM | tag::SHORT_LATIN1_ATOM | tag::LATIN1_ATOM => {
                *self = start;
                Token::Atom(self.name()?)
            }
            other => return self.rare_token(other, start),
        })
    }

    #[inline(never)]
    fn rare_token(&mut self, tag: u8, start: Self) -> Option<Token<'a>> {
        Some(match tag {
            tag::SHORT_BIG | tag::BIG => {
                let length = if tag == tag::BIG { self.count::<4>() } else { self.count::<1>() }?;
                Token::Big { negative: self.byte()? != 0, magnitude: self.bytes(length)? }
            }
            tag::BITS => {
                let length = self.count::<4>().filter(|length| *length > 0)?;
                let last = self.byte().filter(|bits| (1..=8).contains(bits))?;
                let bits = 8 * (length - 1) + usize::from(last);
                Token::Bits(Bits::from_bytes(self.bytes(length)?).slice(0, bits))
            }
            tag::FLOAT_TEXT => {
                let text = self.bytes(tag::FLOAT_TEXT_BYTES)?;
                let (value, length) = crate::support::float_text::parse_prefix(text)?;
                (text.get(length) == Some(&0)).then_some(Token::Float(value))?
            }
            tag::RECORD => {
                let fields = self.count::<4>()?;
                let is_exported = self.byte().filter(|flags| *flags <= 1)? == 1;
                let mut names = *self;
                (0..2 + fields).try_for_each(|_| names.name().map(drop))?;
                Token::Record { fields, is_exported }
            }
            tag::EXTERNAL_FUN => {
                let start = *self;
                self.external_fun()?;
                Token::ExternalFun(start)
            }
            tag::LOCAL_FUN => {
                let start = *self;
                Token::LocalFun { start, captured: self.local_fun()?.1.captured.into() }
            }
            _ => {
                *self = start;
                self.identifier()?;
                Token::Identifier(start)
            }
        })
    }

    #[inline]
    fn name(&mut self) -> Option<Name<'a>> {
        let (bytes, is_latin1) = match self.byte()? {
            tag::SHORT_ATOM => (self.counted_bytes::<1>()?, false),
            tag::ATOM => (self.counted_bytes::<2>()?, false),
            tag::SHORT_LATIN1_ATOM => (self.counted_bytes::<1>()?, true),
            tag::LATIN1_ATOM => (self.counted_bytes::<2>()?, true),
            _ => return None,
        };
        if is_latin1 {
            return (bytes.len() <= MAX_CHARACTERS).then_some(Name::Latin1(bytes));
        }
        let text = str::from_utf8(bytes).ok()?;
        let fits = text.len() <= MAX_CHARACTERS || text.chars().count() <= MAX_CHARACTERS;
        fits.then_some(Name::Text(text))
    }

    fn integer(&mut self) -> Option<u32> {
        match self.byte()? {
            tag::BYTE => self.byte().map(u32::from),
            tag::INTEGER => self.word(),
            _ => None,
        }
    }

    /// The module, the name and the arity.
    pub(super) fn external_fun(&mut self) -> Option<(Name<'a>, Name<'a>, usize)> {
        let (module, name, arity) = (self.name()?, self.name()?, self.integer()? as usize);
        (arity <= MAX_ARITY).then_some((module, name, arity))
    }

    /// The module and the lambda. The captured terms follow.
    pub(super) fn local_fun(&mut self) -> Option<(Name<'a>, Lambda)> {
        let (_size, arity, module_md5) = (self.word()?, self.byte()?, self.array()?);
        let (index, captured) = (self.word()?, self.word()?.try_into().ok()?);
        let (module, old_index, checksum) = (self.name()?, self.integer()?, self.integer()?);
        let has_creator = self.identifier()?.kind == Kind::ExternalPid;
        has_creator
            .then_some((module, Lambda { index, old_index, checksum, module_md5, arity, captured }))
    }

    pub(super) fn identifier(&mut self) -> Option<RawIdentifier<'a>> {
        let tag = self.byte()?;
        let (kind, count) = match tag {
            tag::PID | tag::OLD_PID => (Kind::ExternalPid, 2),
            tag::PORT => (Kind::ExternalPort, 2),
            tag::NARROW_PORT | tag::OLD_PORT => (Kind::ExternalPort, 1),
            tag::OLDEST_REFERENCE => (Kind::ExternalReference, 1),
            tag::REFERENCE | tag::OLD_REFERENCE => {
                let count = self.count::<2>().filter(|count| *count <= MAX_REFERENCE_NUMBERS)?;
                (Kind::ExternalReference, count)
            }
            _ => return None,
        };
        let is_old = !matches!(tag, tag::PID | tag::PORT | tag::NARROW_PORT | tag::REFERENCE);
        let read_creation = |reader: &mut Self| match is_old {
            true => reader.byte().filter(|creation| *creation <= MAX_OLD_CREATION).map(u32::from),
            false => reader.word(),
        };
        let node = self.name()?;
        let early = match tag {
            tag::REFERENCE | tag::OLD_REFERENCE => Some(read_creation(self)?),
            _ => None,
        };
        let words = self.bytes(4 * count)?.as_chunks().0;
        let word = |index| words.get(index).copied().map_or(0, u32::from_be_bytes);
        let mut numbers = Numbers::from_buf_and_len(std::array::from_fn(word), count);
        let creation = early.or_else(|| read_creation(self))?;
        match kind {
            Kind::ExternalPort if count == 2 => numbers.reverse(),
            Kind::ExternalPort => numbers.push(0),
            Kind::ExternalReference if is_old && *numbers.first()? >> FIRST_NUMBER_BITS != 0 => {
                return None;
            }
            _ => {}
        }
        Some(RawIdentifier { kind, node, creation, numbers })
    }
}
