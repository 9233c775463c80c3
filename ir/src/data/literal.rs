//! Lays constants out as static terms for a target.

use joist_abi::WordSize;
use joist_abi::term::{self, Kind, MAX_SMALL_MAP};
use num_bigint::{BigInt, Sign};
use rustc_hash::FxHashMap;

use super::{Blob, Object};
use crate::Constant;
use crate::frame::Operand;

/// The literals of one blob. A map of any size gets the layout of a small one.
#[derive(Default)]
pub(crate) struct Literals {
    known: FxHashMap<Constant, Operand>,
}

/// Whether a constant holds a hashed map, so that its static form is only a template.
pub(crate) fn needs_runtime_layout(constant: &Constant) -> bool {
    let mut found = false;
    constant.walk(&mut |part| {
        found |= matches!(part, Constant::Map(pairs) if pairs.len() > MAX_SMALL_MAP);
    });
    found
}

/// The word of a constant that needs no memory.
pub(crate) fn immediate(object: &Object<'_>, constant: &Constant) -> Option<Operand> {
    let word = object.word();
    match constant {
        Constant::Integer(value) if (word.min_small()..=word.max_small()).contains(value) => {
            Some(Operand::Word(term::small(*value) as i64))
        }
        Constant::Atom(atom) => Some(object.atom(atom)),
        Constant::Nil => Some(Operand::Word(term::NIL as i64)),
        _ => None,
    }
}

impl Literals {
    /// The word of a constant. Equal constants share their memory.
    pub fn term(
        &mut self,
        object: &mut Object<'_>,
        blob: &mut Blob,
        constant: &Constant,
    ) -> Operand {
        if let Some(word) =
            immediate(object, constant).or_else(|| self.known.get(constant).copied())
        {
            return word;
        }
        let word = self.lay_out(object, blob, constant);
        self.known.insert(constant.clone(), word);
        word
    }

    fn lay_out(
        &mut self,
        object: &mut Object<'_>,
        blob: &mut Blob,
        constant: &Constant,
    ) -> Operand {
        if let Some(word) = immediate(object, constant) {
            return word;
        }
        match constant {
            Constant::Integer(value) => big_integer(blob, &BigInt::from(*value)),
            Constant::BigInteger(value) => big_integer(blob, value),
            Constant::Float(value) => raw(blob, Kind::Float, &value.get().to_le_bytes()),
            Constant::ExternalFun(name) => {
                boxed(blob, Kind::Fun, &[Operand::Address(object.remote_entry(name), 0)])
            }
            Constant::Tuple(elements) => {
                let fields: Vec<_> =
                    elements.iter().map(|element| self.lay_out(object, blob, element)).collect();
                boxed(blob, Kind::Tuple, &fields)
            }
            Constant::Map(pairs) => {
                let keys = Constant::tuple(pairs.iter().map(|pair| pair.0.clone()));
                let mut fields = vec![self.term(object, blob, &keys)];
                fields.extend(pairs.iter().map(|pair| self.lay_out(object, blob, &pair.1)));
                boxed(blob, Kind::SmallMap, &fields)
            }
            Constant::List(elements, tail) => {
                let cell = 2 * blob.word().bytes();
                let start = blob.reserve(elements.len() * cell);
                let mut rest = self.lay_out(object, blob, tail);
                for (index, element) in elements.iter().enumerate().rev() {
                    let head = self.lay_out(object, blob, element);
                    blob.put(start + index * cell, head);
                    blob.put(start + index * cell + cell / 2, rest);
                    rest = blob.address(start + index * cell + term::TAG_CONS as usize);
                }
                rest
            }
            Constant::Bits(bits) => bit_string(blob, bits.bytes(), bits.bits()),
            Constant::Atom(_) | Constant::Nil => unreachable!("{constant:?} is an immediate"),
        }
    }
}

fn boxed(blob: &mut Blob, kind: Kind, fields: &[Operand]) -> Operand {
    let start = blob.append_words(&[Operand::Word(kind.header(fields.len()) as i64)]);
    blob.append_words(fields);
    blob.address(start + term::TAG_BOXED as usize)
}

fn raw(blob: &mut Blob, kind: Kind, bytes: &[u8]) -> Operand {
    let words = bytes.len().div_ceil(blob.word().bytes());
    let start = blob.append_words(&[Operand::Word(kind.header(words) as i64)]);
    blob.append(bytes);
    blob.address(start + term::TAG_BOXED as usize)
}

fn big_integer(blob: &mut Blob, value: &BigInt) -> Operand {
    let (sign, magnitude) = value.to_bytes_le();
    raw(blob, if sign == Sign::Minus { Kind::NegativeBig } else { Kind::PositiveBig }, &magnitude)
}

fn bit_string(blob: &mut Blob, bytes: &[u8], bits: usize) -> Operand {
    let word: WordSize = blob.word();
    let term = if bytes.len() <= joist_abi::bits::MAX_HEAP_BYTES {
        raw(blob, Kind::HeapBits, &[&(bits as u64).to_le_bytes()[..word.bytes()], bytes].concat())
    } else {
        let data = blob.append(bytes);
        let (end, start, owner) = (bits as i64, 0, term::NIL as i64);
        let fields = [Operand::Word(end), Operand::Word(start), data, Operand::Word(owner)];
        boxed(blob, Kind::BitsView, &fields)
    };
    // Matching loads a whole word at a time, so it may read past the last byte.
    blob.reserve_words(1);
    term
}
