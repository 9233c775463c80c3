//! Cleans up a lowered body, so that the backends have less to do.
//!
//! Needs a body whose blocks may be unreachable, empty or in any order. Leaves it without
//! unreachable blocks and unused values, with empty blocks bypassed, chains of blocks merged, and
//! cold blocks last.

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};

use crate::analysis::reverse_postorder;
use crate::frame::{Block, Body, Instruction, Operand, Terminator, Value};

pub(super) fn clean_up(mut body: Body) -> Body {
    propagate_cold(&mut body);
    skip_empty_blocks(&mut body);
    merge_blocks(&mut body);
    let mut order = reachable(&body, true);
    remove_unused(&mut body, &order);
    // A hot block has a hot path from the entry, so none of its dominators is cold.
    order.sort_by_key(|&block| body.blocks[block].cold);
    renumber(body, &order)
}

fn reachable(body: &Body, through_cold: bool) -> Vec<Block> {
    let successors = |block| {
        let all = body.blocks[Block::new(block)].terminator.successors();
        all.filter(move |&next| through_cold || !body.blocks[next].cold).map(Block::index)
    };
    reverse_postorder(body.blocks.len(), [0], successors).into_iter().map(Block::new).collect()
}

fn propagate_cold(body: &mut Body) {
    let hot = reachable(body, false);
    body.blocks.values_mut().for_each(|block| block.cold = true);
    hot.into_iter().for_each(|block| body.blocks[block].cold = false);
}

fn skip_empty_blocks(body: &mut Body) {
    let mut destinations: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    // Successors first, so that a run of empty blocks is skipped at once.
    for block in reachable(body, true).into_iter().rev() {
        let data = &body.blocks[block];
        if let Terminator::Jump { target, arguments } = &data.terminator
            && arguments.is_empty()
            && data.parameters.is_empty()
            && data.instructions.is_empty()
            && data.cold == body.blocks[*target].cold
        {
            destinations[block] = destinations[*target].or(Some(*target));
        }
    }
    for data in body.blocks.values_mut() {
        data.terminator
            .for_each_target(|target| *target = destinations[*target].unwrap_or(*target));
    }
}

/// Merges a block into its only predecessor, if that ends in a jump.
fn merge_blocks(body: &mut Body) {
    let order = reachable(body, true);
    let mut predecessor_counts = SecondaryMap::<Block, u32>::new();
    for &block in &order {
        body.blocks[block].terminator.successors().for_each(|next| predecessor_counts[next] += 1);
    }
    let mut replacements = SecondaryMap::<Value, Option<Operand>>::new();
    let replace = |replacements: &SecondaryMap<_, Option<Operand>>, operand: &mut Operand| {
        while let Operand::Value(value) = *operand
            && let Some(replacement) = replacements[value]
        {
            *operand = replacement;
        }
    };
    for &block in &order {
        while let Terminator::Jump { target, ref arguments } = body.blocks[block].terminator
            && predecessor_counts[target] == 1
            && target != block
            && (body.blocks[target].line.is_none()
                || body.blocks[target].line == body.blocks[block].line)
        {
            for (&parameter, &argument) in body.blocks[target].parameters.iter().zip(arguments) {
                replacements[parameter] = Some(argument);
            }
            let next = std::mem::take(&mut body.blocks[target]);
            body.blocks[block].instructions.extend(next.instructions);
            body.blocks[block].terminator = next.terminator;
            body.blocks[block].then_percent = next.then_percent;
            body.blocks[block].function = next.function;
        }
    }
    for data in body.blocks.values_mut() {
        for instruction in &mut data.instructions {
            instruction.for_each_operand(|operand| replace(&replacements, operand));
        }
        data.terminator.for_each_operand(|operand| replace(&replacements, operand));
    }
}

/// A use comes after its definition in the order, so one backward pass finds chains too.
fn remove_unused(body: &mut Body, order: &[Block]) {
    let mut used = vec![false; body.values.len()];
    let mark = |used: &mut [bool], operand: &Operand| {
        if let Operand::Value(value) = operand {
            used[value.index()] = true;
        }
    };
    for &block in order.iter().rev() {
        let data = &mut body.blocks[block];
        data.terminator.for_each_operand(|operand| mark(&mut used, operand));
        data.instructions.reverse();
        data.instructions.retain_mut(|instruction| {
            let is_needed = match *instruction {
                Instruction::Store { .. }
                | Instruction::CopyPair { .. }
                | Instruction::Call { .. } => true,
                Instruction::Unary { result, .. }
                | Instruction::Binary { result, .. }
                | Instruction::Select { result, .. }
                | Instruction::Load { result, .. } => used[result.index()],
            };
            if is_needed {
                instruction.for_each_operand(|operand| mark(&mut used, operand));
            }
            is_needed
        });
        data.instructions.reverse();
    }
}

fn renumber(mut body: Body, order: &[Block]) -> Body {
    let mut numbers = vec![Body::ENTRY; body.blocks.len()];
    let mut blocks = PrimaryMap::with_capacity(order.len());
    for &block in order {
        numbers[block.index()] = blocks.push(std::mem::take(&mut body.blocks[block]));
    }
    for data in blocks.values_mut() {
        data.terminator.for_each_target(|target| *target = numbers[target.index()]);
    }
    Body { blocks, ..body }
}

impl Instruction {
    fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        match self {
            Self::Unary { operand, .. } => visit(operand),
            Self::Binary { left, right, .. } => [left, right].into_iter().for_each(visit),
            Self::Select { condition, then, otherwise, .. } => {
                [&mut condition.left, &mut condition.right, then, otherwise]
                    .into_iter()
                    .for_each(visit);
            }
            Self::Load { memory, .. } => visit(&mut memory.base),
            Self::Store { value, memory } => [value, &mut memory.base].into_iter().for_each(visit),
            Self::CopyPair { to, from } => {
                [&mut to.base, &mut from.base].into_iter().for_each(visit)
            }
            Self::Call { arguments, .. } => arguments.iter_mut().for_each(visit),
        }
    }
}

impl Terminator {
    fn for_each_operand(&mut self, mut visit: impl FnMut(&mut Operand)) {
        match self {
            Self::Jump { arguments, .. } => arguments.iter_mut().for_each(visit),
            Self::Branch { condition, .. } => {
                [&mut condition.left, &mut condition.right].into_iter().for_each(visit)
            }
            Self::Checked { left, right, .. } => [left, right].into_iter().for_each(visit),
            Self::Switch { value, .. } | Self::Transfer(value) => visit(value),
            Self::Suspend | Self::Unreachable => {}
        }
    }

    fn for_each_target(&mut self, mut visit: impl FnMut(&mut Block)) {
        match self {
            Self::Jump { target, .. } => visit(target),
            Self::Branch { then, otherwise, .. } => [then, otherwise].into_iter().for_each(visit),
            Self::Checked { next, overflow, .. } => [next, overflow].into_iter().for_each(visit),
            Self::Switch { cases, default, .. } => {
                cases.iter_mut().map(|case| &mut case.1).chain([default]).for_each(visit);
            }
            Self::Transfer(_) | Self::Suspend | Self::Unreachable => {}
        }
    }
}
