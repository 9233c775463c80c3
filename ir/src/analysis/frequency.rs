//! How often each block runs for one call of its function.

use cranelift_entity::SecondaryMap;

use super::{ControlFlowGraph, cold_blocks};
use crate::ssa::{Block, FailureMode, Function, Terminator};

/// What a profile measured. Where it did not, a block's runs are shared evenly among those of its
/// successors that are neither cold nor handlers.
pub(crate) fn block_frequencies(function: &Function) -> SecondaryMap<Block, f32> {
    let cold = cold_blocks(function);
    let mut frequencies = SecondaryMap::<Block, f32>::new();
    let mut inflows = SecondaryMap::<Block, f32>::new();
    inflows[Function::ENTRY] = 1.0;
    for block in ControlFlowGraph::new(function).order {
        let data = &function.blocks[block];
        frequencies[block] = data.frequency.map_or(inflows[block], |measured| measured.0);
        let mut likely: Vec<Block> = match data.terminator {
            Terminator::Attempt { next, mode: FailureMode::Catch, .. } => vec![next],
            ref other => other.successors().filter(|&next| !cold[next]).collect(),
        };
        likely.sort_unstable();
        likely.dedup();
        likely.iter().for_each(|&next| inflows[next] += frequencies[block] / likely.len() as f32);
    }
    frequencies
}
