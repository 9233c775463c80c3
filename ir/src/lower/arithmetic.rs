//! The small-integer paths of the arithmetic operators. Anything else goes to the native.
//!
//! A small integer is its value times four, so a sum or a product overflows the word exactly when
//! its result is not small.

use joist_abi::term;

use super::builder::{Builder, condition, equal};
use super::function::FunctionLowering;
use super::instructions::TypedInstruction;
use super::terms::{Typed, bits};
use crate::frame::{BinaryOperator, Block, CheckedOperator, Comparison, Operand};
use crate::natives::{Arithmetic, Intrinsic};
use crate::types::{Range, Type};

impl FunctionLowering<'_, '_, '_> {
    /// Lowers an operator on integers, unless its operands cannot be small.
    pub fn lower_integer_operator(
        &mut self,
        intrinsic: Intrinsic,
        inst: TypedInstruction<'_>,
    ) -> Option<Operand> {
        let code = &mut self.body.code;
        let word = code.word;
        if !inst.operands.iter().all(|operand| operand.known.may_be_small(word)) {
            return None;
        }
        let slow = code.cold_block();
        code.require_smalls(inst.operands, slow);
        let small = |operand: Typed| {
            let known = Type::integers(operand.known.range.meet(Range::smalls(word)));
            Typed { known, ..operand }
        };
        let (left, right) =
            (small(inst.operands[0]), small(inst.operands[inst.operands.len() - 1]));
        let zero = Typed { word: 0.into(), known: Type::integers(Range::new(0, 0)) };
        let is_less = condition(left.word, Comparison::Less, right.word);
        let result = match intrinsic {
            Intrinsic::Arithmetic(operator) => code.small_arithmetic(operator, left, right, slow),
            Intrinsic::Negate => code.small_arithmetic(Arithmetic::Subtract, zero, left, slow),
            Intrinsic::BitNot => code.binary(BinaryOperator::Xor, left.word, bits(term::small(-1))),
            Intrinsic::Absolute => {
                let negated = code.small_arithmetic(Arithmetic::Subtract, zero, left, slow);
                code.select(condition(left.word, Comparison::Less, 0), negated, left.word)
            }
            Intrinsic::Minimum => code.select(is_less, left.word, right.word),
            Intrinsic::Maximum => code.select(is_less, right.word, left.word),
            _ => unreachable!("{intrinsic:?} is not an operator on integers"),
        };
        let result = if self.body.code.is_used(slow) {
            self.join_slow_number_paths(intrinsic, result, slow, inst)
        } else {
            result
        };
        Some(result)
    }
}

impl Builder {
    fn small_arithmetic(
        &mut self,
        operator: Arithmetic,
        left: Typed,
        right: Typed,
        slow: Block,
    ) -> Operand {
        let fits =
            left.known.range.apply(operator, right.known.range).is_within(Range::smalls(self.word));
        let overflow = (!fits).then_some(slow);
        match operator {
            Arithmetic::Add => {
                self.checked_if_needed(CheckedOperator::Add, left.word, right.word, overflow)
            }
            Arithmetic::Subtract => {
                self.checked_if_needed(CheckedOperator::Subtract, left.word, right.word, overflow)
            }
            Arithmetic::Multiply => {
                // Untagging a constant is free.
                let is_constant = matches!(left.word, Operand::Word(_));
                let (tagged, factor) = if is_constant { (right, left) } else { (left, right) };
                let factor = self.untag_small(factor.word);
                self.checked_if_needed(CheckedOperator::Multiply, tagged.word, factor, overflow)
            }
            Arithmetic::Divide => self.divide(left, right, slow),
            Arithmetic::Remainder => self.remainder(left, right, slow),
            Arithmetic::And => self.and(left.word, right.word),
            Arithmetic::Or => self.or(left.word, right.word),
            Arithmetic::Xor => self.binary(BinaryOperator::Xor, left.word, right.word),
            Arithmetic::ShiftLeft => {
                let count = self.shift_count(right, slow);
                let shifted = self.binary(BinaryOperator::ShiftLeft, left.word, count);
                if !fits {
                    let restored = self.binary(BinaryOperator::ShiftRightSigned, shifted, count);
                    self.require(equal(restored, left.word), slow);
                }
                shifted
            }
            Arithmetic::ShiftRight => {
                let count = self.shift_count(right, slow);
                let shifted = self.binary(BinaryOperator::ShiftRightSigned, left.word, count);
                self.and(shifted, bits(!term::TAG_MASK))
            }
        }
    }

    fn checked_if_needed(
        &mut self,
        operator: CheckedOperator,
        left: Operand,
        right: Operand,
        overflow: Option<Block>,
    ) -> Operand {
        let Some(overflow) = overflow else {
            let unchecked = match operator {
                CheckedOperator::Add => BinaryOperator::Add,
                CheckedOperator::Subtract => BinaryOperator::Subtract,
                CheckedOperator::Multiply => BinaryOperator::Multiply,
            };
            return self.binary(unchecked, left, right);
        };
        self.checked(operator, left, right, overflow)
    }

    /// A count that the machine can shift by.
    fn shift_count(&mut self, count: Typed, slow: Block) -> Operand {
        let highest = i64::from(self.word.bits()) - 1;
        if !count.known.is_within(Range::new(0, highest)) {
            self.require(
                condition(count.word, Comparison::BelowOrEqual, bits(term::small(highest))),
                slow,
            );
        }
        match self.untag_small(count.word) {
            // A constant that is out of range has just branched to the slow path.
            Operand::Word(count) => (count & highest).into(),
            count => count,
        }
    }
}
