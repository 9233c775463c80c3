//! Allocation sinking: moves an allocation down to the blocks that use it, so that other paths
//! allocate nothing.
//!
//! Needs every block to be reachable, and no `assume` on an allocation (`simplify` removes those).
//! Leaves a copy of the allocation in each cold block that uses it, and the original in the nearest
//! common dominator of its other uses.

use cranelift_entity::SecondaryMap;

use crate::analysis::{ControlFlowGraph, cold_blocks};
use crate::ssa::{Block, Function, Instruction, Value};

/// Sinking an allocation keeps its operands alive in its place, perhaps across calls.
const MAX_OPERANDS: usize = 8;

/// With more cold uses than this, the copies would cost too much code.
const MAX_COPIES: usize = 12;

pub(super) fn sink_allocations(function: &mut Function) {
    let cfg = ControlFlowGraph::new(function);
    let (dominators, cold) = (cfg.dominators(), cold_blocks(function));
    let mut users = SecondaryMap::<Value, Vec<Block>>::new();
    for (block, data) in function.blocks.iter() {
        data.uses().for_each(|value| note_user(&mut users[value], block));
    }

    // In reverse, so that once a structure has sunk, the allocations that it holds can sink too.
    for &block in cfg.order.iter().rev() {
        for position in (0..function.blocks[block].instructions.len()).rev() {
            let allocation = &function.blocks[block].instructions[position];
            let blocks = &users[allocation.result];
            if !is_movable(allocation) || blocks.is_empty() || blocks.contains(&block) {
                continue;
            }
            let (mut copies, mut others): (Vec<Block>, Vec<Block>) =
                blocks.iter().partition(|&&user| cold[user]);
            if copies.len() > MAX_COPIES {
                others.append(&mut copies);
            }
            let shared = others
                .into_iter()
                .reduce(|left, right| cfg.common_dominator(&dominators, left, right));
            if shared == Some(block) {
                continue;
            }
            let allocation = function.blocks[block].instructions.remove(position);
            let targets: Vec<Block> = copies.iter().copied().chain(shared).collect();
            for &operand in &allocation.operands {
                if !function.blocks[block].uses().any(|value| value == operand) {
                    users[operand].retain(|&user| user != block);
                }
                targets.iter().for_each(|&target| note_user(&mut users[operand], target));
            }
            for target in copies.into_iter().filter(|&target| Some(target) != shared) {
                let copy = function.instruction(
                    allocation.operation.clone(),
                    allocation.operands.clone(),
                    None,
                );
                function.blocks[target].for_each_use(|value| {
                    if *value == allocation.result {
                        *value = copy.result;
                    }
                });
                insert_before_use(function, target, copy);
            }
            if let Some(target) = shared {
                insert_before_use(function, target, allocation);
            }
        }
    }
}

fn is_movable(instruction: &Instruction) -> bool {
    instruction.operation.is_allocation() && instruction.operands.len() <= MAX_OPERANDS
}

fn note_user(users: &mut Vec<Block>, block: Block) {
    if !users.contains(&block) {
        users.push(block);
    }
}

fn insert_before_use(function: &mut Function, block: Block, instruction: Instruction) {
    let instructions = &mut function.blocks[block].instructions;
    let position = instructions.iter().position(|each| each.operands.contains(&instruction.result));
    instructions.insert(position.unwrap_or(instructions.len()), instruction);
}
