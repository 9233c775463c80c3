//! `div` and `rem` on small integers. A constant divisor needs no division instruction.

use joist_abi::term;

use super::builder::{Builder, condition};
use super::terms::{Typed, bits};
use crate::frame::{BinaryOperator, Block, Comparison, Operand};

impl Builder {
    pub fn divide(&mut self, dividend: Typed, divisor: Typed, slow: Block) -> Operand {
        let quotient = match positive_constant(divisor) {
            Some(divisor) => self.quotient(dividend, divisor),
            None => {
                self.require_positive(divisor, slow);
                // The tags cancel.
                self.binary(BinaryOperator::Divide, dividend.word, divisor.word)
            }
        };
        self.tag_small(quotient)
    }

    pub fn remainder(&mut self, dividend: Typed, divisor: Typed, slow: Block) -> Operand {
        let Some(constant) = positive_constant(divisor) else {
            self.require_positive(divisor, slow);
            return self.binary(BinaryOperator::Remainder, dividend.word, divisor.word);
        };
        if constant.is_power_of_two() && dividend.known.range.minimum >= 0 {
            return self.and(dividend.word, bits(term::small(constant as i64 - 1)));
        }
        let quotient = self.quotient(dividend, constant);
        let multiple =
            self.binary(BinaryOperator::Multiply, quotient, bits(term::small(constant as i64)));
        self.subtract(dividend.word, multiple)
    }

    /// One test rules out both zero and the overflow of dividing by minus one.
    fn require_positive(&mut self, divisor: Typed, slow: Block) {
        if divisor.known.range.minimum <= 0 {
            self.require(condition(0, Comparison::Less, divisor.word), slow);
        }
    }

    /// The quotient towards zero, without a tag.
    fn quotient(&mut self, dividend: Typed, divisor: u64) -> Operand {
        let width = self.word.bits();
        let may_be_negative = dividend.known.range.minimum < 0;
        let length = divisor.next_power_of_two().trailing_zeros();
        if divisor.is_power_of_two() {
            let shift = length + term::TAG_BITS;
            let mut biased = dividend.word;
            if may_be_negative {
                let sign = self.shift_right(dividend.word, width - 1);
                let bias = self.shift_right_unsigned(sign, width - shift);
                biased = self.add(biased, bias);
            }
            return self.shift_right(biased, shift);
        }
        // The method of Granlund and Montgomery. The tag leaves two bits to spare, so the
        // reciprocal always fits a signed word and needs no correcting addition.
        let reciprocal = (1_u128 << (width - term::TAG_BITS + length)) / u128::from(divisor) + 1;
        let high = self.binary(BinaryOperator::MultiplyHigh, dividend.word, reciprocal as i64);
        let floor = self.shift_right(high, length);
        if !may_be_negative {
            return floor;
        }
        let sign = self.shift_right(dividend.word, width - 1);
        self.subtract(floor, sign)
    }
}

fn positive_constant(divisor: Typed) -> Option<u64> {
    u64::try_from(divisor.known.integer()?).ok().filter(|&divisor| divisor > 0)
}
