//! Translates arithmetic that reports overflow.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder};
use joist_ir::frame::{CheckedOperator, Operand};
use target_lexicon::Architecture;

use crate::body::Translator;

impl Translator<'_, '_> {
    /// The wrapped result, and a value that is not zero if it overflowed.
    pub fn checked(
        &mut self,
        operator: CheckedOperator,
        left: Operand,
        right: Operand,
    ) -> (ir::Value, ir::Value) {
        let step = match (operator, left, right) {
            (CheckedOperator::Add, start, Operand::Word(step))
            | (CheckedOperator::Add, Operand::Word(step), start) => Some((start, step)),
            (CheckedOperator::Subtract, start, Operand::Word(step)) => {
                step.checked_neg().map(|step| (start, step))
            }
            _ => None,
        };
        // Cranelift cannot branch on the overflow flag: it sets a register and tests that. With a
        // constant it is quicker to see whether the sum went the wrong way.
        if let Some((start, step)) = step {
            let start = self.operand(start);
            let sum = self.builder.ins().iadd_imm_s(start, step);
            let wrong_way = if step < 0 { IntCC::SignedGreaterThan } else { IntCC::SignedLessThan };
            return (sum, self.builder.ins().icmp(wrong_way, sum, start));
        }
        if let (CheckedOperator::Multiply, Operand::Word(factor @ (2 | 3 | 5 | 9))) =
            (operator, right)
        {
            return self.scaled(left, factor);
        }
        let (left, right) = (self.operand(left), self.operand(right));
        if let Architecture::Riscv64(_) = self.isa.triple().architecture {
            return self.checked_without_flags(operator, left, right);
        }
        match operator {
            CheckedOperator::Add => self.builder.ins().sadd_overflow(left, right),
            CheckedOperator::Subtract => self.builder.ins().ssub_overflow(left, right),
            CheckedOperator::Multiply => {
                let left = self.copy(left);
                let (product, overflowed) = self.builder.ins().smul_overflow(left, right);
                (self.copy(product), overflowed)
            }
        }
    }

    /// A product that is one shifted addition. The operand is tested, so nothing waits for that.
    fn scaled(&mut self, value: Operand, factor: i64) -> (ir::Value, ir::Value) {
        let (least, most) = (i64::MIN / factor, i64::MAX / factor);
        let (value, builder) = (self.operand(value), &mut self.builder);
        let shifted = builder.ins().ishl_imm_u(value, i64::from((factor - 1).ilog2()));
        let distance = builder.ins().iadd_imm_s(value, -least);
        let is_outside =
            builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, distance, most - least);
        (builder.ins().iadd(value, shifted), is_outside)
    }

    fn checked_without_flags(
        &mut self,
        operator: CheckedOperator,
        left: ir::Value,
        right: ir::Value,
    ) -> (ir::Value, ir::Value) {
        let builder = &mut self.builder;
        let (result, moved_left) = match operator {
            CheckedOperator::Add => (builder.ins().iadd(left, right), IntCC::SignedLessThan),
            CheckedOperator::Subtract => {
                (builder.ins().isub(left, right), IntCC::SignedGreaterThan)
            }
            CheckedOperator::Multiply => {
                let (low, high) =
                    (builder.ins().imul(left, right), builder.ins().smulhi(left, right));
                let sign = builder.ins().sshr_imm_u(low, 63);
                return (low, builder.ins().icmp(IntCC::NotEqual, high, sign));
            }
        };
        // Without overflow, a sum is below `left`, and a difference above it, just if `right` is
        // negative.
        let moved = builder.ins().icmp(moved_left, result, left);
        let negative = builder.ins().icmp_imm_s(IntCC::SignedLessThan, right, 0);
        (result, builder.ins().bxor(moved, negative))
    }
}
