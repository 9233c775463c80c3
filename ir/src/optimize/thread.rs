//! Jump threading: an edge skips the blocks that only test its arguments, if those decide the tests.
//!
//! Needs the blocks in reverse postorder. After inlining, this turns a returned boolean back into a
//! branch, and takes each `{ok, X}` straight to the clause that matches it, where `simplify` then
//! drops the tuple. A jump to a bare `return` becomes that return.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::fold;
use crate::analysis::{ControlFlowGraph, Liveness};
use crate::ssa::{Block, BlockData, Edge, Function, Operation, Terminator, Value};
use crate::types::{Kinds, Type, fold_test};

/// What is known of the values that `make_tuple` and `make_cons` define: their types and fields.
type Structures = SecondaryMap<Value, Option<(Type, Vec<Value>)>>;

fn structures(function: &Function) -> Structures {
    let mut structures = Structures::new();
    for instruction in function.blocks.values().flat_map(|block| &block.instructions) {
        let known = match instruction.operation {
            Operation::MakeTuple => Type::tuple(instruction.operands.len()),
            Operation::MakeCons => Type::of(Kinds::CONS),
            _ => continue,
        };
        structures[instruction.result] = Some((known, instruction.operands.clone()));
    }
    structures
}

/// Returns whether anything changed.
pub(super) fn thread_jumps(function: &mut Function) -> bool {
    let mut homes = SecondaryMap::<Value, Option<Block>>::new();
    let mut is_pinned = SecondaryMap::<Block, bool>::new();
    for (block, data) in &function.blocks {
        let results = data.instructions.iter().map(|instruction| instruction.result);
        data.parameters.iter().copied().chain(results).for_each(|it| homes[it] = Some(block));
    }
    for (block, data) in &function.blocks {
        let assumed = data.instructions.iter().flat_map(|each| &each.operands).copied();
        for home in data.uses().chain(assumed).filter_map(|value| homes[value]) {
            is_pinned[home] |= home != block;
        }
    }
    let structures = structures(function);

    let mut changed = false;
    for block in function.blocks.keys().rev() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut().filter(|edge| edge.target > block) {
            while !is_pinned[edge.target]
                && let Some(threaded) = threaded_edge(function, edge, &structures)
            {
                *edge = threaded;
                changed = true;
            }
        }
        if let Terminator::Jump(edge) = &terminator
            && let Terminator::Return(result) = function.blocks[edge.target].terminator
            && has_only_assumes(&function.blocks[edge.target])
        {
            let bindings = bindings(function, edge, &structures).unwrap_or_default();
            terminator = Terminator::Return(bound(&bindings, result));
            changed = true;
        }
        function.blocks[block].terminator = terminator;
    }
    changed
}

pub(super) fn has_only_assumes(block: &BlockData) -> bool {
    block.instructions.iter().all(|each| matches!(each.operation, Operation::Assume(_)))
}

fn bound(bindings: &[(Value, Value)], value: Value) -> Value {
    bindings.iter().find(|binding| binding.0 == value).map_or(value, |binding| binding.1)
}

/// What each value of the edge's target is on that edge, if all of them are known.
fn bindings(
    function: &Function,
    edge: &Edge,
    structures: &Structures,
) -> Option<Vec<(Value, Value)>> {
    let target = &function.blocks[edge.target];
    let mut bindings: Vec<_> =
        target.parameters.iter().copied().zip(edge.arguments.clone()).collect();
    for instruction in &target.instructions {
        match instruction.operation {
            Operation::Assume(_) => {}
            Operation::Element(index) => {
                let (known, fields) =
                    structures[bound(&bindings, instruction.operands[0])].as_ref()?;
                let field = fields.get(index as usize).filter(|_| known.is(Kinds::TUPLE))?;
                bindings.push((instruction.result, *field));
            }
            _ => return None,
        }
    }
    Some(bindings)
}

fn threaded_edge(function: &Function, edge: &Edge, structures: &Structures) -> Option<Edge> {
    let terminator = &function.blocks[edge.target].terminator;
    let bindings = bindings(function, edge, structures)?;
    let operands: Vec<_> = terminator.operands().iter().map(|&it| bound(&bindings, it)).collect();
    let known = |&value: &Value| match &structures[value] {
        Some(structure) => structure.0,
        None => function.constant(value).map_or(Type::ANY, Type::of_constant),
    };
    let by_types = || match terminator {
        Terminator::Branch { test, then, otherwise, .. } => {
            let passed = fold_test(*test, &operands.iter().map(known).collect::<Vec<_>>())?;
            Some(if passed { then } else { otherwise })
        }
        Terminator::Switch { cases, default, .. } => {
            let misses = |case| known(&operands[0]).meet(Type::of_constant(case)).is_none();
            cases.iter().all(|case| misses(&case.0)).then_some(default)
        }
        _ => None,
    };
    let threaded = (fold::fold_terminator(function, terminator, &operands).or_else(by_types))
        .filter(|threaded| threaded.target > edge.target)?;
    let arguments = threaded.arguments.iter().map(|&value| bound(&bindings, value));
    Some(Edge { target: threaded.target, arguments: arguments.collect() })
}

/// Finds the block parameters whose first test some edge decides, and passes each on as a parameter
/// of every block that needs it. No block then uses another's, so `thread_jumps` can skip them.
pub(super) fn localize_tested_parameters(function: &mut Function) -> bool {
    let structures = structures(function);
    let mut tested = EntitySet::new();
    for edge in function.blocks.values().flat_map(|block| block.terminator.edges()) {
        let target = &function.blocks[edge.target];
        if target.terminator.operands().iter().any(|it| target.parameters.contains(it))
            && threaded_edge(function, edge, &structures).is_some()
        {
            tested.extend(target.parameters.iter().copied());
        }
    }
    if tested.is_empty() {
        return false;
    }
    let cfg = ControlFlowGraph::new(function);
    let mut live = Liveness::new(function, &cfg).at_start;
    live.values_mut().for_each(|values| values.retain(|&value| tested.contains(value)));
    let mut inherited = SecondaryMap::<Block, Option<Vec<(Value, Value)>>>::new();
    for &block in &cfg.order {
        let own = function.blocks[block].parameters.clone();
        // The block after an attempt cannot have parameters, but has only one predecessor.
        let names = inherited[block].take().unwrap_or_else(|| {
            let add =
                |&it: &Value| (it, function.add_parameter(block, function.representation(it)));
            let mut names: Vec<_> = live[block].iter().map(add).collect();
            names.extend(own.iter().filter(|&&it| tested.contains(it)).map(|&it| (it, it)));
            names
        });
        let data = &mut function.blocks[block];
        let is_lost = |value: Value| tested.contains(value) && names.iter().all(|it| it.0 != value);
        // Only an `assume` can name a value that is not live.
        data.instructions.retain(|each| !each.operands.iter().copied().any(is_lost));
        data.terminator.edges_mut().for_each(|edge| edge.arguments.extend(&live[edge.target]));
        data.for_each_use(|value| *value = bound(&names, *value));
        if let Terminator::Attempt { next, .. } = data.terminator {
            inherited[next] = Some(names);
        }
    }
    true
}
