//! Translates terminators.
//!
//! Cranelift lays blocks out in its own reverse postorder, in which the second target of a branch
//! comes first. So each branch is turned to have there the block that should follow it.

use cranelift_codegen::ir::{self, BlockArg, InstBuilder, TrapCode};
use joist_ir::frame::{Block, Body, Terminator};

use crate::body::{Translator, block};

impl Translator<'_, '_> {
    pub fn terminator(&mut self, body: &Body, source: Block) {
        match body.blocks[source].terminator {
            Terminator::Jump { target, ref arguments } => {
                let arguments: Vec<_> =
                    arguments.iter().map(|&it| BlockArg::Value(self.operand(it))).collect();
                self.builder.ins().jump(block(target), &arguments);
            }
            Terminator::Branch { condition, then, otherwise } => {
                let distance = |target| (body.blocks[target].cold, target <= source, target);
                let taken_if = distance(then) > distance(otherwise);
                let (taken, next) = if taken_if { (then, otherwise) } else { (otherwise, then) };
                let is_taken = self.condition(condition, taken_if);
                self.branch(is_taken, block(taken), block(next));
            }
            Terminator::Checked { result, operator, left, right, next, overflow } => {
                let (value, overflowed) = self.checked(operator, left, right);
                self.define(result, value);
                self.branch(overflowed, block(overflow), block(next));
            }
            Terminator::Switch { value, ref cases, default } => {
                self.switch(body, source, value, cases, default);
            }
            Terminator::Transfer(code) => {
                let code = self.confined(code);
                self.builder.ins().return_(&[code]);
            }
            Terminator::Suspend => {
                let null = self.word(0);
                self.builder.ins().return_(&[null]);
            }
            Terminator::Unreachable => _ = self.builder.ins().trap(TrapCode::unwrap_user(1)),
        }
    }

    pub fn branch(&mut self, is_taken: ir::Value, taken: ir::Block, next: ir::Block) {
        self.builder.ins().brif(is_taken, taken, &[], next, &[]);
    }
}
