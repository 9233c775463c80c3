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
        // Cranelift cannot branch on the overflow flag: it copies the flag to a register and tests
        // that. With a constant operand, a comparison is faster: the sum has wrapped if adding a
        // positive step made it smaller, or adding a negative one made it larger.
        if let Some((start, step)) = step {
            let start = self.operand(start);
            let sum = self.builder.ins().iadd_imm_s(start, step);
            let wrapped_if =
                if step < 0 { IntCC::SignedGreaterThan } else { IntCC::SignedLessThan };
            return (sum, self.builder.ins().icmp(wrapped_if, sum, start));
        }
        if let (CheckedOperator::Multiply, Operand::Word(factor @ (2 | 3 | 5 | 9))) =
            (operator, right)
        {
            return self.multiply_by_shift_add(left, factor);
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

    /// Multiplies by 2, 3, 5 or 9 with a shift and an addition. Overflow is found by a range check
    /// on the operand, so the check and the product do not wait for each other.
    fn multiply_by_shift_add(&mut self, value: Operand, factor: i64) -> (ir::Value, ir::Value) {
        let (min, max) = (i64::MIN / factor, i64::MAX / factor);
        let (value, builder) = (self.operand(value), &mut self.builder);
        let shifted = builder.ins().ishl_imm_u(value, i64::from((factor - 1).ilog2()));
        let above_min = builder.ins().iadd_imm_s(value, -min);
        let is_outside = builder.ins().icmp_imm_s(IntCC::UnsignedGreaterThan, above_min, max - min);
        (builder.ins().iadd(value, shifted), is_outside)
    }

    /// For RISC-V, which has no overflow flag.
    fn checked_without_flags(
        &mut self,
        operator: CheckedOperator,
        left: ir::Value,
        right: ir::Value,
    ) -> (ir::Value, ir::Value) {
        let builder = &mut self.builder;
        let (result, code) = match operator {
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
        // Without overflow, `left + right < left` and `left - right > left` hold exactly when
        // `right` is negative. So the operation overflowed if the two tests disagree.
        let implies_negative = builder.ins().icmp(code, result, left);
        let is_negative = builder.ins().icmp_imm_s(IntCC::SignedLessThan, right, 0);
        (result, builder.ins().bxor(implies_negative, is_negative))
    }
}
