//! What a function refers to outside itself, and how large it is.

use super::{BlockData, Callee, Function, Instruction, Operation, Terminator, Value, ValueData};
use crate::{Constant, FunctionName};

impl BlockData {
    /// The values that the block reads, once for each use. An `assume` is not a use.
    pub(crate) fn uses(&self) -> impl Iterator<Item = Value> {
        let code =
            self.instructions.iter().filter(|each| !matches!(each.operation, Operation::Assume(_)));
        let arguments = self.terminator.edges().flat_map(|edge| &edge.arguments);
        code.flat_map(|each| &each.operands)
            .chain(self.terminator.operands())
            .chain(arguments)
            .copied()
    }

    /// Each call and tail call, as its callee and operands.
    pub(crate) fn calls(&self) -> impl Iterator<Item = (&Callee, &[Value])> {
        let calls = self.all_instructions().filter_map(|each| match &each.operation {
            Operation::Call(callee) => Some((callee, &each.operands[..])),
            _ => None,
        });
        calls.chain(match &self.terminator {
            Terminator::TailCall { callee, operands, .. } => Some((callee, &operands[..])),
            _ => None,
        })
    }

    /// An estimate of its code size, in instructions.
    pub(crate) fn weight(&self) -> usize {
        let is_code = |each: &&Instruction| !matches!(each.operation, Operation::Assume(_));
        let branches = self.terminator.edges().count().saturating_sub(1).max(1);
        self.instructions.iter().filter(is_code).count() + branches
    }

    /// The callee of each call and tail call.
    pub(crate) fn callees_mut(&mut self) -> impl Iterator<Item = &mut Callee> {
        let (attempted, tail_call) = match &mut self.terminator {
            Terminator::Attempt { instruction, .. } => (Some(instruction), None),
            Terminator::TailCall { callee, .. } => (None, Some(callee)),
            _ => (None, None),
        };
        let instructions = self.instructions.iter_mut().chain(attempted);
        let calls = instructions.filter_map(|instruction| match &mut instruction.operation {
            Operation::Call(callee) => Some(callee),
            _ => None,
        });
        calls.chain(tail_call)
    }
}

impl Callee {
    /// The function, if the call names one.
    pub fn name(&self) -> Option<&FunctionName> {
        match self {
            Self::Function(name) | Self::Export(name) => Some(name),
            Self::Fun | Self::Dynamic => None,
        }
    }
}

impl Function {
    /// The callee of each call and tail call.
    pub fn calls(&self) -> impl Iterator<Item = &Callee> {
        self.blocks.values().flat_map(BlockData::calls).map(|call| call.0)
    }

    /// The functions that it calls directly, once for each call.
    pub(crate) fn callees(&self) -> impl Iterator<Item = &FunctionName> {
        self.calls().filter_map(|callee| match callee {
            Callee::Function(name) => Some(name),
            _ => None,
        })
    }

    /// The function that one of its calls names, if that call is remote.
    pub fn remote_callee<'c>(&self, callee: &'c Callee) -> Option<&'c FunctionName> {
        let is_export = matches!(callee, Callee::Export(_));
        callee.name().filter(|name| is_export || name.module != self.name.module)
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
    pub fn constants(&self) -> impl Iterator<Item = &Constant> {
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

    pub(crate) fn weight(&self) -> usize {
        self.blocks.values().map(BlockData::weight).sum()
    }
}
