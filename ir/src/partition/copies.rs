//! Copies small callees into the units whose loops call them, where no profile tells which do.

use super::{Group, Partitioner};
use crate::ssa::Origin;
use crate::unit::propagate_hotness;

/// A callee this small is about the size of the transfer that it saves.
const TINY_WEIGHT: usize = 8;

/// The heaviest callee that is copied into a unit, with all that only it calls.
const fn max_copy_weight(origin: Origin) -> usize {
    match origin {
        Origin::Input => 300,
        Origin::Library => 70,
    }
}

/// How much a unit of the given weight may gain by copies. It grows with the unit, so that many
/// small callers of one library do not each hold a copy of it.
fn copy_budget(origin: Origin, weight: usize, has_loop: bool, divisor: usize) -> usize {
    match origin {
        Origin::Input if has_loop => ((100 + 4 * weight) / divisor).min(1200),
        Origin::Input => (TINY_WEIGHT + weight / divisor).min(1200),
        Origin::Library => 120 + weight / 4,
    }
}

/// Inputs up to this weight get the whole of their budgets.
const SMALL_INPUTS: usize = 16_000;

/// What the inputs' budgets are divided by, so that all their copies together are bounded. It goes
/// in steps, since a change of it compiles each of their units again.
pub(super) fn copy_divisor(inputs_weight: usize) -> usize {
    inputs_weight.div_ceil(SMALL_INPUTS).next_power_of_two()
}

impl Partitioner<'_> {
    /// Copies the small callees of a group's loops into it, the lightest first, then theirs.
    pub(super) fn copy_callees(&mut self, group: usize, divisor: usize) {
        let Group { origin, ref owned, weight, .. } = self.result.groups[group];
        let mut members = owned.clone();
        let owned_count = members.len();
        let lambdas = owned.iter().map(|&member| self.functions[member].lambda.is_some());
        let has_loop = propagate_hotness(&self.graph_of(owned), lambdas.collect()).contains(&true);
        let mut budget = copy_budget(origin, weight, has_loop, divisor);
        let mut examined = 0;
        while examined < members.len() {
            let mut candidates = self.copy_candidates(&members, examined, origin);
            examined = members.len();
            candidates.sort_by_key(|(weight, copies)| (*weight, &self.functions[copies[0]].name));
            for (_, mut copies) in candidates {
                copies.retain(|copy| !members.contains(copy));
                let weight: usize = copies.iter().map(|&copy| self.weights[copy]).sum();
                if weight <= budget {
                    budget -= weight;
                    self.result.groups[group].weight += weight;
                    members.extend(copies);
                }
            }
        }
        self.result.groups[group].copied = members.split_off(owned_count);
    }

    /// The callees of the members from `start` on that are worth copying, each with its weight
    /// and the functions that must come with it.
    fn copy_candidates(
        &self,
        members: &[usize],
        start: usize,
        origin: Origin,
    ) -> Vec<(usize, Vec<usize>)> {
        let marked = (members.iter())
            .map(|&member| origin == Origin::Input || self.functions[member].lambda.is_some());
        let hot = propagate_hotness(&self.graph_of(members), marked.collect());
        let mut wanted = Vec::new();
        for (&member, hot) in members.iter().zip(hot).skip(start) {
            // A callee that is given a fun probably calls it in a loop.
            let passes_funs = self.references[member].len() > self.callees[member].len();
            for &callee in self.callees[member].iter().filter(|callee| !members.contains(callee)) {
                let module = self.functions[callee].name.module.as_str();
                let is_hot = hot || (passes_funs && module == "lists");
                let limit = if is_hot { max_copy_weight(origin) } else { TINY_WEIGHT };
                wanted.extend(self.with_private_callees(callee, limit));
            }
        }
        wanted
    }

    /// A function and the private functions that it reaches, with their weight, if within the
    /// limit.
    fn with_private_callees(&self, root: usize, limit: usize) -> Option<(usize, Vec<usize>)> {
        let mut found = vec![root];
        if self.interpreted[root] {
            return None;
        }
        let mut weight = 0;
        let mut next = 0;
        while let Some(&function) = found.get(next) {
            weight += self.weights[function];
            if weight > limit {
                return None;
            }
            for &callee in &self.references[function] {
                let is_private = !self.result.public[callee] && !self.interpreted[callee];
                if is_private && !found.contains(&callee) {
                    found.push(callee);
                }
            }
            next += 1;
        }
        Some((weight, found))
    }
}
