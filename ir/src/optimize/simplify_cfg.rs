//! CFG simplification: removes redundant block parameters and dead code, merges blocks, and threads
//! jumps.
//!
//! Needs only a valid function. Leaves every block reachable and the blocks in reverse postorder,
//! which the other passes rely on.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};

use super::dead_code::remove_dead_code;
use super::edit::Replacements;
use super::thread::{has_only_assumes, localize_tested_parameters, thread_jumps};
use crate::analysis::ControlFlowGraph;
use crate::ssa::{Block, Function, Terminator, Test, TypeTest, Value};

/// `infallible` holds the results of instructions that their operands' types keep from failing.
pub(super) fn simplify_cfg(function: &mut Function, infallible: &EntitySet<Value>) {
    sort_blocks(function);
    remove_redundant_parameters(function);
    remove_dead_code(function, infallible);
    merge_blocks(function);
    if fuse_tuple_tests(function) | thread_jumps(function) {
        sort_blocks(function);
        remove_redundant_parameters(function);
        merge_blocks(function);
    }
    sort_blocks(function);
}

/// As `simplify_cfg`, for a function that has had calls inlined. Their results may decide tests.
pub(super) fn simplify_inlined(function: &mut Function) {
    simplify_cfg(function, &EntitySet::new());
    if localize_tested_parameters(function) {
        thread_jumps(function);
        simplify_cfg(function, &EntitySet::new());
    }
}

/// Drops the unreachable blocks, and puts the rest in reverse postorder.
pub(super) fn sort_blocks(function: &mut Function) {
    let mut numbers = SecondaryMap::with_default(Function::ENTRY);
    let mut blocks = PrimaryMap::new();
    for block in ControlFlowGraph::new(function).order {
        numbers[block] = blocks.push(std::mem::take(&mut function.blocks[block]));
    }
    for data in blocks.values_mut() {
        data.terminator.for_each_successor(|successor| *successor = numbers[*successor]);
    }
    function.blocks = blocks;
}

/// Replaces a block parameter that gets the same value on every edge. `dead_code` then removes it.
fn remove_redundant_parameters(function: &mut Function) {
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

/// Merges a block into its only predecessor, if that ends in a jump.
fn merge_blocks(function: &mut Function) {
    let mut predecessor_counts = SecondaryMap::<Block, u32>::new();
    for successor in function.blocks.values().flat_map(|block| block.terminator.successors()) {
        predecessor_counts[successor] += 1;
    }
    let mut replacements = Replacements::default();
    for block in function.blocks.keys() {
        while let Terminator::Jump(edge) = &function.blocks[block].terminator
            && predecessor_counts[edge.target] == 1
            && edge.target != block
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut function.blocks[edge.target]);
            for (&parameter, &argument) in next.parameters.iter().zip(&edge.arguments) {
                replacements.insert(parameter, argument);
            }
            function.blocks[block].frequency = function.blocks[block].frequency.or(next.frequency);
            function.blocks[block].instructions.extend(next.instructions);
            function.blocks[block].terminator = next.terminator;
        }
    }
    replacements.apply(function);
}

/// Removes an `is_tuple` that is followed by an `is_tuple_of` with the same `else` edge.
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
            && has_only_assumes(next)
            && (operands, otherwise) == (again, other)
        {
            function.blocks[block].terminator = next.terminator.clone();
            changed = true;
        }
    }
    changed
}
