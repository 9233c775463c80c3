//! Translates the instructions of a block.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, types};
use joist_ir::frame::{
    BinaryOperator, Comparison, Condition, Instruction, Memory, Operand, UnaryOperator, Width,
};

use crate::body::{Translator, WORD};

const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();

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
                (result, self.cursor.ins().select(holds, then, otherwise))
            }
            Instruction::Load { result, memory } => (result, self.load(memory)),
            Instruction::Store { value, memory } => return self.store(value, memory),
            Instruction::Call { result, function, ref arguments } => {
                (result, self.call(function, arguments))
            }
        };
        self.define(result, value);
    }

    /// Whether the condition's truth is `wanted`.
    pub fn condition(&mut self, condition: Condition, wanted: bool) -> ir::Value {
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
                let code = if wanted { code } else { code.complement() };
                return self.cursor.ins().fcmp(code, left, right);
            }
        };
        self.cursor.ins().icmp(if wanted { code } else { code.complement() }, left, right)
    }

    fn unary(&mut self, operator: UnaryOperator, operand: Operand) -> ir::Value {
        let operand = self.operand(operand);
        let builder = self.cursor.ins();
        match operator {
            UnaryOperator::ByteSwap => builder.bswap(operand),
            UnaryOperator::WordToFloat => builder.fcvt_from_sint(types::F64, operand),
            UnaryOperator::FloatNegate => builder.fneg(operand),
            UnaryOperator::FloatAbsolute => builder.fabs(operand),
            UnaryOperator::FloatSquareRoot => builder.sqrt(operand),
        }
    }

    fn binary(&mut self, operator: BinaryOperator, left: Operand, right: Operand) -> ir::Value {
        use BinaryOperator::*;
        // x86 divides and multiplies in fixed registers, and shifts by one.
        match (operator, right) {
            (MultiplyHigh | Divide | Remainder, _) => {
                let (left, right) = (self.confined(left), self.operand(right));
                let result = self.operate(operator, left, right);
                self.copy(result)
            }
            (ShiftLeft | ShiftRightUnsigned | ShiftRightSigned, _) => {
                let (left, right) = (self.operand(left), self.confined(right));
                self.operate(operator, left, right)
            }
            // A sum need not overwrite its operand.
            (Subtract, Operand::Word(word)) => {
                self.binary(Add, left, Operand::Word(word.wrapping_neg()))
            }
            _ => {
                let (left, right) = (self.operand(left), self.operand(right));
                self.operate(operator, left, right)
            }
        }
    }

    fn operate(
        &mut self,
        operator: BinaryOperator,
        left: ir::Value,
        right: ir::Value,
    ) -> ir::Value {
        let builder = self.cursor.ins();
        match operator {
            BinaryOperator::Add => builder.iadd(left, right),
            BinaryOperator::Subtract => builder.isub(left, right),
            BinaryOperator::Multiply => builder.imul(left, right),
            BinaryOperator::MultiplyHigh => builder.smulhi(left, right),
            BinaryOperator::Divide => builder.sdiv(left, right),
            BinaryOperator::Remainder => builder.srem(left, right),
            BinaryOperator::And => builder.band(left, right),
            BinaryOperator::Or => builder.bor(left, right),
            BinaryOperator::Xor => builder.bxor(left, right),
            BinaryOperator::ShiftLeft => builder.ishl(left, right),
            BinaryOperator::ShiftRightUnsigned => builder.ushr(left, right),
            BinaryOperator::ShiftRightSigned => builder.sshr(left, right),
            BinaryOperator::FloatAdd => builder.fadd(left, right),
            BinaryOperator::FloatSubtract => builder.fsub(left, right),
            BinaryOperator::FloatMultiply => builder.fmul(left, right),
            BinaryOperator::FloatDivide => builder.fdiv(left, right),
        }
    }

    fn load(&mut self, Memory { base, offset, width, .. }: Memory) -> ir::Value {
        let base = self.operand(base);
        let builder = self.cursor.ins();
        match width {
            Width::Bits8 => builder.uload8(WORD, ACCESS, base, offset),
            Width::Bits16 => builder.uload16(WORD, ACCESS, base, offset),
            Width::Bits32 => builder.uload32(ACCESS, base, offset),
            Width::Word => builder.load(WORD, ACCESS, base, offset),
            Width::Float => builder.load(types::F64, ACCESS, base, offset),
        }
    }

    fn store(&mut self, value: Operand, Memory { base, offset, width, .. }: Memory) {
        let (value, base) = (self.operand(value), self.operand(base));
        let builder = self.cursor.ins();
        match width {
            Width::Bits8 => builder.istore8(ACCESS, value, base, offset),
            Width::Bits16 => builder.istore16(ACCESS, value, base, offset),
            Width::Bits32 => builder.istore32(ACCESS, value, base, offset),
            Width::Word | Width::Float => builder.store(ACCESS, value, base, offset),
        };
    }
}
