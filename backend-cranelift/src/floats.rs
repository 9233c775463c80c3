//! Finds the blocks of a body in which a float may be held in a register.

use cranelift_codegen::entity::{EntitySet, SecondaryMap};
use joist_ir::frame::{Block, Body, Instruction, Operand, Terminator, Type, Value};

/// The blocks that define a float, use one, or lie on the way from the one to the other.
pub fn blocks_with_floats(body: &Body) -> EntitySet<Block> {
    let mut found = EntitySet::new();
    if !body.values.values().any(|&kind| kind == Type::Float) {
        return found;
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
        data.instructions.iter().for_each(|it| possible_floats(it, &mut mention));
        match data.terminator {
            Terminator::Jump { ref arguments, .. } => arguments.iter().copied().for_each(mention),
            Terminator::Branch { condition, .. } => {
                [condition.left, condition.right].into_iter().for_each(mention);
            }
            _ => {}
        }
    }
    let mut visited_for = SecondaryMap::<Block, Option<Value>>::new();
    for (value, pending) in mentions.iter_mut() {
        let definition = pending.first().copied();
        while let Some(block) = pending.pop() {
            found.insert(block);
            if visited_for[block].replace(value) != Some(value) && Some(block) != definition {
                pending.extend(&predecessors[block]);
            }
        }
    }
    found
}

fn possible_floats(instruction: &Instruction, visit: impl FnMut(Operand)) {
    let operands: &[Operand] = match *instruction {
        Instruction::Unary { result, operand, .. } => &[Operand::Value(result), operand],
        Instruction::Binary { result, left, right, .. } => &[Operand::Value(result), left, right],
        Instruction::Select { result, condition, then, otherwise } => {
            &[Operand::Value(result), condition.left, condition.right, then, otherwise]
        }
        Instruction::Load { result, .. } => &[Operand::Value(result)],
        Instruction::Store { value, .. } => &[value],
        Instruction::Call { .. } => &[],
    };
    operands.iter().copied().for_each(visit);
}
