//! Floats outside the heap, and the float paths of operators whose operands' types are not known.

use joist_abi::term::{self, Kind};

use super::builder::{Builder, condition, not_equal};
use super::function::FunctionLowering;
use super::instructions::TypedInstruction;
use super::process::Field;
use super::terms::{Typed, bits};
use crate::frame::{
    BinaryOperator, Block, Comparison, Memory, Operand, Region, UnaryOperator, Width,
};
use crate::natives::Intrinsic;
use crate::ssa::{FloatOperator, Origin, Raise, Service};
use crate::types::Kinds;
use crate::{Constant, Float};

impl FunctionLowering<'_, '_, '_> {
    pub fn lower_to_float(&mut self, inst: TypedInstruction<'_>) -> Operand {
        match self.function.constant(inst.instruction.operands[0]) {
            Some(Constant::Float(value)) => return Operand::Float(*value),
            // Beyond this, OTP's conversion and Rust's may round differently.
            Some(&Constant::Integer(value))
                if value.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS =>
            {
                return Operand::Float(Float::new(value as f64));
            }
            _ => {}
        }
        let slow = self.body.code.cold_block();
        let value = self.body.code.number_to_float(inst.operands[0], slow);
        if !self.body.code.is_used(slow) {
            return value;
        }
        let failed = self.failure_block(inst.failure, Raise::BadArith);
        let convert = self.body.object.service(Service::ToFloat);
        self.body.code.merge(value, slow, |code| {
            let scratch = code.get(Field::Spill);
            let outcome = code.call(convert, &[inst.operands[0].word, scratch]);
            code.require(not_equal(outcome, bits(term::NONE)), failed);
            code.load(Memory {
                base: scratch,
                offset: 0,
                width: Width::Float,
                region: Region::Process,
            })
        })
    }

    pub fn lower_float_operator(
        &mut self,
        operator: FloatOperator,
        inst: TypedInstruction<'_>,
    ) -> Operand {
        let (left, right) = (inst.operands[0].word, inst.operands[inst.operands.len() - 1].word);
        let result = self.body.code.float_operator(operator, left, right);
        if inst.can_fail() {
            let failed = self.failure_block(inst.failure, Raise::BadArith);
            self.body.code.require_finite(result, failed);
        }
        result
    }

    /// Lowers an arithmetic intrinsic on floats. Other operands, and overflow, go to the native.
    pub fn lower_float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        inst: TypedInstruction<'_>,
    ) -> Option<Operand> {
        let operator = intrinsic.float_operator()?;
        if !intrinsic.always_returns_float()
            && !inst.operands.iter().any(|operand| operand.known.is(Kinds::FLOAT))
        {
            return None;
        }
        let slow = self.body.code.cold_block();
        let operands: Vec<_> = inst
            .operands
            .iter()
            .map(|&operand| self.body.code.number_to_float(operand, slow))
            .collect();
        let result = self.boxed_result(operator, &operands, slow);
        Some(self.join_runtime_path(result, slow, inst))
    }

    /// Joins the small-integer path of an operator with its other paths, which start at `slow`.
    pub fn join_slow_number_paths(
        &mut self,
        intrinsic: Intrinsic,
        result: Operand,
        slow: Block,
        inst: TypedInstruction<'_>,
    ) -> Operand {
        // Floats are unlikely beside an operand that is known to be an integer, and in a library.
        let may_be_floats = inst.operands.iter().all(|operand| operand.known.may_be(Kinds::FLOAT));
        let is_likely = may_be_floats && self.body.origin == Origin::Input;
        let Some(operator) = intrinsic.float_operator().filter(|_| is_likely) else {
            return self.join_runtime_path(result, slow, inst);
        };
        let code = &mut self.body.code;
        let (join, [joined]) = code.block_with_parameters();
        code.jump(join, &[result]);
        code.switch_to(slow);
        let slower = code.cold_block();
        let unbox = |&operand: &Typed| {
            code.require_kind(operand, Kinds::FLOAT, Kind::Float, slower);
            code.load_float(operand.word)
        };
        let operands: Vec<_> = inst.operands.iter().map(unbox).collect();
        let result = self.boxed_result(operator, &operands, slower);
        let result = self.join_runtime_path(result, slower, inst);
        self.body.code.continue_at(join, &[result]);
        joined
    }

    fn boxed_result(
        &mut self,
        operator: FloatOperator,
        operands: &[Operand],
        slow: Block,
    ) -> Operand {
        let result =
            self.body.code.float_operator(operator, operands[0], operands[operands.len() - 1]);
        self.body.code.require_finite(result, slow);
        self.state.note_allocation();
        self.body.box_float(result)
    }
}

impl Builder {
    /// A float or a small integer as a float; anything else branches to `slow`.
    fn number_to_float(&mut self, number: Typed, slow: Block) -> Operand {
        let from_small = |code: &mut Self| {
            code.require_smalls(&[number], slow);
            let value = code.untag_small(number.word);
            code.unary(UnaryOperator::WordToFloat, value)
        };
        if number.known.is(Kinds::FLOAT) {
            return self.load_float(number.word);
        }
        if !number.known.may_be(Kinds::FLOAT) {
            return from_small(self);
        }
        let other = self.block();
        self.require_kind(number, Kinds::FLOAT, Kind::Float, other);
        let value = self.load_float(number.word);
        self.merge(value, other, from_small)
    }

    fn float_operator(
        &mut self,
        operator: FloatOperator,
        left: Operand,
        right: Operand,
    ) -> Operand {
        match operator {
            FloatOperator::Add => self.binary(BinaryOperator::FloatAdd, left, right),
            FloatOperator::Subtract => self.binary(BinaryOperator::FloatSubtract, left, right),
            FloatOperator::Multiply => self.binary(BinaryOperator::FloatMultiply, left, right),
            FloatOperator::Divide => self.binary(BinaryOperator::FloatDivide, left, right),
            FloatOperator::Negate => self.unary(UnaryOperator::FloatNegate, left),
            FloatOperator::Absolute => self.unary(UnaryOperator::FloatAbsolute, left),
            FloatOperator::SquareRoot => self.unary(UnaryOperator::FloatSquareRoot, left),
        }
    }

    fn require_finite(&mut self, value: Operand, otherwise: Block) {
        let magnitude = self.unary(UnaryOperator::FloatAbsolute, value);
        let infinity = Operand::Float(Float::new(f64::INFINITY));
        self.require(condition(magnitude, Comparison::FloatLess, infinity), otherwise);
    }
}
