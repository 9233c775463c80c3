//! Partial inlining: a call first tries the callee's *early returns* in place, and is made only if
//! none applies.
//!
//! Needs a simplified CFG. The paths to such a return have no effect and no call, so the callee can
//! start again from its entry, and any failure on them is left for it to raise. That saves a frame
//! and a return for the leaves of a recursion over a tree, which are half of its calls.

use cranelift_entity::SecondaryMap;

use super::inline::inline_call;
use super::simplify_cfg::{simplify_inlined, sort_blocks};
use crate::analysis::{ControlFlowGraph, block_frequencies, components};
use crate::ssa::{
    Block, BlockData, Callee, Edge, FailureMode, Frequency, Function, Instruction, Operation,
    Origin, Terminator,
};
use crate::types::{Type, can_fail, has_effect};
use crate::unit::Members;

/// The most that is copied to one call.
const MAX_WEIGHT: usize = 12;

/// The weight that the pass may add to one function.
const BUDGET: usize = 240;

/// With a profile, the share of the calls that must return early, and the heat of those calls.
const MIN_SHARE: f32 = 0.25;
const MIN_HEAT: f32 = 20.0;

/// Returns whether anything changed.
pub(super) fn inline_early_returns(members: &mut Members, origin: Origin) -> bool {
    let mut cycles = vec![0; members.len()];
    for (number, component) in components(&members.call_graph()).into_iter().enumerate() {
        component.into_iter().for_each(|member| cycles[member] = number);
    }
    let mut heads: Vec<Option<Option<(Function, f32)>>> = vec![None; members.len()];
    let mut changed = false;
    for caller in 0..members.len() {
        let function = &members[caller].function;
        let callee_of = |instruction: &Instruction| match &instruction.operation {
            Operation::Call(Callee::Function(name)) => members.position(name),
            _ => None,
        };
        let frequencies = block_frequencies(function);
        let mut calls = Vec::new();
        for (block, data) in function.blocks.iter().filter(|it| frequencies[it.0] > 0.0) {
            let found = data.instructions.iter().enumerate();
            calls.extend(found.filter_map(|(at, it)| Some((block, at, callee_of(it)?))));
        }
        let is_recursive = |callee: usize| cycles[callee] == cycles[caller];
        let walks_tree = calls.iter().filter(|call| is_recursive(call.2)).count() > 1;
        calls.retain(|&(block, _, callee)| {
            let heat = function.heat.map(|heat| heat.0 * frequencies[block]);
            let is_guessed = walks_tree && is_recursive(callee) && origin == Origin::Input;
            heat.map_or(is_guessed, |heat| heat >= MIN_HEAT)
                && (heads[callee].get_or_insert_with(|| head_of(&members[callee].function)))
                    .as_ref()
                    .is_some_and(|head| heat.is_none() || head.1 >= MIN_SHARE)
        });
        calls.sort_by(|left, right| frequencies[right.0].total_cmp(&frequencies[left.0]));
        calls.truncate(BUDGET / MAX_WEIGHT);
        // From the last to the first, so that the positions of the others stay right.
        calls.sort_unstable();
        let function = &mut members[caller].function;
        for &(block, position, callee) in calls.iter().rev() {
            if let Some(Some((head, _))) = &heads[callee] {
                inline_call(function, (block, position), head, frequencies[block]);
            }
        }
        if !calls.is_empty() {
            simplify_inlined(function);
            changed = true;
        }
    }
    changed
}

/// Whether running the block twice is the same as running it once.
fn is_repeatable(block: &BlockData) -> bool {
    let is_pure = |Instruction { operation, .. }: &Instruction| {
        !has_effect(operation) && !matches!(operation, Operation::UpdateTuple { .. })
    };
    block.all_instructions().all(is_pure)
        && match block.terminator {
            Terminator::Attempt { mode, .. } => mode == FailureMode::Guard,
            Terminator::TailCall { .. } | Terminator::Raise { .. } | Terminator::Unreachable => {
                false
            }
            _ => true,
        }
}

/// A function that has the callee's likeliest early returns and otherwise calls it, and the share
/// of the calls that those returns take.
fn head_of(callee: &Function) -> Option<(Function, f32)> {
    let site = callee.sites.keys().next()?;
    let (cfg, frequencies) = (ControlFlowGraph::new(callee), block_frequencies(callee));
    let mut is_early = SecondaryMap::<Block, bool>::new();
    for &block in &cfg.order {
        let is_reached =
            block == Function::ENTRY || cfg.predecessors[block].iter().any(|&from| is_early[from]);
        is_early[block] = is_reached && is_repeatable(&callee.blocks[block]);
    }
    let mut returns = cfg.order.clone();
    returns.retain(|&it| {
        is_early[it] && matches!(callee.blocks[it].terminator, Terminator::Return(_))
    });
    returns.sort_by(|&left, &right| frequencies[right].total_cmp(&frequencies[left]));

    let (mut kept, mut share) = (Vec::new(), 0.0);
    for end in returns.into_iter().filter(|&end| frequencies[end] > 0.0) {
        let (mut blocks, mut pending) = (kept.clone(), vec![end]);
        while let Some(block) = pending.pop().filter(|_| blocks.len() <= MAX_WEIGHT) {
            if is_early[block] && !blocks.contains(&block) {
                blocks.push(block);
                pending.extend(&cfg.predecessors[block]);
            }
        }
        if blocks.iter().map(|&block| callee.blocks[block].weight()).sum::<usize>() <= MAX_WEIGHT {
            (kept, share) = (blocks, share + frequencies[end]);
        }
    }
    if kept.is_empty() {
        return None;
    }

    let mut head = callee.clone();
    let (name, operands) = (Callee::Function(callee.name.clone()), callee.parameters().to_vec());
    let terminator = Terminator::TailCall { callee: name, operands, site };
    let frequency = callee.heat.map(|_| Frequency((1.0 - share).max(0.01)));
    let whole = head.blocks.push(BlockData { terminator, frequency, ..BlockData::default() });
    for &block in &kept {
        let terminator = &mut head.blocks[block].terminator;
        let leaving = terminator.edges_mut().filter(|edge| !kept.contains(&edge.target));
        leaving.for_each(|edge| *edge = Edge::to(whole));
        if let Terminator::Attempt { next, .. } = *terminator
            && !kept.contains(&next)
        {
            let terminator = Terminator::Jump(Edge::to(whole));
            head.blocks[next] = BlockData { terminator, ..BlockData::default() };
        }
        guard_failures(&mut head, block, whole);
    }
    sort_blocks(&mut head);
    Some((head, share))
}

/// Makes each instruction of the block that can fail go to `failed` instead of raising.
fn guard_failures(function: &mut Function, block: Block, failed: Block) {
    for position in (0..function.blocks[block].instructions.len()).rev() {
        let Instruction { operation, operands, .. } =
            &function.blocks[block].instructions[position];
        let known = |&operand| function.constant(operand).map_or(Type::ANY, Type::of_constant);
        if can_fail(operation, &operands.iter().map(known).collect::<Vec<_>>()) {
            let next = function.split_block(block, position + 1);
            let data = &mut function.blocks[block];
            let (instruction, failure) = (data.instructions.remove(position), Edge::to(failed));
            data.terminator =
                Terminator::Attempt { instruction, next, failure, mode: FailureMode::Guard };
        }
    }
}
