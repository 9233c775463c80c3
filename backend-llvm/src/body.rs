//! Translates a body to an LLVM function, block by block.
//!
//! A block's parameters become phi nodes. Blocks come after their dominators, so each value is
//! known before it is used. Words are integers, and are cast to pointers only to be dereferenced.

use std::error::Error;

use inkwell::AddressSpace;
use inkwell::attributes::AttributeLoc;
use inkwell::basic_block::BasicBlock;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::module::Module;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, FloatValue, IntValue, PhiValue, PointerValue};
use joist_ir::CodegenOptions;
use joist_ir::frame::{Block, Body, Operand, Type, Value};

use crate::alias::AliasTags;
use crate::lines::LineTable;
use crate::symbols::Symbols;

pub type BuildResult<T = ()> = Result<T, Box<dyn Error>>;

pub struct Translator<'t, 'c> {
    pub context: &'c Context,
    pub module: &'t Module<'c>,
    pub builder: Builder<'c>,
    pub symbols: &'t Symbols<'c>,
    pub alias_tags: AliasTags<'c>,
    pub body: &'t Body,
    pub options: &'t CodegenOptions,
    pub process: BasicValueEnum<'c>,
    blocks: Vec<(BasicBlock<'c>, Vec<PhiValue<'c>>)>,
    values: Vec<BasicValueEnum<'c>>,
}

pub fn translate<'c>(
    context: &'c Context,
    module: &Module<'c>,
    symbols: &Symbols<'c>,
    lines: Option<&LineTable<'c>>,
    body: &Body,
    options: &CodegenOptions,
) -> BuildResult {
    let function = symbols.function(body.symbol);
    if options.code_keeps_no_registers() {
        let attribute = context.create_string_attribute("no_callee_saved_registers", "");
        function.add_attribute(AttributeLoc::Function, attribute);
    }
    let process = function.get_params()[0];
    let mut translator = Translator {
        context,
        module,
        builder: context.create_builder(),
        symbols,
        alias_tags: AliasTags::new(context),
        body,
        options,
        process,
        blocks: Vec::with_capacity(body.blocks.len()),
        values: vec![symbols.word.get_poison().into(); body.values.len()],
    };
    for block in body.blocks.keys() {
        translator.add_block(block, context.append_basic_block(function, ""))?;
    }
    let lines = lines.and_then(|lines| lines.for_body(function, body));
    for (block, data) in &body.blocks {
        translator.builder.position_at_end(translator.block(block));
        if let Some(lines) = &lines {
            let location = lines.location(context, data.line.as_ref());
            translator.builder.set_current_debug_location(location);
        }
        for instruction in &data.instructions {
            translator.instruction(instruction, data.cold)?;
        }
        translator.terminator(block)?;
    }
    Ok(())
}

impl<'c> Translator<'_, 'c> {
    fn add_block(&mut self, source: Block, block: BasicBlock<'c>) -> BuildResult {
        self.builder.position_at_end(block);
        let mut phis = Vec::new();
        for &parameter in &self.body.blocks[source].parameters {
            if source == Body::ENTRY {
                let process = self.process.into_pointer_value();
                let word = self.builder.build_ptr_to_int(process, self.symbols.word, "")?;
                self.define(parameter, word.into());
                continue;
            }
            let ty: BasicTypeEnum<'c> = match self.body.values[parameter] {
                Type::Word => self.symbols.word.into(),
                Type::Float => self.context.f64_type().into(),
            };
            let phi = self.builder.build_phi(ty, "")?;
            self.define(parameter, phi.as_basic_value());
            phis.push(phi);
        }
        self.blocks.push((block, phis));
        Ok(())
    }

    pub fn block(&self, block: Block) -> BasicBlock<'c> {
        self.blocks[block.as_u32() as usize].0
    }

    pub fn phis(&self, block: Block) -> &[PhiValue<'c>] {
        &self.blocks[block.as_u32() as usize].1
    }

    pub fn define(&mut self, result: Value, value: BasicValueEnum<'c>) {
        self.values[result.as_u32() as usize] = value;
    }

    pub fn operand(&self, operand: Operand) -> BasicValueEnum<'c> {
        match operand {
            Operand::Value(value) => self.values[value.as_u32() as usize],
            Operand::Word(word) => self.symbols.constant(word).into(),
            Operand::Float(float) => self.context.f64_type().const_float(float.get()).into(),
            Operand::Address(symbol, offset) => {
                self.symbols.address(symbol, offset).const_to_int(self.symbols.word).into()
            }
        }
    }

    pub fn word(&self, operand: Operand) -> IntValue<'c> {
        self.operand(operand).into_int_value()
    }

    pub fn float(&self, operand: Operand) -> FloatValue<'c> {
        self.operand(operand).into_float_value()
    }

    pub fn pointer(&self, operand: Operand) -> BuildResult<PointerValue<'c>> {
        match operand {
            Operand::Address(symbol, offset) => Ok(self.symbols.address(symbol, offset)),
            Operand::Value(value) if self.body.blocks[Body::ENTRY].parameters == [value] => {
                Ok(self.process.into_pointer_value())
            }
            _ => {
                let pointer = self.context.ptr_type(AddressSpace::default());
                Ok(self.builder.build_int_to_ptr(self.word(operand), pointer, "")?)
            }
        }
    }
}
