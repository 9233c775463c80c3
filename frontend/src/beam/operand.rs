//! The compact encoding of instructions and their operands.

use joist_ir::Constant;
use num_bigint::BigInt;

use super::cursor::Cursor;
use super::opcode::{self, Opcode};
use crate::BeamError;

/// BEAM has this many registers of each kind.
const REGISTERS: u64 = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Register {
    X(u32),
    Y(u32),
    Float(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Operand {
    /// A count, flags, or an index into a table that the opcode implies.
    Unsigned(u32),
    Integer(i64),
    /// An index into [`Instructions::wide`]: a number too large for the variants above.
    Wide(u32),
    /// An index into the atom table, from 1.
    Atom(u32),
    Nil,
    Literal(u32),
    /// With an index into the type table; 0 is any type.
    Register(Register, u32),
    /// 0 stands for no label: a failure then raises.
    Label(u32),
    List(List),
    /// Heap need, which is worked out anew after optimizing.
    Allocation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct List {
    start: u32,
    end: u32,
}

/// Decoded instructions, with their operands in shared arrays.
#[derive(Default)]
pub(crate) struct Instructions {
    opcodes: Vec<(Opcode, List)>,
    operands: Vec<Operand>,
    elements: Vec<Operand>,
    wide: Vec<Constant>,
}

mod tag {
    pub const UNSIGNED: u8 = 0;
    pub const INTEGER: u8 = 1;
    pub const ATOM: u8 = 2;
    pub const X: u8 = 3;
    pub const Y: u8 = 4;
    pub const LABEL: u8 = 5;
    pub const MASK: u8 = 7;

    pub const LIST: u8 = 0x17;
    pub const FLOAT_REGISTER: u8 = 0x27;
    pub const ALLOCATION: u8 = 0x37;
    pub const LITERAL: u8 = 0x47;
    pub const TYPED_REGISTER: u8 = 0x57;
}

impl Instructions {
    pub(super) fn decode_all(mut cursor: Cursor) -> Result<Self, BeamError> {
        let mut instructions = Self::default();
        while !cursor.is_at_end() {
            instructions.decode(&mut cursor)?;
        }
        Ok(instructions)
    }

    pub fn get(&self, index: usize) -> Option<(Opcode, &[Operand])> {
        let &(opcode, List { start, end }) = self.opcodes.get(index)?;
        Some((opcode, &self.operands[start as usize..end as usize]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (Opcode, &[Operand])> {
        (0..).map_while(|index| self.get(index))
    }

    pub fn list(&self, list: List) -> &[Operand] {
        &self.elements[list.start as usize..list.end as usize]
    }

    pub fn wide(&self, index: u32) -> &Constant {
        &self.wide[index as usize]
    }

    fn decode(&mut self, cursor: &mut Cursor) -> Result<(), BeamError> {
        let (opcode, arity) = read_opcode(cursor)?;
        let start = self.operands.len() as u32;
        for _ in 0..arity {
            let operand = match cursor.u8()? {
                tag::LIST => self.decode_list(cursor)?,
                first => self.decode_operand(first, cursor)?,
            };
            self.operands.push(operand);
        }
        self.opcodes.push((opcode, List { start, end: self.operands.len() as u32 }));
        Ok(())
    }

    fn decode_list(&mut self, cursor: &mut Cursor) -> Result<Operand, BeamError> {
        let start = self.elements.len() as u32;
        for _ in 0..unsigned(cursor)? {
            let element = self.decode_operand(cursor.u8()?, cursor)?;
            self.elements.push(element);
        }
        Ok(Operand::List(List { start, end: self.elements.len() as u32 }))
    }

    fn decode_operand(&mut self, first: u8, cursor: &mut Cursor) -> Result<Operand, BeamError> {
        Ok(match first & tag::MASK {
            tag::UNSIGNED | tag::INTEGER => match number(first, cursor)? {
                Number::Narrow(value) if first & tag::MASK == tag::INTEGER => {
                    Operand::Integer(value)
                }
                Number::Narrow(value @ 0..=0xFFFF_FFFF) => Operand::Unsigned(value as u32),
                Number::Narrow(value) => self.add_wide(Constant::Integer(value)),
                Number::Bytes(bytes) => {
                    self.add_wide(Constant::integer(BigInt::from_signed_bytes_be(bytes)))
                }
            },
            tag::ATOM => match index(first, cursor)? {
                0 => Operand::Nil,
                atom => Operand::Atom(atom),
            },
            tag::X | tag::Y => Operand::Register(register(first, cursor)?, 0),
            tag::LABEL => Operand::Label(index(first, cursor)?),
            _ => extended(first, cursor)?,
        })
    }

    fn add_wide(&mut self, number: Constant) -> Operand {
        self.wide.push(number);
        Operand::Wide(self.wide.len() as u32 - 1)
    }
}

pub(super) fn read_opcode(cursor: &mut Cursor) -> Result<(Opcode, usize), BeamError> {
    let number = cursor.u8()?;
    Opcode::decode(number).ok_or_else(|| match number {
        1..opcode::HIGHEST => {
            BeamError::Release(format!("OTP 24 or older, to judge by its opcode {number}"))
        }
        _ => cursor.damaged(&format!("has the unknown opcode {number}")),
    })
}

/// Passes over operands without building them, which is most of the work of finding functions.
pub(super) fn skip_operands(count: usize, cursor: &mut Cursor) -> Result<(), BeamError> {
    let mut left = count as u64;
    while left > 0 {
        left -= 1;
        match cursor.u8()? {
            tag::LIST => left += u64::from(unsigned(cursor)?),
            tag::ALLOCATION => left += 2 * u64::from(unsigned(cursor)?),
            tag::FLOAT_REGISTER | tag::LITERAL => left += 1,
            tag::TYPED_REGISTER => left += 2,
            first if first & LONG == 0 => {}
            first => _ = number(first, cursor)?,
        }
    }
    Ok(())
}

fn extended(first: u8, cursor: &mut Cursor) -> Result<Operand, BeamError> {
    Ok(match first {
        tag::LITERAL => Operand::Literal(unsigned(cursor)?),
        tag::TYPED_REGISTER => {
            Operand::Register(register(cursor.u8()?, cursor)?, unsigned(cursor)?)
        }
        tag::FLOAT_REGISTER => {
            Operand::Register(Register::Float(register_number(cursor.u8()?, cursor)?), 0)
        }
        tag::ALLOCATION => {
            let pairs = unsigned(cursor)?;
            let numbers = cursor.plausible(2 * u64::from(pairs))?;
            skip_operands(numbers, cursor)?;
            Operand::Allocation
        }
        _ => return Err(cursor.damaged("has an operand of an unknown kind")),
    })
}

fn register(first: u8, cursor: &mut Cursor) -> Result<Register, BeamError> {
    match first & tag::MASK {
        tag::X => register_number(first, cursor).map(Register::X),
        tag::Y => register_number(first, cursor).map(Register::Y),
        _ => Err(cursor.damaged("has a type on something other than a register")),
    }
}

fn register_number(first: u8, cursor: &mut Cursor) -> Result<u32, BeamError> {
    match index(first, cursor)? {
        number if u64::from(number) < REGISTERS => Ok(number),
        number => Err(cursor.damaged(&format!("uses register {number}"))),
    }
}

/// A number that is not negative, whatever its tag.
pub(super) fn unsigned(cursor: &mut Cursor) -> Result<u32, BeamError> {
    index(cursor.u8()?, cursor)
}

/// As [`unsigned`], and whether it is tagged as an atom.
pub(super) fn unsigned_or_atom(cursor: &mut Cursor) -> Result<(u32, bool), BeamError> {
    let first = cursor.u8()?;
    Ok((index(first, cursor)?, first & tag::MASK == tag::ATOM))
}

fn index(first: u8, cursor: &mut Cursor) -> Result<u32, BeamError> {
    match number(first, cursor)? {
        Number::Narrow(value @ 0..=0xFFFF_FFFF) => Ok(value as u32),
        _ => Err(cursor.damaged("has an index that is out of range")),
    }
}

enum Number<'a> {
    Narrow(i64),
    /// More than eight bytes of two's complement.
    Bytes(&'a [u8]),
}

/// The number does not fit in the first byte.
const LONG: u8 = 0x08;
/// It does not fit in two either; the first byte's top bits tell its length.
const COUNTED: u8 = 0x10;

fn number<'a>(first: u8, cursor: &mut Cursor<'a>) -> Result<Number<'a>, BeamError> {
    if first & LONG == 0 {
        return Ok(Number::Narrow((first >> 4) as i64));
    }
    if first & COUNTED == 0 {
        return Ok(Number::Narrow(((first >> 5) as i64) << 8 | cursor.u8()? as i64));
    }
    if first >> 5 < 7 {
        let bytes = cursor.take(usize::from(first >> 5) + 2)?;
        let sign = i64::from(bytes[0].cast_signed() >> 7);
        return Ok(Number::Narrow(bytes.iter().fold(sign, |high, &low| high << 8 | low as i64)));
    }
    // Larger integers are literals, so this length is short and the recursion ends at once.
    match cursor.u8()? {
        next if next & (LONG | COUNTED) == LONG | COUNTED => {
            Err(cursor.damaged("has an integer operand that is too long"))
        }
        next => {
            let length = index(next, cursor)? as usize + 9;
            cursor.take(length).map(Number::Bytes)
        }
    }
}
