//! Which blocks rarely run.

use cranelift_entity::SecondaryMap;

use super::ControlFlowGraph;
use crate::ssa::{Block, FailureMode, Function, Instruction, Operation, Raise, Terminator};

/// The blocks from which every path ends in an error. A throw, an exit, and a call that never
/// returns (such as a server's loop) can be routine, so they do not count as errors.
pub(crate) fn cold_blocks(function: &Function) -> SecondaryMap<Block, bool> {
    let is_call = |instruction: &Instruction| matches!(instruction.operation, Operation::Call(_));
    let mut cold = SecondaryMap::new();
    for &block in ControlFlowGraph::new(function).order[1..].iter().rev() {
        let data = &function.blocks[block];
        cold[block] = match &data.terminator {
            Terminator::Return(_) | Terminator::TailCall { .. } => false,
            Terminator::Raise { raise, .. } => !matches!(raise, Raise::Throw | Raise::Exit),
            Terminator::Unreachable => !data.instructions.last().is_some_and(is_call),
            Terminator::Attempt { instruction, next, mode: FailureMode::Catch, .. }
                if !is_call(instruction) =>
            {
                cold[*next]
            }
            terminator => terminator.successors().all(|successor| cold[successor]),
        };
    }
    cold
}
