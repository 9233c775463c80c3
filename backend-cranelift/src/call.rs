//! Translates calls of the runtime.
//!
//! x86-64 has only five registers that a call keeps. With a call anywhere in a body, even in a cold
//! block, Cranelift's allocator tends to keep the stack's top in memory throughout it. So a call
//! goes through a [`stub`] that keeps them all: the caller pays a few cycles, and loops nothing.

use std::collections::HashMap;

use cranelift_codegen::ir::{
    self, ExtFuncData, ExternalName, FuncRef, InstBuilder, Signature, StackSlot, StackSlotData,
    StackSlotKind, UserExternalName,
};
use joist_ir::frame::{Operand, Symbol};

use crate::body::{Translator, WORD};
use crate::object::signature;
use crate::stub;

#[derive(Default)]
pub struct Calls {
    /// Whether the present block leaves the body, so that little can outlive its calls.
    pub is_last_block: bool,
    /// Whether a float may be in a register in the present block.
    pub floats: bool,
    imported: HashMap<UserExternalName, FuncRef>,
    /// Where stubs leave their results.
    result: Option<StackSlot>,
}

impl Translator<'_, '_> {
    pub fn call(&mut self, function: Symbol, operands: &[Operand]) -> ir::Value {
        let mut arguments: Vec<_> = operands.iter().map(|&it| self.confined(it)).collect();
        let words = operands.len();
        if self.calls.is_last_block || !stub::is_possible(self.isa, words) {
            let function = self.import(self.object.name(function), signature(self.isa, words));
            let call = self.builder.ins().call(function, &arguments);
            return self.copy(self.builder.inst_results(call)[0]);
        }
        let name = self.object.stub(function, words, self.calls.floats);
        let stub = self.import(name, stub::signature(words));
        let slot = *self.calls.result.get_or_insert_with(|| {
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
