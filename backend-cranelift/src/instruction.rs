//! Translates the instructions of a block.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use joist_ir::frame::{
    BinaryOperator, Comparison, Condition, Instruction, Memory, Operand, Region, UnaryOperator,
    Width,
};
use target_lexicon::Architecture;

use crate::body::{Translator, WORD};

const NO_TRAP: MemFlagsData = MemFlagsData::new().with_notrap();

impl Translator<'_, '_> {
    pub fn instruction(&mut self, instruction: &Instruction) {
        let (result, value) = match *instruction {
            Instruction::Unary { result, operator, operand } => {
                (result, self.unary(operator, operand))
            }
            Instruction::Binary { result, operator, left, right } => {
                (result, self.binary(operator, left, right))
            }
            Instruction::Select { result, condition, then, otherwise } => {
                let (then, otherwise) = (self.operand(then), self.operand(otherwise));
                let holds = self.condition(condition, true);
                (result, self.builder.ins().select(holds, then, otherwise))
            }
            Instruction::Load { result, memory } => (result, self.load(memory)),
            Instruction::Store { value, memory } => return self.store(value, memory),
            Instruction::CopyPair { to, from } => return self.copy_pair(to, from),
            Instruction::Call { result, function, ref arguments } => {
                (result, self.call(function, arguments))
            }
        };
        self.define(result, value);
    }

    /// Evaluates the condition if `expected` is true, and its negation otherwise.
    pub fn condition(&mut self, condition: Condition, expected: bool) -> ir::Value {
        let (left, right) = (self.operand(condition.left), self.operand(condition.right));
        let code = match condition.comparison {
            Comparison::Equal => IntCC::Equal,
            Comparison::NotEqual => IntCC::NotEqual,
            Comparison::Less => IntCC::SignedLessThan,
            Comparison::LessOrEqual => IntCC::SignedLessThanOrEqual,
            Comparison::Below => IntCC::UnsignedLessThan,
            Comparison::BelowOrEqual => IntCC::UnsignedLessThanOrEqual,
            Comparison::FloatEqual | Comparison::FloatLess => {
                let equal = condition.comparison == Comparison::FloatEqual;
                let code = if equal { FloatCC::Equal } else { FloatCC::LessThan };
                let code = if expected { code } else { code.complement() };
                return self.builder.ins().fcmp(code, left, right);
            }
        };
        self.builder.ins().icmp(if expected { code } else { code.complement() }, left, right)
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Operand) -> ir::Value {
        let operand = self.operand(operand);
        let ins = self.builder.ins();
        match operator {
            UnaryOperator::ByteSwap => ins.bswap(operand),
            UnaryOperator::WordToFloat => ins.fcvt_from_sint(types::F64, operand),
            UnaryOperator::FloatNegate => ins.fneg(operand),
            UnaryOperator::FloatAbsolute => ins.fabs(operand),
            UnaryOperator::FloatSquareRoot => ins.sqrt(operand),
        }
    }

    fn binary(&mut self, operator: BinaryOperator, left: Operand, right: Operand) -> ir::Value {
        use BinaryOperator::*;
        // x86 needs fixed registers for a division, a widening multiplication and a shift count.
        match (operator, right) {
            (MultiplyHigh | Divide | Remainder, _) => {
                let (left, right) = (self.fixed_register_operand(left), self.operand(right));
                let result = self.binary_instruction(operator, left, right);
                self.copy(result)
            }
            (ShiftLeft | ShiftRightUnsigned | ShiftRightSigned, _) => {
                let (left, right) = (self.operand(left), self.fixed_register_operand(right));
                self.binary_instruction(operator, left, right)
            }
            // An addition can become `lea`, which unlike `sub` does not overwrite its operand.
            (Subtract, Operand::Word(word)) => {
                self.binary(Add, left, Operand::Word(word.wrapping_neg()))
            }
            _ => {
                let (left, right) = (self.operand(left), self.operand(right));
                self.binary_instruction(operator, left, right)
            }
        }
    }

    fn binary_instruction(
        &mut self,
        operator: BinaryOperator,
        left: ir::Value,
        right: ir::Value,
    ) -> ir::Value {
        let ins = self.builder.ins();
        match operator {
            BinaryOperator::Add => ins.iadd(left, right),
            BinaryOperator::Subtract => ins.isub(left, right),
            BinaryOperator::Multiply => ins.imul(left, right),
            BinaryOperator::MultiplyHigh => ins.smulhi(left, right),
            BinaryOperator::Divide => ins.sdiv(left, right),
            BinaryOperator::Remainder => ins.srem(left, right),
            BinaryOperator::And => ins.band(left, right),
            BinaryOperator::Or => ins.bor(left, right),
            BinaryOperator::Xor => ins.bxor(left, right),
            BinaryOperator::ShiftLeft => ins.ishl(left, right),
            BinaryOperator::ShiftRightUnsigned => ins.ushr(left, right),
            BinaryOperator::ShiftRightSigned => ins.sshr(left, right),
            BinaryOperator::FloatAdd => ins.fadd(left, right),
            BinaryOperator::FloatSubtract => ins.fsub(left, right),
            BinaryOperator::FloatMultiply => ins.fmul(left, right),
            BinaryOperator::FloatDivide => ins.fdiv(left, right),
        }
    }

    fn load(&mut self, Memory { base, offset, width, region }: Memory) -> ir::Value {
        let base = self.operand(base);
        if region == Region::Shared {
            let address = self.builder.ins().iadd_imm_s(base, i64::from(offset));
            return self.builder.ins().atomic_load(WORD, NO_TRAP, address);
        }
        let ins = self.builder.ins();
        match width {
            Width::Bits8 => ins.uload8(WORD, NO_TRAP, base, offset),
            Width::Bits16 => ins.uload16(WORD, NO_TRAP, base, offset),
            Width::Bits32 => ins.uload32(NO_TRAP, base, offset),
            Width::Word => ins.load(WORD, NO_TRAP, base, offset),
            Width::Float => ins.load(types::F64, NO_TRAP, base, offset),
        }
    }

    fn copy_pair(&mut self, to: Memory, from: Memory) {
        let (target, source) = (self.operand(to.base), self.operand(from.base));
        let parts: &[_] = match self.isa.triple().architecture {
            // Its baseline has no vectors.
            Architecture::Riscv64(_) => &[(WORD, 0), (WORD, 8)],
            _ => &[(types::F32X4, 0)],
        };
        for &(ty, offset) in parts {
            let value = self.builder.ins().load(ty, NO_TRAP, source, from.offset + offset);
            self.builder.ins().store(NO_TRAP, value, target, to.offset + offset);
        }
    }

    fn store(&mut self, value: Operand, Memory { base, offset, width, .. }: Memory) {
        let (value, base) = (self.operand(value), self.operand(base));
        let ins = self.builder.ins();
        match width {
            Width::Bits8 => ins.istore8(NO_TRAP, value, base, offset),
            Width::Bits16 => ins.istore16(NO_TRAP, value, base, offset),
            Width::Bits32 => ins.istore32(NO_TRAP, value, base, offset),
            Width::Word | Width::Float => ins.store(NO_TRAP, value, base, offset),
        };
    }
}
