//! Reads and writes the operands of instructions, as SSA values.

use joist_ir::Constant;
use joist_ir::ssa::{Hint, Operation, TypeTest, Value};

use super::builder::{Builder, INSTRUCTION_WORK, Result};
use crate::beam::{List, Operand, Register};

/// How many of a run's latest facts are searched before a hint is repeated.
const REMEMBERED_FACTS: usize = 16;

/// What a run already knows about a value.
#[derive(PartialEq)]
pub(super) enum Fact<'a> {
    Passed(TypeTest),
    Assumed(&'a Hint),
}

impl<'a> Builder<'a> {
    /// The elements of a list operand, which must come in groups of `WIDTH`.
    pub fn groups<const WIDTH: usize>(&mut self, list: List) -> Result<&'a [[Operand; WIDTH]]> {
        let elements = self.instructions.list(list);
        self.variables.spend(elements.len() * INSTRUCTION_WORK)?;
        match elements.as_chunks() {
            (groups, []) => Ok(groups),
            _ => Err(self.damaged("has a list operand of a wrong length")),
        }
    }

    pub fn constant(&self, operand: Operand) -> Result<Constant> {
        self.beam.constant(operand, self.instructions)
    }

    /// The text of an operand that is an atom, and otherwise nothing.
    pub fn word(&self, operand: Operand) -> Result<&'a str> {
        match operand {
            Operand::Atom(number) => Ok(self.beam.atom(number)?.as_str()),
            _ => Ok(""),
        }
    }

    pub fn integer(&mut self, value: i64) -> Value {
        let function = &mut self.function;
        let known = self.constants.entry(Operand::Integer(value));
        *known.or_insert_with(|| function.add_constant(Constant::Integer(value)))
    }

    pub fn atom(&mut self, text: &str) -> Value {
        self.function.add_constant(Constant::atom(text))
    }

    pub fn read(&mut self, register: Register) -> Value {
        self.variables.read(&self.registers, register, &mut self.function)
    }

    /// A term, with no regard to what the compiler has proved about it.
    pub fn plain_term(&mut self, operand: Operand) -> Result<Value> {
        match operand {
            Operand::Register(register @ (Register::X(_) | Register::Y(_)), _) => {
                Ok(self.read(register))
            }
            _ => match self.constants.get(&operand) {
                Some(&value) => Ok(value),
                None => {
                    let constant = self.constant(operand)?;
                    let value = self.function.add_constant(constant);
                    self.constants.insert(operand, value);
                    Ok(value)
                }
            },
        }
    }

    pub fn term(&mut self, operand: Operand) -> Result<Value> {
        let value = self.plain_term(operand)?;
        if let Operand::Register(_, index @ 1..) = operand
            && let Some(hint) = self.beam.hint(index)?
        {
            self.assume(value, hint);
        }
        Ok(value)
    }

    pub fn terms(&mut self, operands: &[Operand]) -> Result<Vec<Value>> {
        operands.iter().map(|&operand| self.term(operand)).collect()
    }

    /// The first `count` x registers.
    pub fn arguments(&mut self, count: u32) -> Result<Vec<Value>> {
        crate::beam::arity(count)?;
        self.variables.spend(count as usize)?;
        Ok((0..count).map(|number| self.read(Register::X(number))).collect())
    }

    fn assume(&mut self, value: Value, hint: &'a Hint) {
        let fact = match (&hint.types[..], hint.minimum, hint.maximum) {
            (&[only], None, None) => Fact::Passed(only),
            _ => Fact::Assumed(hint),
        };
        let known = (value, fact);
        let mut recent = self.facts.iter().rev().take(REMEMBERED_FACTS);
        if self.function.constant(value).is_none() && !recent.any(|other| *other == known) {
            self.facts.push(known);
            self.emit(Operation::Assume(hint.clone()), vec![value]);
        }
    }

    pub fn write(&mut self, register: Register, value: Value) -> Result {
        self.variables.write(&mut self.registers, register, value)
    }

    pub fn set(&mut self, target: Operand, term: Value) -> Result {
        match target {
            Operand::Register(register @ (Register::X(_) | Register::Y(_)), _) => {
                self.write(register, term)
            }
            _ => Err(self.damaged("stores a term in something other than a register")),
        }
    }

    pub fn set_x(&mut self, number: u32, term: Value) -> Result {
        self.write(Register::X(number), term)
    }
}
