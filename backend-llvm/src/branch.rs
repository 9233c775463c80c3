//! Translates terminators. Cold blocks and measured odds become branch weights.

use inkwell::values::{
    BasicMetadataValueEnum, BasicValue, InstructionValue, IntValue, LLVMTailCallKind,
};
use joist_ir::Transfer;
use joist_ir::frame::{Block, CheckedOperator, Operand, Terminator};

use crate::body::{BuildResult, Translator};

/// The branch weight of a block that is not cold. A cold block's is 1.
const HOT_WEIGHT: u64 = 2000;

impl<'c> Translator<'_, 'c> {
    pub fn terminator(&mut self, source: Block) -> BuildResult {
        match self.body.blocks[source].terminator {
            Terminator::Jump { target, ref arguments } => {
                for (phi, &argument) in self.phis(target).iter().zip(arguments) {
                    phi.add_incoming(&[(&self.operand(argument), self.block(source))]);
                }
                self.builder.build_unconditional_branch(self.block(target))?;
            }
            Terminator::Branch { condition, then, otherwise } => {
                let percent = self.body.blocks[source].then_percent;
                self.branch(self.condition(condition)?, then, otherwise, percent)?;
            }
            Terminator::Checked { result, operator, left, right, next, overflow } => {
                let name = match operator {
                    CheckedOperator::Add => "llvm.sadd.with.overflow",
                    CheckedOperator::Subtract => "llvm.ssub.with.overflow",
                    CheckedOperator::Multiply => "llvm.smul.with.overflow",
                };
                let pair = self.intrinsic(name, &[left, right])?.into_struct_value();
                self.define(result, self.builder.build_extract_value(pair, 0, "")?);
                let overflowed = self.builder.build_extract_value(pair, 1, "")?;
                self.branch(overflowed.into_int_value(), overflow, next, None)?;
            }
            Terminator::Switch { value, ref cases, default } => {
                let case =
                    |&(word, target)| (self.symbols.constant(word as i64), self.block(target));
                let table: Vec<_> = cases.iter().map(case).collect();
                let switch =
                    self.builder.build_switch(self.word(value), self.block(default), &table)?;
                let targets = [default].into_iter().chain(cases.iter().map(|case| case.1));
                self.set_branch_weights(switch, targets.map(|target| (target, HOT_WEIGHT)))?;
            }
            Terminator::Transfer(code) => self.transfer(code)?,
            Terminator::Suspend => {
                let null = self.process.get_type().const_zero();
                self.builder.build_return(Some(&null))?;
            }
            Terminator::Unreachable => _ = self.builder.build_unreachable()?,
        }
        Ok(())
    }

    fn branch(
        &self,
        condition: IntValue<'c>,
        then: Block,
        otherwise: Block,
        then_percent: Option<u8>,
    ) -> BuildResult {
        let targets = (self.block(then), self.block(otherwise));
        let branch = self.builder.build_conditional_branch(condition, targets.0, targets.1)?;
        let percent = u64::from(then_percent.unwrap_or(50));
        let weights = [percent, 100 - percent].map(|percent| HOT_WEIGHT * percent / 50);
        self.set_branch_weights(branch, [then, otherwise].into_iter().zip(weights))
    }

    fn set_branch_weights(
        &self,
        branch: InstructionValue<'c>,
        targets: impl Iterator<Item = (Block, u64)> + Clone,
    ) -> BuildResult {
        let weights =
            targets.map(|(to, weight)| if self.body.blocks[to].cold { 1 } else { weight });
        if weights.clone().any(|weight| weight != HOT_WEIGHT) {
            let weights = weights.map(|weight| self.context.i32_type().const_int(weight, false));
            let mut node = vec![self.context.metadata_string("branch_weights").into()];
            node.extend(weights.map(BasicMetadataValueEnum::from));
            let kind = self.context.get_kind_id("prof");
            branch.set_metadata(self.context.metadata_node(&node), kind)?;
        }
        Ok(())
    }

    fn transfer(&self, code: Operand) -> BuildResult {
        let code = self.pointer(code)?;
        let next = match self.options.transfer {
            Transfer::Trampoline => code.as_basic_value_enum(),
            Transfer::MustTail => {
                let arguments = [self.process.into()];
                let call = self.builder.build_indirect_call(
                    self.symbols.code_type,
                    code,
                    &arguments,
                    "",
                )?;
                call.set_tail_call_kind(LLVMTailCallKind::LLVMTailCallKindMustTail);
                call.try_as_basic_value().unwrap_basic()
            }
        };
        self.builder.build_return(Some(&next))?;
        Ok(())
    }
}
