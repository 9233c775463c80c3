//! Finds the blocks in which a float is live. Only calls in these must save the float registers.

use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use joist_ir::frame::{Block, Body, Instruction, Operand, Terminator, Type, Value};

/// The blocks that define a float, use one, or lie on a path from its definition to a use.
pub fn blocks_with_live_floats(body: &Body) -> EntitySet<Block> {
    let mut live = EntitySet::new();
    if !body.values.values().any(|&ty| ty == Type::Float) {
        return live;
    }
    let mut predecessors = SecondaryMap::<Block, Vec<Block>>::new();
    // Blocks come after their dominators, so the first block that mentions a value defines it.
    let mut mentions = SecondaryMap::<Value, Vec<Block>>::new();
    for (block, data) in &body.blocks {
        data.terminator.successors().for_each(|next| predecessors[next].push(block));
        let mut mention = |operand| match operand {
            Operand::Value(value) if body.values[value] == Type::Float => {
                mentions[value].push(block)
            }
            _ => {}
        };
        data.parameters.iter().for_each(|&value| mention(Operand::Value(value)));
        data.instructions.iter().for_each(|it| visit_possible_floats(it, &mut mention));
        match data.terminator {
            Terminator::Jump { ref arguments, .. } => arguments.iter().copied().for_each(mention),
            Terminator::Branch { condition, .. } => {
                [condition.left, condition.right].into_iter().for_each(mention);
            }
            _ => {}
        }
    }
    // Walk backwards from each use, and stop at the definition.
    let mut visited_for = SecondaryMap::<Block, Option<Value>>::new();
    for (value, worklist) in mentions.iter_mut() {
        let definition = worklist.first().copied();
        while let Some(block) = worklist.pop() {
            live.insert(block);
            if visited_for[block].replace(value) != Some(value) && Some(block) != definition {
                worklist.extend(&predecessors[block]);
            }
        }
    }
    live
}

/// Visits the result and the operands, leaving out those that can only be words.
fn visit_possible_floats(instruction: &Instruction, visit: impl FnMut(Operand)) {
    let operands: &[Operand] = match *instruction {
        Instruction::Unary { result, operand, .. } => &[Operand::Value(result), operand],
        Instruction::Binary { result, left, right, .. } => &[Operand::Value(result), left, right],
        Instruction::Select { result, condition, then, otherwise } => {
            &[Operand::Value(result), condition.left, condition.right, then, otherwise]
        }
        Instruction::Load { result, .. } => &[Operand::Value(result)],
        Instruction::Store { value, .. } => &[value],
        Instruction::CopyPair { .. } | Instruction::Call { .. } => &[],
    };
    operands.iter().copied().for_each(visit);
}
