//! Translates a body to a Cranelift function, block by block.
//!
//! Both forms are SSA with block parameters, and a body's blocks come after their dominators, so
//! each value is known before it is used. There is thus no need for `FunctionBuilder`'s variables.
//! Constants and addresses are rematerialized at each use, so they tie up no register in between.

use cranelift_codegen::CompiledCode;
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::ir::immediates::Ieee64;
use cranelift_codegen::ir::{self, ExternalName, GlobalValueData, InstBuilder, types};
use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::packed_option::ReservedValue;
use cranelift_frontend::FunctionBuilder;
use joist_ir::frame::{self, Operand, Symbol};

use crate::call::CallState;
use crate::coalesce::copied_arguments;
use crate::float_liveness::blocks_with_live_floats;
use crate::object::{ObjectFile, signature};

/// Every target of this backend has 64-bit words.
pub const WORD: ir::Type = types::I64;

pub struct Translator<'t, 'm> {
    pub calls: CallState,
    pub builder: FunctionBuilder<'t>,
    pub isa: &'t dyn TargetIsa,
    pub object: &'t mut ObjectFile<'m>,
    values: SecondaryMap<frame::Value, ir::Value>,
    /// The process, if it stays in the pinned register.
    pinned: Option<frame::Value>,
    /// A copy of that register, made since the start of the block and since its last call.
    pub process: Option<ir::Value>,
}

/// The Cranelift block for a block of the body. These are created first and in order, so the two
/// have the same index.
pub fn block(block: frame::Block) -> ir::Block {
    ir::Block::new(block.index())
}

/// The start of each stretch of the compiled body's code, with the block that it came from.
pub fn block_offsets<'b>(
    body: &'b frame::Body,
    code: &CompiledCode,
) -> impl Iterator<Item = (u64, &'b frame::BlockData)> {
    let located = code.buffer.get_srclocs_sorted().iter().filter(|it| !it.loc.is_default());
    located.map(|it| (it.start.into(), &body.blocks[frame::Block::from_u32(it.loc.bits())]))
}

impl<'t, 'm> Translator<'t, 'm> {
    pub fn new(
        builder: FunctionBuilder<'t>,
        isa: &'t dyn TargetIsa,
        object: &'t mut ObjectFile<'m>,
    ) -> Self {
        builder.func.signature = signature(isa, 1);
        Self {
            builder,
            isa,
            object,
            values: SecondaryMap::with_default(ir::Value::reserved_value()),
            calls: CallState::default(),
            pinned: None,
            process: None,
        }
    }

    pub fn translate(mut self, body: &frame::Body) {
        for (source, data) in &body.blocks {
            // Cranelift does not allow a cold entry block.
            let block = self.create_block(data.cold && source != frame::Body::ENTRY);
            for &parameter in &data.parameters {
                let ty = match body.values[parameter] {
                    frame::Type::Word => WORD,
                    frame::Type::Float => types::F64,
                };
                self.values[parameter] = self.builder.append_block_param(block, ty);
            }
        }
        let (float_blocks, copied) = (blocks_with_live_floats(body), copied_arguments(body));
        for (source, data) in &body.blocks {
            self.calls.in_exit_block = data.terminator.successors().next().is_none();
            (self.calls.is_cold, self.process) = (data.cold, None);
            self.calls.floats_live = float_blocks.contains(source);
            self.builder.switch_to_block(block(source));
            if source == frame::Body::ENTRY {
                self.receive_process(data.parameters[0]);
            }
            // The code's offsets then lead back to the block's line and function.
            self.builder.set_srcloc(ir::SourceLoc::new(source.as_u32()));
            data.instructions.iter().for_each(|instruction| self.instruction(instruction));
            self.terminator(body, source, &copied[source]);
        }
        self.builder.seal_all_blocks();
        self.builder.finalize(self.isa.frontend_config());
    }

    /// Left to itself, the register allocator spills the process in most large bodies.
    fn receive_process(&mut self, process: frame::Value) {
        if self.isa.flags().enable_pinned_reg() {
            self.builder.ins().set_pinned_reg(self.values[process]);
            self.pinned = Some(process);
        } else {
            self.values[process] = self.copy(self.values[process]);
        }
    }

    pub fn create_block(&mut self, cold: bool) -> ir::Block {
        let block = self.builder.create_block();
        if cold {
            self.builder.set_cold_block(block);
        }
        block
    }

    pub fn define(&mut self, result: frame::Value, value: ir::Value) {
        self.values[result] = value;
    }

    pub fn word(&mut self, word: i64) -> ir::Value {
        self.builder.ins().iconst(WORD, word)
    }

    /// Copies a value, to split its live range. The addition of 0 stays because Cranelift's
    /// optimizer is off.
    ///
    /// When one instruction needs a value in a fixed register, the register allocator tries to keep
    /// it there throughout, along with every block parameter that it flows into, and spills them
    /// all if it cannot. With a copy, the constraint applies to the copy alone.
    pub fn copy(&mut self, value: ir::Value) -> ir::Value {
        self.builder.ins().iadd_imm_s(value, 0)
    }

    /// An operand that an instruction needs in a fixed register. See [`Self::copy`].
    pub fn fixed_register_operand(&mut self, operand: Operand) -> ir::Value {
        match operand {
            Operand::Value(value) if Some(value) == self.pinned => {
                self.builder.ins().get_pinned_reg(WORD)
            }
            Operand::Value(value) => self.copy(self.values[value]),
            _ => self.operand(operand),
        }
    }

    pub fn operand(&mut self, operand: Operand) -> ir::Value {
        match operand {
            Operand::Value(value) if Some(value) == self.pinned => {
                let builder = &mut self.builder;
                *self.process.get_or_insert_with(|| builder.ins().get_pinned_reg(WORD))
            }
            Operand::Value(value) => self.values[value],
            Operand::Word(word) => self.word(word),
            Operand::Float(float) => self.builder.ins().f64const(Ieee64::with_float(float.get())),
            Operand::Address(symbol, offset) => {
                let name = self.external_name(symbol);
                let offset = i64::from(offset).into();
                let data = GlobalValueData::Symbol { name, offset, colocated: true, tls: false };
                let global = self.builder.create_global_value(data);
                self.builder.ins().symbol_value(WORD, global)
            }
        }
    }

    fn external_name(&mut self, symbol: Symbol) -> ExternalName {
        let name = self.object.external_name(symbol);
        ExternalName::user(self.builder.func.declare_imported_user_function(name))
    }
}
