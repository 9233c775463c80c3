//! Decodes the external term format into constants, without recursion.

use joist_abi::term::MAX_TUPLE_ARITY;
use joist_ir::{Atom, BitString, Constant, FunctionName};
use num_bigint::{BigInt, Sign};

use super::budget::{Budget, ITEM_WORK};
use super::cursor::Cursor;
use crate::BeamError;

const VERSION: u8 = 131;
const MAX_ATOM_CHARACTERS: usize = 255;
const SUBJECT: &str = "a term";

mod tag {
    pub const FLOAT: u8 = 70;
    pub const BITS: u8 = 77;
    pub const COMPRESSED: u8 = 80;
    pub const BYTE: u8 = 97;
    pub const INTEGER: u8 = 98;
    pub const FLOAT_TEXT: u8 = 99;
    pub const LATIN1_ATOM: u8 = 100;
    pub const SMALL_TUPLE: u8 = 104;
    pub const TUPLE: u8 = 105;
    pub const NIL: u8 = 106;
    pub const STRING: u8 = 107;
    pub const LIST: u8 = 108;
    pub const BINARY: u8 = 109;
    pub const SMALL_BIG: u8 = 110;
    pub const BIG: u8 = 111;
    pub const EXTERNAL_FUN: u8 = 113;
    pub const SMALL_LATIN1_ATOM: u8 = 115;
    pub const MAP: u8 = 116;
    pub const ATOM: u8 = 118;
    pub const SMALL_ATOM: u8 = 119;
    /// Pids, ports, references, local funs and native records.
    pub const NOT_CONSTANT: [u8; 11] = [67, 88, 89, 90, 101, 102, 103, 112, 114, 117, 120];
}

#[derive(Clone, Copy)]
enum Shape {
    Tuple,
    List,
    Map,
    ExternalFun,
}

/// A term whose parts are still being read.
struct Open {
    shape: Shape,
    length: usize,
    parts: Vec<Constant>,
}

impl Open {
    fn awaits_tail(&self) -> bool {
        matches!(self.shape, Shape::List) && self.parts.len() + 1 == self.length
    }
}

/// Decodes a term in external format, with its version byte. It may be nested
/// [`Constant::MAX_DEPTH`] deep.
pub fn decode_term(bytes: &[u8]) -> Result<Constant, BeamError> {
    decode_within(bytes, &Budget::largest())
}

pub(super) fn decode_within(bytes: &[u8], budget: &Budget) -> Result<Constant, BeamError> {
    match bytes {
        // No compiler writes one, and a table of them would inflate without a bound.
        [VERSION, tag::COMPRESSED, ..] => Err(BeamError::Unsupported("a compressed term".into())),
        [VERSION, term @ ..] => decode(term, budget),
        _ => Err(BeamError::Damaged("a term is not in external format".into())),
    }
}

fn decode(bytes: &[u8], budget: &Budget) -> Result<Constant, BeamError> {
    let cursor = &mut Cursor::new(bytes, SUBJECT);
    let mut open: Vec<Open> = Vec::new();
    loop {
        let term = match open.pop_if(|innermost| innermost.parts.len() == innermost.length) {
            Some(complete) => close(complete, cursor)?,
            None => {
                let tag = cursor.u8()?;
                match compound(tag, cursor)? {
                    // Joining a tail to its list afterwards would copy it once for each level.
                    Some((Shape::List, length)) if open.last().is_some_and(Open::awaits_tail) => {
                        open.last_mut().into_iter().for_each(|list| list.length += length - 1);
                        continue;
                    }
                    Some(_) if open.len() == Constant::MAX_DEPTH => {
                        let limit = format!("a term is nested more than {} deep", open.len());
                        return Err(BeamError::Limit(limit));
                    }
                    Some((shape, length)) => {
                        open.push(Open { shape, length, parts: Vec::new() });
                        continue;
                    }
                    None => simple(tag, cursor, budget)?,
                }
            }
        };
        budget.spend(ITEM_WORK)?;
        match open.last_mut() {
            Some(innermost) => innermost.parts.push(term),
            None => return Ok(term),
        }
    }
}

/// The shape and the number of parts, if the tag starts a term that has parts.
fn compound(tag: u8, cursor: &mut Cursor) -> Result<Option<(Shape, usize)>, BeamError> {
    Ok(Some(match tag {
        tag::SMALL_TUPLE => (Shape::Tuple, cursor.u8()?.into()),
        tag::TUPLE => (Shape::Tuple, cursor.count()?),
        tag::LIST => (Shape::List, cursor.count()? + 1),
        tag::MAP => (Shape::Map, cursor.count()? * 2),
        tag::EXTERNAL_FUN => (Shape::ExternalFun, 3),
        _ => return Ok(None),
    }))
}

fn close(Open { shape, mut parts, .. }: Open, cursor: &Cursor) -> Result<Constant, BeamError> {
    Ok(match shape {
        Shape::Tuple if parts.len() > MAX_TUPLE_ARITY => {
            return Err(cursor.damaged("has a tuple that is too large"));
        }
        Shape::Tuple => Constant::Tuple(parts.into()),
        Shape::List => {
            let tail = parts.pop().unwrap_or(Constant::Nil);
            Constant::list(parts, tail)
        }
        Shape::Map => {
            Constant::map(parts.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())))
        }
        Shape::ExternalFun => match &parts[..] {
            [Constant::Atom(module), Constant::Atom(name), Constant::Integer(arity @ 0..=255)] => {
                Constant::ExternalFun(FunctionName::new(module.clone(), name.clone(), *arity as u8))
            }
            _ => return Err(cursor.damaged("has a fun with a bad name")),
        },
    })
}

fn simple(tag: u8, cursor: &mut Cursor, budget: &Budget) -> Result<Constant, BeamError> {
    let length = match tag {
        tag::SMALL_ATOM | tag::SMALL_LATIN1_ATOM | tag::SMALL_BIG => cursor.u8()?.into(),
        tag::ATOM | tag::LATIN1_ATOM | tag::STRING => cursor.u16()?.into(),
        tag::BINARY | tag::BITS | tag::BIG => cursor.count()?,
        _ => 0,
    };
    Ok(match tag {
        tag::NIL => Constant::Nil,
        tag::BYTE => Constant::Integer(cursor.u8()?.into()),
        tag::INTEGER => Constant::Integer(cursor.u32()?.cast_signed().into()),
        tag::SMALL_BIG | tag::BIG => {
            let sign = if cursor.u8()? == 0 { Sign::Plus } else { Sign::Minus };
            Constant::integer(BigInt::from_bytes_le(sign, cursor.take(length)?))
        }
        tag::FLOAT => float(Some(f64::from_be_bytes(cursor.array()?)), cursor)?,
        tag::FLOAT_TEXT => {
            let text = String::from_utf8_lossy(cursor.take(31)?);
            float(text.trim_end_matches('\0').parse().ok(), cursor)?
        }
        tag::SMALL_ATOM | tag::ATOM => Constant::Atom(atom(cursor.take(length)?, cursor)?),
        tag::SMALL_LATIN1_ATOM | tag::LATIN1_ATOM => {
            let text: String = cursor.take(length)?.iter().copied().map(char::from).collect();
            Constant::Atom(atom(text.as_bytes(), cursor)?)
        }
        tag::STRING => {
            budget.spend(length * ITEM_WORK)?;
            let characters = cursor.take(length)?.iter();
            Constant::proper_list(characters.map(|&byte| Constant::Integer(byte.into())))
        }
        tag::BINARY => Constant::binary(cursor.take(length)?),
        tag::BITS => match (length, usize::from(cursor.u8()?)) {
            (0, 0) => Constant::binary(&[]),
            (1.., last @ 1..=8) => {
                Constant::Bits(BitString::new(cursor.take(length)?, (length - 1) * 8 + last))
            }
            _ => return Err(cursor.damaged("has a bit string with a bad size")),
        },
        _ if tag::NOT_CONSTANT.contains(&tag) => {
            let what = "a pid, port, reference, local fun or native record as a literal";
            return Err(BeamError::Unsupported(what.into()));
        }
        _ => return Err(cursor.damaged(&format!("has the unknown tag {tag}"))),
    })
}

fn float(value: Option<f64>, cursor: &Cursor) -> Result<Constant, BeamError> {
    let finite = value.filter(|value| value.is_finite());
    finite.map(Constant::float).ok_or_else(|| cursor.damaged("has a bad float"))
}

pub(super) fn atom(bytes: &[u8], cursor: &Cursor) -> Result<Atom, BeamError> {
    match str::from_utf8(bytes) {
        Ok(text) if is_atom_text(text) => Ok(Atom::new(text)),
        Ok(_) => Err(cursor.damaged("has an atom that is too long")),
        Err(_) => Err(cursor.damaged("has an atom that is not UTF-8")),
    }
}

fn is_atom_text(text: &str) -> bool {
    text.len() <= MAX_ATOM_CHARACTERS || text.chars().count() <= MAX_ATOM_CHARACTERS
}
