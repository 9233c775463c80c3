//! Optimizes the functions of a unit together, in SSA form.
//!
//! Every pass preserves what a program can observe: its results, the order of its effects, its
//! exceptions and their stack traces. The one exception is that an inlined call costs no reduction.

mod dead_code;
mod edit;
mod floats;
mod fold;
mod inline;
mod simplify;
mod simplify_cfg;
mod sink;
mod specialize;
mod unbox;

use cranelift_entity::EntitySet;
use joist_abi::WordSize;

use crate::analysis::reverse_postorder;
use crate::ssa::{Function, Origin};
use crate::types::{TypeFacts, infer_unit};
use crate::unit::Members;

/// Each round can turn the calls of one more level of funs into direct ones and inline them.
const MAX_ROUNDS: usize = 4;

/// Returns the members that are still needed, and their types.
pub(crate) fn optimize(
    mut members: Members,
    origin: Origin,
    word: WordSize,
) -> (Members, Vec<TypeFacts>) {
    members.mark_named_by_funs();
    members
        .iter_mut()
        .for_each(|member| simplify_cfg::simplify_cfg(&mut member.function, &EntitySet::new()));
    for _ in 0..MAX_ROUNDS {
        specialize::specialize(&mut members);
        members = without_unused(members, true);
        inline::inline(&mut members, origin);
        members = without_unused(members, true);
        if !simplify_all(&mut members, word) {
            break;
        }
    }
    // A tuple that is taken apart can reveal floats.
    for _ in 0..2 {
        let facts = infer_unit(&members, word);
        if !unbox::unbox_parameters(&mut members, &facts) {
            break;
        }
        simplify_all(&mut members, word);
    }
    members = without_unused(members, false);
    members.iter_mut().for_each(|member| sink::sink_allocations(&mut member.function));
    let facts = infer_unit(&members, word);
    (members, facts)
}

/// Returns whether a call of a fun became a direct call.
fn simplify_all(members: &mut Members, word: WordSize) -> bool {
    let facts = infer_unit(members, word);
    let lambdas: Vec<_> = members.iter().map(|member| member.function.name.clone()).collect();
    let mut devirtualized = false;
    for (member, facts) in members.iter_mut().zip(&facts) {
        if facts.reached[Function::ENTRY] {
            let outcome = simplify::simplify(&mut member.function, facts, &lambdas);
            devirtualized |= outcome.devirtualized;
            simplify_cfg::simplify_cfg(&mut member.function, &outcome.infallible);
        }
    }
    devirtualized
}

/// With `keep_lambdas`, a copied lambda stays as long as a fun of it is made, since a call of that
/// fun may yet become a direct one.
fn without_unused(members: Members, keep_lambdas: bool) -> Members {
    let needs = |index: usize| {
        let function = &members[index].function;
        let names = function.callees().chain(function.lambdas().filter(|_| keep_lambdas));
        names.filter_map(|name| members.position(name)).collect::<Vec<_>>().into_iter()
    };
    let roots = (0..members.len()).filter(|&index| members[index].is_exported());
    let mut needed = vec![false; members.len()];
    reverse_postorder(members.len(), roots, needs)
        .into_iter()
        .for_each(|index| needed[index] = true);
    members
        .into_iter()
        .zip(needed)
        .filter_map(|(member, needed)| needed.then_some(member))
        .collect()
}
