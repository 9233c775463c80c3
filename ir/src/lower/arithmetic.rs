//! The small-integer paths of the arithmetic operators. Anything else goes to the native.
//!
//! A small integer is its value times four, so a sum or a product overflows the word exactly when
//! its result is not small.

use joist_abi::term;

use super::builder::{Builder, condition, equal};
use super::function::FunctionLowering;
use super::instructions::Use;
use super::terms::{Typed, bits};
use crate::builtin::{Arithmetic, Builtin};
use crate::frame::{BinaryOperator, Block, CheckedOperator, Comparison, Operand};
use crate::types::{Range, Type};

impl FunctionLowering<'_, '_, '_> {
    /// Lowers an operator on integers, unless its operands cannot be small.
    pub fn lower_integer_operator(&mut self, builtin: Builtin, it: Use<'_>) -> Option<Operand> {
        let code = &mut self.body.code;
        let word = code.word;
        if !it.operands.iter().all(|operand| operand.known.may_be_small(word)) {
            return None;
        }
        let slow = code.cold_block();
        code.require_smalls(it.operands, slow);
        let small = |operand: Typed| {
            let known = Type::integers(operand.known.range.meet(Range::smalls(word)));
            Typed { known, ..operand }
        };
        let (left, right) = (small(it.operands[0]), small(it.operands[it.operands.len() - 1]));
        let zero = Typed { word: 0.into(), known: Type::integers(Range::new(0, 0)) };
        let is_less = condition(left.word, Comparison::Less, right.word);
        let result = match builtin {
            Builtin::Arithmetic(operator) => code.on_smalls(operator, left, right, slow),
            Builtin::Negate => code.on_smalls(Arithmetic::Subtract, zero, left, slow),
            Builtin::BitNot => code.binary(BinaryOperator::Xor, left.word, bits(term::small(-1))),
            Builtin::Absolute => {
                let negated = code.on_smalls(Arithmetic::Subtract, zero, left, slow);
                code.select(condition(left.word, Comparison::Less, 0), negated, left.word)
            }
            Builtin::Minimum => code.select(is_less, left.word, right.word),
            Builtin::Maximum => code.select(is_less, right.word, left.word),
            _ => unreachable!("{builtin:?} is not an operator on integers"),
        };
        let result = if self.body.code.is_used(slow) {
            self.or_slow_number(builtin, result, slow, it)
        } else {
            result
        };
        Some(result)
    }
}

impl Builder {
    fn on_smalls(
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
            Arithmetic::Add => self.exactly(CheckedOperator::Add, left.word, right.word, overflow),
            Arithmetic::Subtract => {
                self.exactly(CheckedOperator::Subtract, left.word, right.word, overflow)
            }
            Arithmetic::Multiply => {
                // Untagging a constant is free.
                let is_constant = matches!(left.word, Operand::Word(_));
                let (tagged, factor) = if is_constant { (right, left) } else { (left, right) };
                let factor = self.untag_small(factor.word);
                self.exactly(CheckedOperator::Multiply, tagged.word, factor, overflow)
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

    fn exactly(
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
            // A constant that is out of range has just left for the slow path.
            Operand::Word(count) => (count & highest).into(),
            count => count,
        }
    }
}
