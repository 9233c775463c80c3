//! Which blocks rarely run.

use cranelift_entity::SecondaryMap;

use super::ControlFlowGraph;
use crate::ssa::{
    Block, FailureMode, Frequency, Function, Instruction, Operation, Raise, Terminator,
};

/// The blocks that are worth moving out of line: the failing ones, those that a profile never
/// saw run, and the calls that find their callee's module replaced.
pub fn cold_blocks(function: &Function) -> SecondaryMap<Block, bool> {
    let mut cold = failing_blocks(function);
    for (name, block) in &function.blocks {
        cold[name] |= block.frequency == Some(Frequency(0.0));
        if let Terminator::Attempt { instruction, failure, .. } = &block.terminator
            && matches!(instruction.operation, Operation::CheckExport(_))
        {
            cold[failure.target] = true;
        }
    }
    cold[Function::ENTRY] = false;
    cold
}

/// The blocks from which every path ends in an error. A throw, an exit, and a call that never
/// returns (such as a server's loop) can be routine, so they do not count as errors.
pub fn failing_blocks(function: &Function) -> SecondaryMap<Block, bool> {
    let is_call = |instruction: &Instruction| matches!(instruction.operation, Operation::Call(_));
    let mut fails = SecondaryMap::new();
    for &block in ControlFlowGraph::new(function).order.iter().rev() {
        let data = &function.blocks[block];
        fails[block] = match &data.terminator {
            Terminator::Return(_) | Terminator::TailCall { .. } => false,
            Terminator::Raise { raise, .. } => !matches!(raise, Raise::Throw | Raise::Exit),
            Terminator::Unreachable => !data.instructions.last().is_some_and(is_call),
            Terminator::Attempt { instruction, next, mode: FailureMode::Catch, .. }
                if !is_call(instruction) =>
            {
                fails[*next]
            }
            terminator => terminator.successors().all(|successor| fails[successor]),
        };
    }
    fails
}
