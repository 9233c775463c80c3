//! Dead function elimination, for the passes `dead_functions` and `dead_lambdas`.
//!
//! Needs nothing. Leaves the members that the unit exports and those that they reach, in their
//! order. A lambda is exported by the unit that owns it, so only a copy of one is ever removed.

use crate::analysis::reverse_postorder;
use crate::unit::Members;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lambdas {
    /// A `make_fun` keeps its lambda, since a call of the fun may yet be devirtualized.
    KeepIfMade,
    /// Only a direct call does. A `make_fun` uses the original, in the unit that owns it.
    KeepIfCalled,
}

pub(super) fn remove_dead_functions(members: &mut Members, lambdas: Lambdas) {
    let needs = |index: usize| {
        let function = &members[index].function;
        let made = function.lambdas().filter(|_| lambdas == Lambdas::KeepIfMade);
        let names = function.callees().chain(made);
        names.filter_map(|name| members.position(name)).collect::<Vec<_>>().into_iter()
    };
    let roots = (0..members.len()).filter(|&index| members[index].is_exported());
    let mut is_live = vec![false; members.len()];
    for index in reverse_postorder(members.len(), roots, needs) {
        is_live[index] = true;
    }
    let all = std::mem::take(members).into_iter().zip(is_live);
    *members = all.filter_map(|(member, is_live)| is_live.then_some(member)).collect();
}
