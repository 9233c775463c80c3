//! Reads constants in Erlang's syntax.

use num_bigint::BigInt;

use super::Parsed;
use super::cursor::Cursor;
use super::token::Token;
use crate::{BitString, Constant};

const MAX_SEGMENT_BITS: u8 = 64;

/// A constant whose closing delimiter is still to come.
#[derive(Clone, Copy, PartialEq)]
enum Open {
    Tuple,
    Map,
    List,
    /// A list, after its `|`.
    Tail,
}

impl Open {
    fn closing_delimiter(self) -> &'static str {
        match self {
            Self::Tuple | Self::Map => "}",
            Self::List | Self::Tail => "]",
        }
    }

    fn close(self, mut parts: Vec<Constant>) -> Constant {
        match self {
            Self::Tuple => Constant::tuple(parts),
            Self::Map => Constant::map(parts.chunks(2).map(|it| (it[0].clone(), it[1].clone()))),
            Self::List => Constant::proper_list(parts),
            Self::Tail => {
                let tail = parts.pop().unwrap_or(Constant::Nil);
                Constant::list(parts, tail)
            }
        }
    }
}

impl Cursor<'_> {
    pub fn constant(&mut self) -> Parsed<Constant> {
        let mut unfinished: Vec<(Open, Vec<Constant>)> = Vec::new();
        loop {
            if unfinished.len() > Constant::MAX_DEPTH {
                let limit = Constant::MAX_DEPTH;
                return Err(self.position().error(format!("a constant may nest {limit} deep")));
            }
            let openings = [("{", Open::Tuple), ("#{", Open::Map), ("[", Open::List)];
            let mut finished = match openings.into_iter().find(|(mark, _)| self.take(mark)) {
                Some((_, open)) if self.take(open.closing_delimiter()) => open.close(Vec::new()),
                Some((_, open)) => {
                    unfinished.push((open, Vec::new()));
                    continue;
                }
                None => self.flat_constant()?,
            };
            loop {
                let Some((mut open, mut parts)) = unfinished.pop() else { return Ok(finished) };
                parts.push(finished);
                if self.has_more(&mut open, parts.len())? {
                    unfinished.push((open, parts));
                    break;
                }
                finished = open.close(parts);
            }
        }
    }

    /// Reads the punctuation after a part, and returns whether another part follows.
    fn has_more(&mut self, open: &mut Open, parts: usize) -> Parsed<bool> {
        match *open {
            Open::Map if parts % 2 == 1 => self.expect("=>")?,
            Open::List if self.take("|") => *open = Open::Tail,
            Open::Tuple | Open::Map | Open::List if self.take(",") => {}
            _ => return self.expect(open.closing_delimiter()).map(|()| false),
        }
        Ok(true)
    }

    fn flat_constant(&mut self) -> Parsed<Constant> {
        let literal = self.take_with(|token| match token {
            Token::Integer(value) => Some(Constant::integer(value.clone())),
            Token::Float(value) => Some(Constant::float(*value)),
            Token::String(text) => Some(Constant::string(text)),
            _ => None,
        });
        match (literal, self.peek()) {
            (Some(literal), _) => Ok(literal),
            (_, Token::Punctuation("<<")) => self.bit_string().map(Constant::Bits),
            (_, Token::Word("fun")) => {
                self.expect("fun")?;
                self.function_name().map(Constant::ExternalFun)
            }
            (_, Token::Word(_) | Token::QuotedAtom(_)) => self.atom().map(Constant::Atom),
            _ => Err(self.expected("a constant")),
        }
    }

    pub fn bit_string(&mut self) -> Parsed<BitString> {
        let (mut bytes, mut bits) = (Vec::new(), 0);
        self.list(["<<", ">>"], |cursor| {
            for (value, size) in cursor.segment()? {
                for bit in (0..size).rev() {
                    bytes.resize(bits / 8 + 1, 0);
                    bytes[bits / 8] |= ((value >> bit & 1) as u8) << (7 - bits % 8);
                    bits += 1;
                }
            }
            Ok(())
        })?;
        Ok(BitString::new(&bytes, bits))
    }

    /// The fields of one segment, each a value and its size in bits.
    fn segment(&mut self) -> Parsed<Vec<(u64, u8)>> {
        let position = self.position();
        if let Token::String(_) = self.peek() {
            let text = self.string()?;
            if self.after("/", |cursor| cursor.expect("utf8"))?.is_some() {
                return Ok(text.bytes().map(|byte| (byte.into(), 8)).collect());
            }
            let byte = |character| u8::try_from(character).ok().map(|byte| (byte.into(), 8));
            let bytes: Option<_> = text.chars().map(byte).collect();
            return bytes.ok_or_else(|| position.error("this string needs `/utf8` after it"));
        }
        let value: u64 = self.integer()?;
        let size = self.after(":", Self::integer)?.unwrap_or(8);
        if size > MAX_SEGMENT_BITS || BigInt::from(value).bits() > size.into() {
            return Err(position.error("a segment must hold its value, in at most 64 bits"));
        }
        Ok(vec![(value, size)])
    }
}
