//! Translates calls to the runtime.
//!
//! x86-64 has only five callee-saved registers to allocate. Nearly every operation has a slow path
//! with a call, and what is live across it would have to fit those. So a call in a cold block goes
//! through a [`stub`] that preserves every register, which keeps spills out of loops.

use std::collections::HashMap;

use cranelift_codegen::ir::{
    self, ExtFuncData, ExternalName, FuncRef, InstBuilder, Signature, StackSlot, StackSlotData,
    StackSlotKind, UserExternalName,
};
use joist_ir::frame::{Operand, Symbol};

use crate::body::{Translator, WORD};
use crate::object::signature;
use crate::stub::{self, Stub};

/// What translating a call needs to know of the current function and block.
#[derive(Default)]
pub struct CallState {
    /// Whether the current block has no successor. Few values are then live across a call, so it
    /// needs no stub.
    pub in_exit_block: bool,
    /// Whether a float is live in the current block.
    pub floats_live: bool,
    /// Whether the current block rarely runs.
    pub is_cold: bool,
    imported: HashMap<UserExternalName, FuncRef>,
    /// Where stubs leave their results.
    result_slot: Option<StackSlot>,
}

impl Translator<'_, '_> {
    pub fn call(&mut self, function: Symbol, operands: &[Operand]) -> ir::Value {
        let mut arguments: Vec<_> =
            operands.iter().map(|&it| self.fixed_register_operand(it)).collect();
        let arity = operands.len();
        self.process = None;
        if self.calls.in_exit_block || !self.calls.is_cold || !stub::is_supported(self.isa, arity) {
            let function =
                self.import(self.object.external_name(function), signature(self.isa, arity));
            let call = self.builder.ins().call(function, &arguments);
            return self.copy(self.builder.inst_results(call)[0]);
        }
        let saves_floats = self.calls.floats_live;
        let name = self.object.stub_name(Stub { function, arity, saves_floats });
        let stub = self.import(name, stub::signature(arity));
        let slot = *self.calls.result_slot.get_or_insert_with(|| {
            let data = StackSlotData::new(StackSlotKind::ExplicitSlot, WORD.bytes(), 3);
            self.builder.create_sized_stack_slot(data)
        });
        arguments.push(self.builder.ins().stack_addr(WORD, slot, 0));
        self.builder.ins().call(stub, &arguments);
        self.builder.ins().stack_load(WORD, WORD, slot, 0)
    }

    fn import(&mut self, name: UserExternalName, signature: Signature) -> FuncRef {
        let builder = &mut self.builder;
        *self.calls.imported.entry(name).or_insert_with_key(|name| {
            let name =
                ExternalName::user(builder.func.declare_imported_user_function(name.clone()));
            let signature = builder.import_signature(signature);
            builder.import_function(ExtFuncData {
                name,
                signature,
                colocated: true,
                patchable: false,
            })
        })
    }
}
