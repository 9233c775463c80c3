//! Translates the instructions of a block.

use inkwell::attributes::AttributeLoc;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::{BasicTypeEnum, IntType};
use inkwell::values::{
    BasicMetadataValueEnum, BasicValue, BasicValueEnum, InstructionValue, IntValue, PointerValue,
};
use inkwell::{AtomicOrdering, FloatPredicate, IntPredicate};
use joist_ir::frame::{
    BinaryOperator, Comparison, Condition, Instruction, Memory, Operand, Region, UnaryOperator,
    Width,
};

use crate::body::{BuildResult, Translator};

impl<'c> Translator<'_, 'c> {
    pub fn instruction(&mut self, instruction: &Instruction, cold: bool) -> BuildResult {
        let (result, value) = match *instruction {
            Instruction::Unary { result, operator, operand } => {
                (result, self.unary(operator, operand)?)
            }
            Instruction::Binary { result, operator, left, right } => {
                (result, self.binary(operator, left, right)?)
            }
            Instruction::Select { result, condition, then, otherwise } => {
                let (then, otherwise) = (self.operand(then), self.operand(otherwise));
                (
                    result,
                    self.builder.build_select(self.condition(condition)?, then, otherwise, "")?,
                )
            }
            Instruction::Load { result, memory } => (result, self.load(memory)?),
            Instruction::Store { value, memory } => return self.store(value, memory),
            Instruction::CopyPair { to, from } => return self.copy_pair(to, from),
            Instruction::Call { result, function, ref arguments } => {
                let arguments: Vec<_> = arguments.iter().map(|&it| self.word(it).into()).collect();
                let signature = self.symbols.signature(arguments.len());
                let function = self.symbols.address(function, 0);
                let call = self.builder.build_indirect_call(signature, function, &arguments, "")?;
                if cold {
                    call.add_attribute(AttributeLoc::Function, self.symbols.attribute("cold"));
                }
                (result, call.try_as_basic_value().unwrap_basic())
            }
        };
        self.define(result, value);
        Ok(())
    }

    pub fn condition(
        &self,
        Condition { comparison, left, right }: Condition,
    ) -> BuildResult<IntValue<'c>> {
        let words = |predicate| {
            Ok(self.builder.build_int_compare(predicate, self.word(left), self.word(right), "")?)
        };
        let floats = |predicate| {
            Ok(self.builder.build_float_compare(
                predicate,
                self.float(left),
                self.float(right),
                "",
            )?)
        };
        match comparison {
            Comparison::Equal => words(IntPredicate::EQ),
            Comparison::NotEqual => words(IntPredicate::NE),
            Comparison::Less => words(IntPredicate::SLT),
            Comparison::LessOrEqual => words(IntPredicate::SLE),
            Comparison::Below => words(IntPredicate::ULT),
            Comparison::BelowOrEqual => words(IntPredicate::ULE),
            Comparison::FloatEqual => floats(FloatPredicate::OEQ),
            Comparison::FloatLess => floats(FloatPredicate::OLT),
        }
    }

    /// Calls an intrinsic that is overloaded on the type of its operands.
    pub fn intrinsic(&self, name: &str, operands: &[Operand]) -> BuildResult<BasicValueEnum<'c>> {
        let ty = self.operand(operands[0]).get_type();
        let function = Intrinsic::find(name).and_then(|it| it.get_declaration(self.module, &[ty]));
        let function = function.expect("LLVM has the intrinsics that this backend names");
        let arguments: Vec<BasicMetadataValueEnum<'c>> =
            operands.iter().map(|&operand| self.operand(operand).into()).collect();
        Ok(self.builder.build_call(function, &arguments, "")?.try_as_basic_value().unwrap_basic())
    }

    fn unary(&self, operator: UnaryOperator, operand: Operand) -> BuildResult<BasicValueEnum<'c>> {
        Ok(match operator {
            UnaryOperator::ByteSwap => self.intrinsic("llvm.bswap", &[operand])?,
            UnaryOperator::WordToFloat => {
                let float = self.context.f64_type();
                self.builder.build_signed_int_to_float(self.word(operand), float, "")?.into()
            }
            UnaryOperator::FloatNegate => {
                self.builder.build_float_neg(self.float(operand), "")?.into()
            }
            UnaryOperator::FloatAbsolute => self.intrinsic("llvm.fabs", &[operand])?,
            UnaryOperator::FloatSquareRoot => self.intrinsic("llvm.sqrt", &[operand])?,
        })
    }

    fn binary(
        &self,
        operator: BinaryOperator,
        left: Operand,
        right: Operand,
    ) -> BuildResult<BasicValueEnum<'c>> {
        use inkwell::values::InstructionOpcode as Opcode;
        let opcode = match operator {
            BinaryOperator::Add => Opcode::Add,
            BinaryOperator::Subtract => Opcode::Sub,
            BinaryOperator::Multiply => Opcode::Mul,
            BinaryOperator::MultiplyHigh => return Ok(self.multiply_high(left, right)?.into()),
            BinaryOperator::Divide => Opcode::SDiv,
            BinaryOperator::Remainder => Opcode::SRem,
            BinaryOperator::And => Opcode::And,
            BinaryOperator::Or => Opcode::Or,
            BinaryOperator::Xor => Opcode::Xor,
            BinaryOperator::ShiftLeft => Opcode::Shl,
            BinaryOperator::ShiftRightUnsigned => Opcode::LShr,
            BinaryOperator::ShiftRightSigned => Opcode::AShr,
            BinaryOperator::FloatAdd => Opcode::FAdd,
            BinaryOperator::FloatSubtract => Opcode::FSub,
            BinaryOperator::FloatMultiply => Opcode::FMul,
            BinaryOperator::FloatDivide => Opcode::FDiv,
        };
        Ok(self.builder.build_binop(opcode, self.operand(left), self.operand(right), "")?)
    }

    fn multiply_high(&self, left: Operand, right: Operand) -> BuildResult<IntValue<'c>> {
        let bits = self.symbols.word.get_bit_width();
        let wide = if bits == 64 { self.context.i128_type() } else { self.context.i64_type() };
        let widen = |operand| self.builder.build_int_s_extend(self.word(operand), wide, "");
        let product = self.builder.build_int_mul(widen(left)?, widen(right)?, "")?;
        let shift = wide.const_int(bits.into(), false);
        let high = self.builder.build_right_shift(product, shift, false, "")?;
        Ok(self.builder.build_int_truncate(high, self.symbols.word, "")?)
    }

    /// The integer type to load or store, or `None` for a float.
    fn integer_type(&self, width: Width) -> Option<IntType<'c>> {
        match width {
            Width::Bits8 => Some(self.context.i8_type()),
            Width::Bits16 => Some(self.context.i16_type()),
            Width::Bits32 => Some(self.context.i32_type()),
            Width::Word => Some(self.symbols.word),
            Width::Float => None,
        }
    }

    fn effective_address(&self, memory: Memory) -> BuildResult<PointerValue<'c>> {
        let base = self.pointer(memory.base)?;
        if memory.offset == 0 {
            return Ok(base);
        }
        let offset = self.symbols.constant(memory.offset.into());
        // SAFETY: a GEP on `i8` takes exactly one index. Without `inbounds`, any offset is valid.
        Ok(unsafe { self.builder.build_gep(self.context.i8_type(), base, &[offset], "") }?)
    }

    /// Sets the alignment, the ordering and the alias tag of a load or a store.
    fn annotate(&self, access: InstructionValue<'c>, memory: Memory) -> BuildResult {
        let integer = self.integer_type(memory.width).unwrap_or(self.symbols.word);
        let alignment =
            if memory.region == Region::Bytes { 1 } else { integer.get_bit_width() / 8 };
        access.set_alignment(alignment)?;
        if memory.region == Region::Shared {
            access.set_atomic_ordering(AtomicOrdering::Acquire)?;
        }
        let tag = self.alias_tags.tag(memory.region);
        Ok(access.set_metadata(tag, self.alias_tags.kind_id)?)
    }

    fn load(&self, memory: Memory) -> BuildResult<BasicValueEnum<'c>> {
        let integer = self.integer_type(memory.width);
        let ty = integer.map_or(self.context.f64_type().into(), BasicTypeEnum::from);
        let value = self.builder.build_load(ty, self.effective_address(memory)?, "")?;
        value.as_instruction_value().map_or(Ok(()), |access| self.annotate(access, memory))?;
        let BasicValueEnum::IntValue(narrow) = value else { return Ok(value) };
        Ok(self.builder.build_int_z_extend_or_bit_cast(narrow, self.symbols.word, "")?.into())
    }

    fn copy_pair(&self, to: Memory, from: Memory) -> BuildResult {
        let pair = self.symbols.word.vec_type(2);
        let value = self.builder.build_load(pair, self.effective_address(from)?, "")?;
        value.as_instruction_value().map_or(Ok(()), |access| self.annotate(access, from))?;
        self.annotate(self.builder.build_store(self.effective_address(to)?, value)?, to)
    }

    fn store(&self, value: Operand, memory: Memory) -> BuildResult {
        let value = match self.integer_type(memory.width) {
            Some(ty) => {
                self.builder.build_int_truncate_or_bit_cast(self.word(value), ty, "")?.into()
            }
            None => self.operand(value),
        };
        self.annotate(self.builder.build_store(self.effective_address(memory)?, value)?, memory)
    }
}
