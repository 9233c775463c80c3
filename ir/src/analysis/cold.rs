//! Which blocks rarely run.

use cranelift_entity::SecondaryMap;

use super::Flow;
use crate::ssa::{Block, Function, Operation, Raise, Terminator};

/// The blocks from which every way ends in an error. A throw or an exit can be routine.
pub(crate) fn cold_blocks(function: &Function) -> SecondaryMap<Block, bool> {
    let mut cold = SecondaryMap::new();
    for &block in Flow::new(function).order[1..].iter().rev() {
        let data = &function.blocks[block];
        cold[block] = match &data.terminator {
            Terminator::Return(_) | Terminator::TailCall { .. } => false,
            Terminator::Raise { raise, .. } => !matches!(raise, Raise::Throw | Raise::Exit),
            // A callee that never returns may be a server's loop, or throw.
            Terminator::Unreachable => !data
                .instructions
                .last()
                .is_some_and(|last| matches!(last.operation, Operation::Call(_))),
            terminator => terminator.successors().all(|successor| cold[successor]),
        };
    }
    cold
}
