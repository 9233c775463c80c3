//! Dead code elimination, by marking from the instructions that must run.
//!
//! Needs only a valid function. Leaves no unused block parameter, and no unused instruction but
//! those that have an effect or may fail. An `assume` stays only if its operand does.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ssa::{Block, Function, Instruction, Operation, Value};
use crate::types::{Type, can_fail, has_effect};

/// `infallible` holds the results of instructions that their operands' types keep from failing.
pub(super) fn remove_dead_code(function: &mut Function, infallible: &EntitySet<Value>) {
    let live = live_values(function, infallible);
    let mut kept = SecondaryMap::<Block, Vec<bool>>::new();
    for (block, data) in function.blocks.iter_mut() {
        data.instructions.retain(|instruction| match instruction.operation {
            Operation::Assume(_) => live.contains(instruction.operands[0]),
            _ => live.contains(instruction.result),
        });
        if block != Function::ENTRY {
            kept[block] =
                data.parameters.iter().map(|&parameter| live.contains(parameter)).collect();
            data.parameters.retain(|&parameter| live.contains(parameter));
        }
    }
    for edge in function.blocks.values_mut().flat_map(|block| block.terminator.edges_mut()) {
        let mut kept = kept[edge.target].iter();
        edge.arguments.retain(|_| kept.next() == Some(&true));
    }
}

fn live_values(function: &Function, infallible: &EntitySet<Value>) -> EntitySet<Value> {
    let is_root = |instruction: &&Instruction| {
        let may_fail = || {
            let known =
                |&operand: &Value| function.constant(operand).map_or(Type::ANY, Type::of_constant);
            let types: Vec<Type> = instruction.operands.iter().map(known).collect();
            can_fail(&instruction.operation, &types)
        };
        has_effect(&instruction.operation)
            || (!infallible.contains(instruction.result) && may_fail())
    };
    let mut pending = Vec::new();
    let mut incoming = SecondaryMap::<Value, Vec<Value>>::new();
    for data in function.blocks.values() {
        pending.extend(data.instructions.iter().filter(is_root).map(|each| each.result));
        pending.extend(data.terminator.operands());
        for edge in data.terminator.edges() {
            let parameters = &function.blocks[edge.target].parameters;
            parameters.iter().zip(&edge.arguments).for_each(|(&to, &from)| incoming[to].push(from));
        }
    }

    let definitions = function.definitions();
    let mut live = EntitySet::new();
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            pending.extend(definitions[value].map_or(&incoming[value], |each| &each.operands));
        }
    }
    live
}
