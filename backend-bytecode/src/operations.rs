//! The instructions of a block's body.

use joist_abi::service::{Failure, Operands};
use joist_abi::symbol::NativeForm;
use joist_ir::bytecode::Import;
use joist_ir::ssa::{self, FloatOperator, Operation, Raise};

use crate::control::Attempt;
use crate::emitter::Emitter;
use crate::instruction::Instruction::{self, *};
use crate::instruction::Source;
use joist_ir::Constant;

impl<'f> Emitter<'f, '_> {
    pub fn instruction(&mut self, instruction: &ssa::Instruction, attempt: Attempt<'f>) {
        let ssa::Instruction { result, operation, operands, .. } = instruction;
        let emitted = match operation {
            Operation::Call(callee) => return self.call(instruction, callee, attempt),
            Operation::Assume(_) => {
                let from = Source::Constant(self.constants.index(&Constant::Nil));
                Move { to: self.define(*result), from }
            }
            // Only a call that was inlined needs the check, and nothing is inlined here.
            Operation::CheckExport(_) => {
                let fail = self.failure(Failure::Silent, attempt, None, Raise::Recorded);
                self.define(*result);
                Jump { to: fail }
            }
            Operation::MakeTuple => {
                MakeTuple { elements: self.sources(operands), to: self.define(*result) }
            }
            Operation::MakeCons => {
                let (head, tail) = (self.source(operands[0]), self.source(operands[1]));
                MakeCons { head, tail, to: self.define(*result) }
            }
            Operation::MakeFun(name) => {
                let closure = self.imports.index(Import::Closure(name.clone()));
                MakeFun { closure, captured: self.sources(operands), to: self.define(*result) }
            }
            Operation::Head => Head { cell: self.register(operands[0]), to: self.define(*result) },
            Operation::Tail => Tail { cell: self.register(operands[0]), to: self.define(*result) },
            &Operation::Element(index) => {
                Element { tuple: self.register(operands[0]), index, to: self.define(*result) }
            }
            &Operation::Captured(index) => {
                Captured { fun: self.register(operands[0]), index, to: self.define(*result) }
            }
            // Damaged code could use the old tuple again, so none is overwritten.
            Operation::UpdateTuple { arity, indices, in_place: _ } => {
                let changes = indices.iter().copied().zip(self.sources(&operands[1..])).collect();
                let tuple = self.register(operands[0]);
                UpdateTuple { tuple, arity: *arity, changes, to: self.define(*result) }
            }
            Operation::BoxFloat => {
                BoxFloat { float: self.register(operands[0]), to: self.define(*result) }
            }
            Operation::ToFloat => {
                let number = self.source(operands[0]);
                let fail =
                    self.failure(Failure::Recorded, attempt, instruction.site, Raise::BadArith);
                ToFloat { number, fail, to: self.define(*result) }
            }
            Operation::Float(operator) => self.float_operator(*operator, instruction, attempt),
            Operation::Native(name) => {
                let import = Import::Native(NativeForm::Leaf, name.clone());
                match (name.parts(), self.runtime(import, Failure::Recorded, instruction, attempt))
                {
                    (("erlang", "+", _), Runtime2 { to, function, first, second, fail }) => {
                        Add { to, function, first, second, fail }
                    }
                    (("erlang", "-", _), Runtime2 { to, function, first, second, fail }) => {
                        Subtract { to, function, first, second, fail }
                    }
                    (_, call) => call,
                }
            }
            Operation::NativeAttempt(name) => {
                let import = Import::Native(NativeForm::Attempt, name.clone());
                self.runtime(import, Failure::Silent, instruction, attempt)
            }
            Operation::Service(service) => {
                self.runtime(Import::Service(*service), service.failure(), instruction, attempt)
            }
        };
        self.push(emitted);
    }

    fn float_operator(
        &mut self,
        operator: FloatOperator,
        instruction: &ssa::Instruction,
        attempt: Attempt<'f>,
    ) -> Instruction {
        let ssa::Instruction { result, operands, site, .. } = instruction;
        let (left, right) =
            (self.register(operands[0]), self.register(operands[operands.len() - 1]));
        let fail = self.failure(Failure::Recorded, attempt, *site, Raise::BadArith);
        let to = self.define(*result);
        match operator {
            FloatOperator::Add => FloatAdd { to, left, right, fail },
            FloatOperator::Subtract => FloatSubtract { to, left, right, fail },
            FloatOperator::Multiply => FloatMultiply { to, left, right, fail },
            FloatOperator::Divide => FloatDivide { to, left, right, fail },
            FloatOperator::Negate => FloatNegate { to, float: left },
            FloatOperator::Absolute => FloatAbsolute { to, float: left },
            FloatOperator::SquareRoot => FloatSquareRoot { to, float: left, fail },
        }
    }

    /// A call of the native or the service that `-O0` calls.
    fn runtime(
        &mut self,
        import: Import,
        failure: Failure,
        instruction: &ssa::Instruction,
        attempt: Attempt<'f>,
    ) -> Instruction {
        let is_variadic =
            matches!(import, Import::Service(service) if service.operands() == Operands::Variadic);
        let (function, operands) =
            (self.imports.index(import), self.sources(&instruction.operands));
        let fail = self.failure(failure, attempt, instruction.site, Raise::Recorded);
        let to = self.define(instruction.result);
        match operands[..] {
            [first, ref rest @ ..] if is_variadic => {
                Variadic { to, function, first, fail, rest: rest.into() }
            }
            [first] => Runtime1 { to, function, first, fail },
            [first, second] => Runtime2 { to, function, first, second, fail },
            _ => Runtime { to, function, fail, operands },
        }
    }
}
