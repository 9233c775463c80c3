//! Translates a body to a Cranelift function, block by block.
//!
//! Both forms are SSA with block parameters, and a body's blocks come after their dominators, so
//! each value is known before it is used. A constant or an address is made again at each use,
//! which keeps it out of the register allocator's way.

use std::collections::HashMap;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::{
    self, ExtFuncData, ExternalName, FuncRef, GlobalValueData, InstBuilder, types,
};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::packed_option::ReservedValue;
use joist_ir::frame::{self, Operand, Symbol};

use crate::lines::LineTable;
use crate::object::{ObjectFile, signature};

/// Every target of this backend has 64-bit words.
pub const WORD: ir::Type = types::I64;

pub struct Translator<'t> {
    pub cursor: FuncCursor<'t>,
    pub isa: &'t dyn TargetIsa,
    object: &'t ObjectFile<'t>,
    values: SecondaryMap<frame::Value, ir::Value>,
    functions: HashMap<Symbol, FuncRef>,
}

/// A body's blocks are made first, so they keep their numbers.
pub fn block(block: frame::Block) -> ir::Block {
    ir::Block::new(block.index())
}

impl<'t> Translator<'t> {
    pub fn new(
        function: &'t mut ir::Function,
        isa: &'t dyn TargetIsa,
        object: &'t ObjectFile<'t>,
    ) -> Self {
        function.signature = signature(isa, 1);
        Self {
            cursor: FuncCursor::new(function),
            isa,
            object,
            values: SecondaryMap::with_default(ir::Value::reserved_value()),
            functions: HashMap::new(),
        }
    }

    pub fn translate(mut self, body: &frame::Body, lines: &mut LineTable) {
        for data in body.blocks.values() {
            let block = self.add_block(data.cold);
            for &parameter in &data.parameters {
                let kind = match body.values[parameter] {
                    frame::Type::Word => WORD,
                    frame::Type::Float => types::F64,
                };
                self.values[parameter] = self.cursor.func.dfg.append_block_param(block, kind);
            }
        }
        for (source, data) in &body.blocks {
            self.cursor.goto_bottom(block(source));
            self.cursor.set_srcloc(lines.location(data.line.as_ref()));
            data.instructions.iter().for_each(|instruction| self.instruction(instruction));
            self.terminator(body, source);
        }
    }

    pub fn add_block(&mut self, cold: bool) -> ir::Block {
        let block = self.cursor.func.dfg.make_block();
        let layout = &mut self.cursor.func.layout;
        // Cranelift requires that a function starts with a block that is not cold.
        let is_first = layout.entry_block().is_none();
        layout.append_block(block);
        if cold && !is_first {
            layout.set_cold(block);
        }
        block
    }

    pub fn define(&mut self, result: frame::Value, value: ir::Value) {
        self.values[result] = value;
    }

    pub fn word(&mut self, word: i64) -> ir::Value {
        self.cursor.ins().iconst(WORD, word)
    }

    pub fn operand(&mut self, operand: Operand) -> ir::Value {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Word(word) => self.word(word),
            Operand::Float(float) => self.cursor.ins().f64const(Ieee64::with_float(float.get())),
            Operand::Address(symbol, offset) => {
                let name = self.name(symbol);
                let offset = i64::from(offset).into();
                let data = GlobalValueData::Symbol { name, offset, colocated: true, tls: false };
                let global = self.cursor.func.create_global_value(data);
                self.cursor.ins().symbol_value(WORD, global)
            }
        }
    }

    pub fn function(&mut self, symbol: Symbol, words: usize) -> FuncRef {
        if let Some(&known) = self.functions.get(&symbol) {
            return known;
        }
        let name = self.name(symbol);
        let signature = self.cursor.func.import_signature(signature(self.isa, words));
        let data = ExtFuncData { name, signature, colocated: true, patchable: false };
        let function = self.cursor.func.import_function(data);
        self.functions.insert(symbol, function);
        function
    }

    fn name(&mut self, symbol: Symbol) -> ExternalName {
        let name = self.object.name(symbol);
        ExternalName::user(self.cursor.func.declare_imported_user_function(name))
    }
}
