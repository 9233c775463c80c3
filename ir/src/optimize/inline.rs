//! Inlining: replaces a call by the callee's body, if the callee is small or has one caller.
//!
//! Needs a simplified CFG, so that weights count only live code. Leaves each changed caller
//! simplified again, and callees in place for `dead_functions` to remove.
//!
//! A function that calls itself is never inlined, so every loop keeps an entry at which it can
//! yield. Inlined code keeps its sites, with the call as their caller, so stack traces do not
//! change.

use cranelift_entity::EntityRef;

use super::simplify_cfg::simplify_inlined;
use crate::analysis::{block_frequencies, cold_blocks, components};
use crate::ssa::{
    Block, Callee, Edge, Frequency, Function, Operation, Origin, Site, Terminator, Value,
};
use crate::unit::Members;

/// Inlining never grows a caller past this weight.
const MAX_CALLER_WEIGHT: usize = 1500;

/// The heaviest callee that is inlined when it has several calls.
const fn max_weight(origin: Origin, hot: bool) -> usize {
    match (origin, hot) {
        (Origin::Input, true) => 40,
        (Origin::Library, true) => 16,
        (_, false) => 5,
    }
}

/// The same for a call whose heat a profile measured.
fn max_measured_weight(heat: f32) -> usize {
    (8.0 * heat.sqrt()).min(200.0) as usize
}

/// The heaviest lambda that is inlined at its only call. Its funs still need the original, so this
/// much code is duplicated.
const MAX_LAMBDA_WEIGHT: usize = 120;

pub(super) fn inline(members: &mut Members, origin: Origin) {
    let graph = members.call_graph();
    let hot = members.hot();
    let mut call_counts = vec![0; members.len()];
    graph.iter().flatten().for_each(|&callee| call_counts[callee] += 1);
    let mut weights: Vec<usize> = members.iter().map(|member| member.function.weight()).collect();

    for caller in components(&graph).into_iter().flatten().rev() {
        let mut function = members[caller].function.clone();
        let cold = cold_blocks(&function);
        let (frequencies, heat) = (block_frequencies(&function), function.heat);
        let warm = function.blocks.keys().filter(|&block| !cold[block]);
        let mut pending: Vec<_> = warm.map(|block| (block, frequencies[block])).collect();
        // The most frequent calls get the room that there is.
        if heat.is_some() {
            pending.sort_by(|left, right| left.1.total_cmp(&right.1));
        }
        let mut changed = false;
        while let Some((block, frequency)) = pending.pop() {
            let measured_limit = heat.map_or(0, |heat| max_measured_weight(heat.0 * frequency));
            let usual_limit = max_weight(origin, hot[caller]).max(measured_limit);
            let should_inline = |callee: usize, is_tail: bool| {
                let member = &members[callee];
                let limit = match call_counts[callee] {
                    1 if !member.is_called_from_outside() => MAX_CALLER_WEIGHT,
                    1 if member.function.lambda.is_some() && hot[caller] => {
                        MAX_LAMBDA_WEIGHT.max(usual_limit)
                    }
                    _ => usual_limit,
                };
                callee != caller
                    && weights[callee] <= limit
                    && weights[caller] + weights[callee] <= MAX_CALLER_WEIGHT
                    && can_be_inlined(&member.function, is_tail)
            };
            let data = &mut function.blocks[block];
            let (end, is_attempt) =
                (data.instructions.len(), matches!(data.terminator, Terminator::Attempt { .. }));
            // Inlining under a handler would need an edge from each instruction that can fail.
            let mut calls = data.named_calls_mut().filter(|call| !(is_attempt && call.0 == end));
            let found = calls.find_map(|(position, name, _)| {
                members
                    .position(name)
                    .filter(|&callee| should_inline(callee, position == end))
                    .zip(Some(position))
            });
            drop(calls);
            if let Some((callee, position)) = found {
                let body = &members[callee].function;
                let rest = inline_call(&mut function, (block, position), body, frequency);
                pending.extend(rest.map(|rest| (rest, frequency)));
                weights[caller] += weights[callee];
                changed = true;
                call_counts[callee] -= 1;
                if call_counts[callee] > 0 || members[callee].is_called_from_outside() {
                    let copied = members[callee]
                        .function
                        .callees()
                        .filter_map(|name| members.position(name));
                    copied.for_each(|inner| call_counts[inner] += 1);
                }
            }
        }
        if changed {
            simplify_inlined(&mut function);
            weights[caller] = function.weight();
            members[caller].function = function;
        }
    }
}

fn can_be_inlined(callee: &Function, is_tail: bool) -> bool {
    // A tail call of a fun or a dynamic callee has the callee's frame in its trace only if the call
    // itself fails. Inlined as an ordinary call, with one site, it could not do both.
    let has_unknown_tail_call = || {
        callee.blocks.values().any(|block| {
            matches!(
                block.terminator,
                Terminator::TailCall { callee: Callee::Fun | Callee::Dynamic, .. }
            )
        })
    };
    !callee.callees().any(|name| *name == callee.name) && (is_tail || !has_unknown_tail_call())
}

/// Inlines the call at a position of a block, or its tail call, given the block's frequency.
/// Returns the block that holds what followed the call.
pub(super) fn inline_call(
    function: &mut Function,
    (block, position): (Block, usize),
    callee: &Function,
    frequency: f32,
) -> Option<Block> {
    let rest = function.split_block(block, position);
    let data = &mut function.blocks[rest];
    let (arguments, caller, rest) = if let (Terminator::TailCall { operands, .. }, []) =
        (&data.terminator, &data.instructions[..])
    {
        let arguments = operands.clone();
        data.terminator = Terminator::Unreachable;
        (arguments, None, None)
    } else {
        let call = data.instructions.remove(0);
        data.parameters.push(call.result);
        (call.operands, call.site, Some(rest))
    };

    let (first_block, first_value, first_site) =
        (function.blocks.len(), function.values.len(), function.sites.len());
    let value = |value: &mut Value| *value = Value::new(first_value + value.index());
    let site = |site: Site| Site::new(first_site + site.index());
    for data in callee.values.values() {
        function.values.push(data.clone());
    }
    for data in callee.sites.values() {
        let mut data = data.clone();
        data.caller = data.caller.map(site).or(caller);
        function.sites.push(data);
    }
    for data in callee.blocks.values() {
        let mut data = data.clone();
        data.frequency = data.frequency.map(|within| Frequency(within.0 * frequency));
        data.parameters.iter_mut().for_each(value);
        data.for_each_use(value);
        data.terminator.for_each_successor(|next| *next = Block::new(first_block + next.index()));
        let attempted = match &mut data.terminator {
            Terminator::Attempt { instruction, .. } => Some(instruction),
            Terminator::TailCall { site: at, .. } | Terminator::Raise { site: at, .. } => {
                *at = site(*at);
                None
            }
            _ => None,
        };
        for instruction in data.instructions.iter_mut().chain(attempted) {
            value(&mut instruction.result);
            instruction.site = instruction.site.map(site);
        }
        if let Some(rest) = rest {
            let to_rest = |result| Terminator::Jump(Edge { target: rest, arguments: vec![result] });
            data.terminator = match data.terminator {
                Terminator::Return(result) => to_rest(result),
                // The callee's frame would have been gone, so the call has the caller's site.
                Terminator::TailCall { callee, operands, .. } => {
                    let call = function.instruction(Operation::Call(callee), operands, caller);
                    let result = call.result;
                    data.instructions.push(call);
                    to_rest(result)
                }
                other => other,
            };
        }
        function.blocks.push(data);
    }
    function.blocks[block].terminator =
        Terminator::Jump(Edge { target: Block::new(first_block), arguments });
    rest
}
