//! Tidies a function's blocks: threads jumps, joins chains, and drops what is not needed.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};

use super::dead_code::remove_dead_code;
use super::edit::Replacements;
use super::fold;
use crate::analysis::Flow;
use crate::ssa::{Block, BlockData, Edge, Function, Operation, Terminator, Test, TypeTest, Value};

/// `infallible` holds the results of instructions that their operands' types keep from failing.
pub(super) fn clean(function: &mut Function, infallible: &EntitySet<Value>) {
    renumber(function);
    remove_uniform_parameters(function);
    remove_dead_code(function, infallible);
    join_chains(function);
    if fuse_tuple_tests(function) | thread_jumps(function) {
        renumber(function);
        remove_uniform_parameters(function);
        join_chains(function);
    }
    renumber(function);
}

/// Drops the unreachable blocks, and puts the rest in reverse postorder.
fn renumber(function: &mut Function) {
    let mut numbers = SecondaryMap::with_default(Function::ENTRY);
    let mut blocks = PrimaryMap::new();
    for block in Flow::new(function).order {
        numbers[block] = blocks.push(std::mem::take(&mut function.blocks[block]));
    }
    for data in blocks.values_mut() {
        data.terminator.for_each_successor(|successor| *successor = numbers[*successor]);
    }
    function.blocks = blocks;
}

/// Replaces a parameter that is always given the same value. Dead code removal then drops it.
fn remove_uniform_parameters(function: &mut Function) {
    let mut incoming = SecondaryMap::<Value, Vec<Value>>::new();
    for edge in function.blocks.values().flat_map(|block| block.terminator.edges()) {
        for (&parameter, &argument) in
            function.blocks[edge.target].parameters.iter().zip(&edge.arguments)
        {
            incoming[parameter].push(argument);
        }
    }
    let mut replacements = Replacements::default();
    for &parameter in function.blocks.values().flat_map(|block| &block.parameters) {
        let resolved = incoming[parameter].iter().map(|&argument| replacements.resolve(argument));
        let mut others = resolved.filter(|&argument| argument != parameter);
        if let Some(first) = others.next()
            && others.all(|other| function.is_same(first, other))
        {
            replacements.insert(parameter, first);
        }
    }
    replacements.apply(function);
}

/// Appends to a block the one that it jumps to, if nothing else leads there.
fn join_chains(function: &mut Function) {
    let mut entrances = SecondaryMap::<Block, u32>::new();
    for successor in function.blocks.values().flat_map(|block| block.terminator.successors()) {
        entrances[successor] += 1;
    }
    let mut replacements = Replacements::default();
    for block in function.blocks.keys() {
        while let Terminator::Jump(edge) = &function.blocks[block].terminator
            && entrances[edge.target] == 1
            && edge.target != block
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut function.blocks[edge.target]);
            for (&parameter, &argument) in next.parameters.iter().zip(&edge.arguments) {
                replacements.insert(parameter, argument);
            }
            function.blocks[block].instructions.extend(next.instructions);
            function.blocks[block].terminator = next.terminator;
        }
    }
    replacements.apply(function);
}

/// Drops a test for any tuple that is followed by a test for one of a certain arity.
fn fuse_tuple_tests(function: &mut Function) -> bool {
    let mut changed = false;
    for block in function.blocks.keys() {
        if let Terminator::Branch { test: Test::Is(TypeTest::Tuple), operands, then, otherwise } =
            &function.blocks[block].terminator
            && let next = &function.blocks[then.target]
            && let Terminator::Branch {
                test: Test::TupleOf(_),
                operands: again,
                otherwise: other,
                ..
            } = &next.terminator
            && next.parameters.is_empty()
            && makes_no_code(next)
            && (operands, otherwise) == (again, other)
        {
            function.blocks[block].terminator = next.terminator.clone();
            changed = true;
        }
    }
    changed
}

fn makes_no_code(block: &BlockData) -> bool {
    block.instructions.iter().all(|each| matches!(each.operation, Operation::Assume(_)))
}

/// Takes edges past blocks that only choose where to go, where the edge's arguments settle it.
/// After inlining, this is what turns a returned boolean back into a branch.
fn thread_jumps(function: &mut Function) -> bool {
    let mut used_elsewhere = EntitySet::new();
    for data in function.blocks.values() {
        let promised =
            data.instructions.iter().flat_map(|instruction| &instruction.operands).copied();
        for value in data.uses().chain(promised).filter(|value| !data.parameters.contains(value)) {
            used_elsewhere.insert(value);
        }
    }
    let is_passable = |function: &Function, block: Block| {
        let data = &function.blocks[block];
        makes_no_code(data)
            && !data.parameters.iter().any(|&parameter| used_elsewhere.contains(parameter))
    };

    let mut changed = false;
    // Later blocks first, so that a run of them is passed at once.
    for block in function.blocks.keys().rev() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut().filter(|edge| edge.target > block) {
            if is_passable(function, edge.target)
                && let Some(onward) = onward_edge(function, edge)
            {
                *edge = onward;
                changed = true;
            }
        }
        if let Terminator::Jump(edge) = &terminator
            && is_passable(function, edge.target)
            && let Terminator::Return(result) = function.blocks[edge.target].terminator
        {
            terminator = Terminator::Return(argument_for(function, edge, result));
            changed = true;
        }
        function.blocks[block].terminator = terminator;
    }
    changed
}

/// What a value of an edge's target is on that edge.
fn argument_for(function: &Function, edge: &Edge, value: Value) -> Value {
    let position = function.blocks[edge.target].parameters.iter().position(|&each| each == value);
    position.map_or(value, |position| edge.arguments[position])
}

fn onward_edge(function: &Function, edge: &Edge) -> Option<Edge> {
    let terminator = &function.blocks[edge.target].terminator;
    let operands: Vec<Value> =
        terminator.operands().iter().map(|&value| argument_for(function, edge, value)).collect();
    let onward = fold::known_edge(function, terminator, &operands)
        .filter(|onward| onward.target > edge.target)?;
    let arguments = onward.arguments.iter().map(|&value| argument_for(function, edge, value));
    Some(Edge { target: onward.target, arguments: arguments.collect() })
}
