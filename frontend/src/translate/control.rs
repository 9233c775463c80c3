//! Tests, jumps, exceptions and receive.

use joist_abi::symbol::{INTERNAL_MODULE, WAIT};
use joist_abi::term::MAX_TUPLE_ARITY;
use joist_ir::ssa::{Callee, Operation, Raise, Service, Terminator, Test, TypeTest, Value};
use joist_ir::{Constant, FunctionName};

use super::builder::{Arrival, Builder, Result};
use crate::beam::Operand::{Integer, Label, List, Unsigned};
use crate::beam::{Opcode, Operand, Register};

const MAX_ARITY: u32 = MAX_TUPLE_ARITY as u32;
/// Up to this many arities are tested in turn, which also tells the optimizer each tuple's size.
const MAX_ARITY_CHAIN: usize = 6;

impl Builder<'_> {
    pub(super) fn comparison(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        let &[Label(fail), left, right] = operands else { return Err(self.malformed(opcode)) };
        let (test, wanted) = match opcode {
            Opcode::IsLt => (Test::Less, true),
            Opcode::IsGe => (Test::Less, false),
            Opcode::IsEq => (Test::Equal, true),
            Opcode::IsNe => (Test::Equal, false),
            Opcode::IsEqExact => (Test::Identical, true),
            _ => (Test::Identical, false),
        };
        let inputs = self.terms(&[left, right])?;
        self.require(test, inputs, wanted, fail)
    }

    pub(super) fn type_test(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        let &[Label(fail), source] = operands else { return Err(self.malformed(opcode)) };
        let test = match opcode {
            Opcode::IsInteger => TypeTest::Integer,
            Opcode::IsFloat => TypeTest::Float,
            Opcode::IsNumber => TypeTest::Number,
            Opcode::IsAtom => TypeTest::Atom,
            Opcode::IsBoolean => TypeTest::Boolean,
            Opcode::IsPid => TypeTest::Pid,
            Opcode::IsReference => TypeTest::Reference,
            Opcode::IsPort => TypeTest::Port,
            Opcode::IsNil => TypeTest::Nil,
            Opcode::IsList => TypeTest::List,
            Opcode::IsNonemptyList => TypeTest::Cons,
            Opcode::IsTuple => TypeTest::Tuple,
            Opcode::IsMap => TypeTest::Map,
            Opcode::IsBinary => TypeTest::Binary,
            Opcode::IsBitstr => TypeTest::BitString,
            Opcode::IsFunction => TypeTest::Fun,
            _ => TypeTest::NativeRecord,
        };
        self.require_of(Test::Is(test), source, fail).map(drop)
    }

    fn require_of(&mut self, test: Test, source: Operand, fail: u32) -> Result<Value> {
        let value = self.term(source)?;
        self.require(test, vec![value], true, fail)?;
        Ok(value)
    }

    pub(super) fn branch(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        match (opcode, operands) {
            (Opcode::Jump, &[Label(label)]) => self.jump(label),
            (Opcode::Return, _) => {
                let result = self.read(Register::X(0));
                self.end(Terminator::Return(result));
                Ok(())
            }
            (Opcode::TestArity, &[Label(fail), source, Unsigned(arity @ 0..=MAX_ARITY)]) => {
                self.require_of(Test::TupleOf(arity), source, fail).map(drop)
            }
            (
                Opcode::IsTaggedTuple,
                &[Label(fail), source, Unsigned(arity @ 1..=MAX_ARITY), tag],
            ) => {
                let tuple = self.require_of(Test::TupleOf(arity), source, fail)?;
                let inputs = vec![self.emit(Operation::Element(0), vec![tuple]), self.term(tag)?];
                self.require(Test::Identical, inputs, true, fail)
            }
            (Opcode::IsFunction2, &[Label(fail), source, Integer(arity @ 0..=255)]) => {
                self.require_of(Test::FunOf(arity as u8), source, fail).map(drop)
            }
            (Opcode::IsFunction2, &[Label(fail), source, arity]) => {
                let inputs = self.terms(&[source, arity])?;
                let name = FunctionName::new("erlang", "is_function", 2);
                let passed = self.guard_function(&name, inputs, fail)?;
                self.require_true(passed, fail)
            }
            (Opcode::SelectVal, &[source, Label(default), List(list)]) => {
                let (value, cases) = (self.term(source)?, self.groups(list)?);
                self.switch(value, cases, default)
            }
            (Opcode::SelectTupleArity, &[source, Label(default), List(list)]) => {
                let (tuple, cases) = (self.term(source)?, self.groups(list)?);
                self.select_arity(tuple, cases, default)
            }
            _ => Err(self.malformed(opcode)),
        }
    }

    fn switch(&mut self, value: Value, choices: &[[Operand; 2]], default: u32) -> Result {
        let cases = choices.iter().map(|choice| match *choice {
            [constant, Label(label)] => Ok((self.constant(constant)?, self.edge(label)?)),
            _ => Err(self.malformed(Opcode::SelectVal)),
        });
        let cases: Vec<(Constant, _)> = cases.collect::<Result<_>>()?;
        let default = self.edge(default)?;
        self.end(Terminator::Switch { value, cases, default });
        Ok(())
    }

    fn select_arity(&mut self, tuple: Value, cases: &[[Operand; 2]], default: u32) -> Result {
        if cases.len() > MAX_ARITY_CHAIN {
            let name = FunctionName::new("erlang", "tuple_size", 1);
            let arity = self.guard_function(&name, vec![tuple], default)?;
            return self.switch(arity, cases, default);
        }
        for case in cases {
            let &[Unsigned(arity @ 0..=MAX_ARITY), Label(label)] = case else {
                return Err(self.malformed(Opcode::SelectTupleArity));
            };
            self.require(Test::TupleOf(arity), vec![tuple], false, label)?;
        }
        self.jump(default)
    }

    pub(super) fn exception(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        let mut raise = |raise| {
            let inputs = self.terms(operands)?;
            self.raise(raise, inputs)
        };
        match (opcode, operands) {
            (Opcode::Badmatch, _) => raise(Raise::BadMatch)?,
            (Opcode::CaseEnd, _) => raise(Raise::CaseClause)?,
            (Opcode::IfEnd, _) => raise(Raise::IfClause)?,
            (Opcode::TryCaseEnd, _) => raise(Raise::TryClause)?,
            (Opcode::Badrecord, _) => raise(Raise::BadRecord)?,
            (Opcode::FuncInfo, _) => {
                let arguments = self.arguments(self.function.name.arity.into())?;
                self.raise(Raise::FunctionClause, arguments)?;
            }
            (Opcode::Try, &[_, Label(handler)]) => self.enter_region(handler, Arrival::Try),
            (Opcode::Catch, &[_, Label(handler)]) => self.enter_region(handler, Arrival::Catch),
            (Opcode::TryEnd | Opcode::CatchEnd, _) => self.leave_region(),
            (Opcode::TryCase, _) if self.arrival == Arrival::Try => {
                let parts = [Service::CaughtClass, Service::CaughtReason, Service::CaughtTrace];
                for (number, part) in (0..).zip(parts) {
                    let value = self.service(part, Vec::new());
                    self.set_x(number, value)?;
                }
                self.leave_region();
            }
            // The code above it ends in a call that never returns.
            (Opcode::TryCase, _) => self.end(Terminator::Unreachable),
            (Opcode::Raise, _) => {
                let inputs = self.terms(operands)?;
                self.fallible(Operation::Service(Service::Rethrow), inputs, 0)?;
                self.end(Terminator::Unreachable);
            }
            (Opcode::RawRaise, _) => {
                let inputs = self.arguments(3)?;
                let refusal = self.fallible(Operation::Service(Service::RaiseRaw), inputs, 0)?;
                self.set_x(0, refusal)?;
            }
            (Opcode::BuildStacktrace, _) => {
                let inputs = self.arguments(1)?;
                let trace = self.service(Service::BuildTrace, inputs);
                self.set_x(0, trace)?;
            }
            _ => return Err(self.malformed(opcode)),
        }
        Ok(())
    }

    pub(super) fn receive(&mut self, opcode: Opcode, operands: &[Operand]) -> Result {
        let mut notify = |service| {
            let inputs = self.terms(operands)?;
            self.service(service, inputs);
            Ok(())
        };
        match (opcode, operands) {
            (Opcode::RemoveMessage, _) => notify(Service::ReceiveAccept),
            (Opcode::Timeout, _) => notify(Service::ReceiveTimeout),
            (Opcode::RecvMarkerBind, _) => notify(Service::MarkerBind),
            (Opcode::RecvMarkerUse, _) => notify(Service::MarkerUse),
            (Opcode::RecvMarkerClear, _) => notify(Service::MarkerClear),
            (Opcode::RecvMarkerReserve, &[target]) => {
                self.compute(Operation::Service(Service::MarkerReserve), &[], target)
            }
            (Opcode::LoopRec, &[Label(empty @ 1..), target]) => {
                let message = self.try_service(Service::ReceivePeek, Vec::new(), empty)?;
                self.set(target, message)
            }
            (Opcode::LoopRecEnd, &[Label(again)]) => {
                self.service(Service::ReceiveSkip, Vec::new());
                self.jump(again)
            }
            (Opcode::Wait, &[Label(again)]) => {
                let timeout = self.atom("infinity");
                self.emit_safe(wait(), vec![timeout])?;
                self.jump(again)
            }
            (Opcode::WaitTimeout, &[Label(again), timeout]) => {
                let timeout = self.term(timeout)?;
                let has_passed = self.fallible(wait(), vec![timeout], 0)?;
                self.require_true(has_passed, again)
            }
            _ => Err(self.malformed(opcode)),
        }
    }
}

fn wait() -> Operation {
    Operation::Call(Callee::Function(FunctionName::new(INTERNAL_MODULE, WAIT, 1)))
}
