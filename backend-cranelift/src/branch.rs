//! Translates terminators.
//!
//! Cranelift lays blocks out in its own reverse postorder, which makes the second target of a
//! `brif` the fallthrough. So a condition is inverted where that puts the better target second.

use cranelift_codegen::ir::{self, BlockArg, InstBuilder, TrapCode};
use joist_ir::frame::{Block, Body, Terminator};

use crate::body::{Translator, block};

impl Translator<'_, '_> {
    /// `copied` has the positions of a jump's arguments that get live ranges of their own.
    pub fn terminator(&mut self, body: &Body, source: Block, copied: &[usize]) {
        match body.blocks[source].terminator {
            Terminator::Jump { target, ref arguments } => {
                let mut values: Vec<_> = arguments.iter().map(|&it| self.operand(it)).collect();
                copied.iter().for_each(|&position| values[position] = self.copy(values[position]));
                let arguments: Vec<_> = values.into_iter().map(BlockArg::Value).collect();
                self.builder.ins().jump(block(target), &arguments);
            }
            Terminator::Branch { condition, then, otherwise } => {
                // Prefer to fall through to a hot block, then to a forward one, then to the likelier,
                // then to the nearer.
                let percent = body.blocks[source].then_percent.unwrap_or(50);
                let misses = |target| if target == then { 100 - percent } else { percent };
                let rank =
                    |target| (body.blocks[target].cold, target <= source, misses(target), target);
                let taken_if = rank(then) > rank(otherwise);
                let (taken, fallthrough) =
                    if taken_if { (then, otherwise) } else { (otherwise, then) };
                let is_taken = self.condition(condition, taken_if);
                self.branch(is_taken, block(taken), block(fallthrough));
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
                let code = self.operand(code);
                self.builder.ins().return_(&[code]);
            }
            Terminator::Suspend => {
                let null = self.word(0);
                self.builder.ins().return_(&[null]);
            }
            Terminator::Unreachable => _ = self.builder.ins().trap(TrapCode::unwrap_user(1)),
        }
    }

    pub fn branch(&mut self, is_taken: ir::Value, taken: ir::Block, fallthrough: ir::Block) {
        self.builder.ins().brif(is_taken, taken, &[], fallthrough, &[]);
    }
}
