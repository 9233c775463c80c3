//! Moves, lists, tuples, maps and floats.

use joist_abi::term::{MAX_SMALL_MAP, MAX_TUPLE_ARITY};
use joist_ir::ssa::{FloatOperator, Hint, Operation, Service, TypeTest, Value};
use joist_ir::{Constant, FunctionName};

use super::builder::{Builder, Result};
use crate::beam::Operand::{Label, List, Register, Unsigned};
use crate::beam::Register::Float;
use crate::beam::{Opcode, Operand};

/// A service's operands travel in a buffer on the native stack, which must stay small.
const MAX_PAIRS_AT_ONCE: usize = 256;
const MAX_ARITY: u32 = MAX_TUPLE_ARITY as u32;

impl Builder<'_> {
    pub(super) fn plain_data(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        match (opcode, operands) {
            (Opcode::Move, &[source, target]) => {
                let value = self.term(source)?;
                self.set(target, value)
            }
            (Opcode::Swap, &[left, right]) => {
                let (old_left, old_right) = (self.term(left)?, self.term(right)?);
                self.set(left, old_right)?;
                self.set(right, old_left)
            }
            (Opcode::Trim, &[Unsigned(count @ 0..=1024), _]) => {
                self.registers.trim(count as u16);
                Ok(())
            }
            (Opcode::GetList, &[source, head_target, tail_target]) => {
                let cons = self.plain_term(source)?;
                let head = self.emit(Operation::Head, vec![cons]);
                let tail = self.emit(Operation::Tail, vec![cons]);
                self.set(head_target, head)?;
                self.set(tail_target, tail)
            }
            (Opcode::GetHd, &[source, target]) => self.compute(Operation::Head, &[source], target),
            (Opcode::GetTl, &[source, target]) => self.compute(Operation::Tail, &[source], target),
            (Opcode::PutList, &[head, tail, target]) => {
                self.compute(Operation::MakeCons, &[head, tail], target)
            }
            (Opcode::GetTupleElement, &[source, Unsigned(index @ 0..MAX_ARITY), target]) => {
                self.compute(Operation::Element(index), &[source], target)
            }
            (Opcode::PutTuple2, &[target, List(elements)]) => {
                let elements = self.groups::<1>(elements)?.as_flattened();
                self.compute(Operation::MakeTuple, elements, target)
            }
            (
                Opcode::UpdateRecord,
                &[hint, Unsigned(arity @ 1..=MAX_ARITY), source, target, List(list)],
            ) => {
                let (mut indices, mut inputs) = (Vec::new(), vec![source]);
                for &[position, value] in self.groups(list)? {
                    match position {
                        Unsigned(position @ 1..) if position <= arity => indices.push(position - 1),
                        _ => return Err(self.malformed(opcode)),
                    }
                    inputs.push(value);
                }
                let in_place = self.word(hint)? == "inplace";
                self.compute(Operation::UpdateTuple { arity, indices, in_place }, &inputs, target)
            }
            // It overwrites the fresh result of a `setelement/3`, whose arity it does not tell.
            (Opcode::SetTupleElement, &[value, tuple, Unsigned(index)]) => {
                let old = self.term(tuple)?;
                let inputs = vec![self.integer(i64::from(index) + 1), old, self.term(value)?];
                let new = self.call_named(&FunctionName::new("erlang", "setelement", 3), inputs)?;
                self.variables.spend(self.registers.replace(old, new))?;
                self.set(tuple, new)
            }
            _ => Err(self.malformed(opcode)),
        }
    }

    pub(super) fn compute(
        &mut self,
        operation: Operation,
        inputs: &[Operand],
        target: Operand,
    ) -> Result {
        let inputs = self.terms(inputs)?;
        let result = self.emit(operation, inputs);
        self.set(target, result)
    }

    /// For a small constant map that is given constant keys: that map with the keys in it already.
    /// Every result then shares its tuple of keys.
    fn map_template(&self, inputs: &[Value]) -> Option<Constant> {
        let Constant::Map(pairs) = self.function.constant(inputs[0])? else { return None };
        if pairs.len() + inputs.len() / 2 > MAX_SMALL_MAP {
            return None;
        }
        let blank = |&key| Some((self.function.constant(key)?.clone(), Constant::Nil));
        let added: Vec<_> = inputs[1..].iter().step_by(2).map(blank).collect::<Option<_>>()?;
        Some(Constant::map(pairs.iter().cloned().chain(added)))
    }

    pub(super) fn map(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        match (opcode, operands) {
            (
                Opcode::PutMapAssoc | Opcode::PutMapExact,
                &[Label(fail), source, target, _, List(list)],
            ) => {
                let mut map = self.term(source)?;
                for pairs in self.groups::<2>(list)?.chunks(MAX_PAIRS_AT_ONCE) {
                    let mut inputs = vec![map];
                    inputs.extend(self.terms(pairs.as_flattened())?);
                    map = match opcode {
                        Opcode::PutMapAssoc => {
                            if let Some(template) = self.map_template(&inputs) {
                                inputs[0] = self.function.add_constant(template);
                            }
                            self.service(Service::MapPut, inputs)
                        }
                        _ => self.fallible(Operation::Service(Service::MapUpdate), inputs, fail)?,
                    };
                }
                self.set(target, map)
            }
            (Opcode::HasMapFields, &[Label(fail @ 1..), source, List(list)]) => {
                let map = self.term(source)?;
                for &[key] in self.groups(list)? {
                    let key = self.term(key)?;
                    self.try_service(Service::MapGet, vec![map, key], fail)?;
                }
                Ok(())
            }
            (Opcode::GetMapElements, &[Label(fail @ 1..), source, List(list)]) => {
                let map = self.term(source)?;
                // A target may also be a later key, or be needed at the label.
                let mut found = Vec::new();
                for &[key, target] in self.groups(list)? {
                    let key = self.term(key)?;
                    found.push((target, self.try_service(Service::MapGet, vec![map, key], fail)?));
                }
                found.into_iter().try_for_each(|(target, value)| self.set(target, value))
            }
            _ => Err(self.malformed(opcode)),
        }
    }

    pub(super) fn float(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        let (target, result) = match (opcode, operands) {
            (Opcode::Fmove, &[Register(source @ Float(_), _), Register(target @ Float(_), _)]) => {
                (target, self.read(source))
            }
            (Opcode::Fmove, &[Register(source @ Float(_), _), target]) => {
                let float = self.read(source);
                let term = self.emit(Operation::BoxFloat, vec![float]);
                return self.set(target, term);
            }
            (Opcode::Fmove, &[source, Register(target @ Float(_), _)]) => {
                let term = self.plain_term(source)?;
                let hint = Hint { types: vec![TypeTest::Float], minimum: None, maximum: None };
                self.emit(Operation::Assume(hint), vec![term]);
                (target, self.emit_safe(Operation::ToFloat, vec![term])?)
            }
            (Opcode::Fconv, &[source, Register(target @ Float(_), _)]) => {
                let term = self.term(source)?;
                (target, self.fallible(Operation::ToFloat, vec![term], 0)?)
            }
            (_, &[Label(fail), ref sources @ .., Register(target @ Float(_), _)]) => {
                let operator = match opcode {
                    Opcode::Fadd => FloatOperator::Add,
                    Opcode::Fsub => FloatOperator::Subtract,
                    Opcode::Fmul => FloatOperator::Multiply,
                    Opcode::Fdiv => FloatOperator::Divide,
                    _ => FloatOperator::Negate,
                };
                let inputs = sources.iter().map(|source| match *source {
                    Register(source @ Float(_), _) => Ok(self.read(source)),
                    _ => Err(self.malformed(opcode)),
                });
                let inputs = inputs.collect::<Result<_>>()?;
                (target, self.fallible(Operation::Float(operator), inputs, fail)?)
            }
            _ => return Err(self.malformed(opcode)),
        };
        self.write(target, result)
    }
}
