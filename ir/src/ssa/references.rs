//! What a function refers to outside itself, and how large it is.

use super::{Callee, Function, Operation, Terminator, ValueData};
use crate::{Constant, FunctionName};

impl Function {
    /// The functions that it calls by name, once for each call.
    pub(crate) fn callees(&self) -> impl Iterator<Item = &FunctionName> {
        self.blocks.values().flat_map(|block| {
            let calls = block.all_instructions().filter_map(|call| match &call.operation {
                Operation::Call(Callee::Function(name)) => Some(name),
                _ => None,
            });
            let tail_call = match &block.terminator {
                Terminator::TailCall { callee: Callee::Function(name), .. } => Some(name),
                _ => None,
            };
            calls.chain(tail_call)
        })
    }

    /// The lambdas that it makes funs of.
    pub(crate) fn lambdas(&self) -> impl Iterator<Item = &FunctionName> {
        let instructions = self.blocks.values().flat_map(|block| block.all_instructions());
        instructions.filter_map(|instruction| match &instruction.operation {
            Operation::MakeFun(name) => Some(name),
            _ => None,
        })
    }

    /// Its constants, with those of its switches.
    pub(crate) fn constants(&self) -> impl Iterator<Item = &Constant> {
        let values = self.values.values().filter_map(|value| match value {
            ValueData::Constant(constant) => Some(constant),
            ValueData::Variable(_) => None,
        });
        let cases = self.blocks.values().flat_map(|block| match &block.terminator {
            Terminator::Switch { cases, .. } => &cases[..],
            _ => &[],
        });
        values.chain(cases.map(|case| &case.0))
    }

    /// An estimate of its code size, in instructions.
    pub(crate) fn weight(&self) -> usize {
        let weights = self.blocks.values().map(|block| {
            let instructions = block.instructions.iter();
            let code = instructions.filter(|each| !matches!(each.operation, Operation::Assume(_)));
            code.count() + block.terminator.edges().count().saturating_sub(1).max(1)
        });
        weights.sum()
    }
}
