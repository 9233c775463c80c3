//! Function specialization: a call that passes a known fun gets its own clone of the higher-order
//! functions that receive that fun.
//!
//! Needs the fun to be a `make_fun` or a constant in the caller. Leaves clones named `name#N`,
//! whose bodies are unchanged. Since a clone has one caller, type inference finds which fun it
//! gets, `simplify` makes its calls of the fun direct, and `inline` can then put the lambda in the
//! loop.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ssa::{Callee, Operation, Value};
use crate::unit::{Member, Members};
use crate::{Constant, FunctionName};

/// The heaviest set of functions that is copied for one call.
const MAX_WEIGHT: usize = 300;

/// The weight that one run of the pass may add to a unit.
const BUDGET: usize = 1500;

/// A member, and the position of one of its parameters.
type Parameter = (usize, usize);

pub(super) fn specialize(members: &mut Members) {
    let mut call_counts = vec![0; members.len()];
    for (caller, callees) in members.call_graph().into_iter().enumerate() {
        callees
            .into_iter()
            .filter(|&callee| callee != caller)
            .for_each(|callee| call_counts[callee] += 1);
    }
    let mut budget = BUDGET;
    for caller in 0..members.len() {
        let funs = known_funs(&members[caller]);
        if funs.is_empty() {
            continue;
        }
        let mut function = members[caller].function.clone();
        for (_, name, operands) in
            function.blocks.values_mut().flat_map(|block| block.named_calls_mut())
        {
            let Some(callee) = members.position(name).filter(|&callee| callee < call_counts.len())
            else {
                continue;
            };
            let passed = (0..operands.len()).filter(|&position| funs.contains(&operands[position]));
            let users =
                forwarding_chain(members, passed.map(|position| (callee, position)).collect());
            let is_shared = |&user: &usize| {
                call_counts.get(user) != Some(&1) || members[user].is_called_from_outside()
            };
            let weight: usize = users.iter().map(|&user| members[user].function.weight()).sum();
            let is_fresh =
                users.iter().all(|&user| user != caller && !members[user].is_specialized);
            if is_fresh && users.iter().any(is_shared) && weight <= MAX_WEIGHT.min(budget) {
                budget -= weight;
                *name = copy(members, &users);
            }
        }
        members[caller].function = function;
    }
}

fn known_funs(member: &Member) -> FxHashSet<Value> {
    let function = &member.function;
    let instructions = function.blocks.values().flat_map(|block| &block.instructions);
    let made = instructions
        .filter(|each| matches!(each.operation, Operation::MakeFun(_)))
        .map(|each| each.result);
    let constants = function
        .values
        .keys()
        .filter(|&value| matches!(function.constant(value), Some(Constant::ExternalFun(_))));
    made.chain(constants).collect()
}

/// The members that have these parameters, then those that they are forwarded to. It is empty
/// unless one of them calls the fun that it receives.
fn forwarding_chain(members: &Members, mut parameters: Vec<Parameter>) -> Vec<usize> {
    let (mut users, mut is_called, mut next) = (Vec::new(), false, 0);
    while let Some(&(member, position)) = parameters.get(next) {
        next += 1;
        if !users.contains(&member) {
            users.push(member);
        }
        let function = &members[member].function;
        let fun = function.parameters()[position];
        for (callee, operands) in function.blocks.values().flat_map(|block| block.calls()) {
            match callee {
                Callee::Fun => is_called |= operands.last() == Some(&fun),
                Callee::Function(name) => {
                    let positions =
                        (0..operands.len()).filter(|&position| operands[position] == fun);
                    for parameter in
                        positions.filter_map(|position| members.position(name).zip(Some(position)))
                    {
                        if !parameters.contains(&parameter) {
                            parameters.push(parameter);
                        }
                    }
                }
                Callee::Export(_) | Callee::Dynamic => {}
            }
        }
    }
    if is_called { users } else { Vec::new() }
}

/// Clones some members, and makes the calls among them go to the clones. Returns the name of the
/// first clone.
fn copy(members: &mut Members, originals: &[usize]) -> FunctionName {
    let mut names = FxHashMap::default();
    for &original in originals {
        let name = members[original].function.name.clone();
        names.insert(name.clone(), members.fresh_name(&name, name.arity));
    }
    for &original in originals {
        let Member { mut function, source, recipe, .. } = members[original].clone();
        function.name = names[&function.name].clone();
        function.lambda = None;
        for (_, name, _) in function.blocks.values_mut().flat_map(|block| block.named_calls_mut()) {
            *name = names.get(name).unwrap_or(name).clone();
        }
        members.push(Member { is_specialized: true, source, recipe, ..Member::private(function) });
    }
    names[&members[originals[0]].function.name].clone()
}
