//! Translates the instructions of a block.

use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::types::{BasicTypeEnum, IntType};
use inkwell::values::{
    BasicMetadataValueEnum, BasicValue, BasicValueEnum, InstructionValue, IntValue, MetadataValue,
    PointerValue,
};
use inkwell::{FloatPredicate, IntPredicate};
use joist_ir::frame::{
    BinaryOperator, Comparison, Condition, Instruction, Memory, Operand, Region, UnaryOperator,
    Width,
};

use crate::body::{Built, Translator};

/// The regions as types for LLVM's type-based alias analysis.
pub struct Regions<'c> {
    kind: u32,
    process: MetadataValue<'c>,
    stack: MetadataValue<'c>,
    heap: MetadataValue<'c>,
    constant: MetadataValue<'c>,
}

impl<'c> Regions<'c> {
    pub fn new(context: &'c Context) -> Self {
        let root = context.metadata_node(&[context.metadata_string("joist").into()]);
        let tag = |name: &str, immutable: bool| {
            let number = |number| context.i64_type().const_int(number, false).into();
            let name = context.metadata_string(name);
            let kind = context.metadata_node(&[name.into(), root.into(), number(0)]);
            context.metadata_node(&[kind.into(), kind.into(), number(0), number(immutable.into())])
        };
        Self {
            kind: context.get_kind_id("tbaa"),
            process: tag("process", false),
            stack: tag("stack", false),
            heap: tag("heap", false),
            constant: tag("static", true),
        }
    }

    fn tag(&self, region: Region) -> MetadataValue<'c> {
        match region {
            Region::Process => self.process,
            Region::Stack => self.stack,
            Region::Heap | Region::Bytes => self.heap,
            Region::Static => self.constant,
        }
    }
}

impl<'c> Translator<'_, 'c> {
    pub fn instruction(&mut self, instruction: &Instruction, cold: bool) -> Built {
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
    ) -> Built<IntValue<'c>> {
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
    pub fn intrinsic(&self, name: &str, operands: &[Operand]) -> Built<BasicValueEnum<'c>> {
        let kind = self.operand(operands[0]).get_type();
        let function =
            Intrinsic::find(name).and_then(|it| it.get_declaration(self.module, &[kind]));
        let function = function.expect("LLVM has the intrinsics that this backend names");
        let arguments: Vec<BasicMetadataValueEnum<'c>> =
            operands.iter().map(|&operand| self.operand(operand).into()).collect();
        Ok(self.builder.build_call(function, &arguments, "")?.try_as_basic_value().unwrap_basic())
    }

    fn unary(&self, operator: UnaryOperator, operand: Operand) -> Built<BasicValueEnum<'c>> {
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
    ) -> Built<BasicValueEnum<'c>> {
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

    fn multiply_high(&self, left: Operand, right: Operand) -> Built<IntValue<'c>> {
        let bits = self.symbols.word.get_bit_width();
        let double = if bits == 64 { self.context.i128_type() } else { self.context.i64_type() };
        let widen = |operand| self.builder.build_int_s_extend(self.word(operand), double, "");
        let product = self.builder.build_int_mul(widen(left)?, widen(right)?, "")?;
        let shift = double.const_int(bits.into(), false);
        let high = self.builder.build_right_shift(product, shift, false, "")?;
        Ok(self.builder.build_int_truncate(high, self.symbols.word, "")?)
    }

    /// The integer type of an access, unless it is of a float.
    fn integer_type(&self, width: Width) -> Option<IntType<'c>> {
        match width {
            Width::Bits8 => Some(self.context.i8_type()),
            Width::Bits16 => Some(self.context.i16_type()),
            Width::Bits32 => Some(self.context.i32_type()),
            Width::Word => Some(self.symbols.word),
            Width::Float => None,
        }
    }

    fn place(&self, memory: Memory) -> Built<PointerValue<'c>> {
        let base = self.pointer(memory.base)?;
        if memory.offset == 0 {
            return Ok(base);
        }
        let offset = self.symbols.constant(memory.offset.into());
        // SAFETY: one index into bytes is well formed, and without `inbounds` it may be any.
        Ok(unsafe { self.builder.build_gep(self.context.i8_type(), base, &[offset], "") }?)
    }

    fn describe(&self, access: InstructionValue<'c>, memory: Memory) -> Built {
        let integer = self.integer_type(memory.width).unwrap_or(self.symbols.word);
        let alignment =
            if memory.region == Region::Bytes { 1 } else { integer.get_bit_width() / 8 };
        access.set_alignment(alignment)?;
        let tag = self.regions.tag(memory.region);
        Ok(access.set_metadata(tag, self.regions.kind)?)
    }

    fn load(&self, memory: Memory) -> Built<BasicValueEnum<'c>> {
        let integer = self.integer_type(memory.width);
        let kind = integer.map_or(self.context.f64_type().into(), BasicTypeEnum::from);
        let value = self.builder.build_load(kind, self.place(memory)?, "")?;
        value.as_instruction_value().map_or(Ok(()), |access| self.describe(access, memory))?;
        let BasicValueEnum::IntValue(narrow) = value else { return Ok(value) };
        Ok(self.builder.build_int_z_extend_or_bit_cast(narrow, self.symbols.word, "")?.into())
    }

    fn store(&self, value: Operand, memory: Memory) -> Built {
        let value = match self.integer_type(memory.width) {
            Some(kind) => {
                self.builder.build_int_truncate_or_bit_cast(self.word(value), kind, "")?.into()
            }
            None => self.operand(value),
        };
        self.describe(self.builder.build_store(self.place(memory)?, value)?, memory)
    }
}
