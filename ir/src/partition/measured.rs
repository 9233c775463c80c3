//! Groups and copies functions by the counts of a profile, where there is one.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Group, MAX_WEIGHT, Partitioner};
use crate::analysis::block_frequencies;
use crate::ssa::{Function, Operation, Origin};

/// A function joins a caller's group only if that caller makes this share of its calls. One that
/// many callers share is copied instead.
const MIN_SHARE: f32 = 0.2;

/// A callee is copied into a unit that calls it this often, in heat, for each unit of its weight.
const HEAT_PER_COPIED_WEIGHT: f32 = 0.25;

/// The weight that a unit may gain by copies.
const COPY_BUDGET: usize = 1600;

fn heat(function: &Function) -> f32 {
    function.heat.map_or(0.0, |heat| heat.0)
}

impl Partitioner<'_> {
    /// The native functions that one uses, each with its calls for one call of the user. A lambda
    /// counts as called by its maker.
    fn uses(&self, user: usize) -> BTreeMap<usize, f32> {
        let function = &self.functions[user];
        let frequencies = block_frequencies(function);
        let mut uses = BTreeMap::new();
        for (block, data) in function.blocks.iter().filter(|it| frequencies[it.0] > 0.0) {
            let callees = data.calls().filter_map(|call| self.indices.get(call.0.name()?));
            callees.for_each(|&callee| *uses.entry(callee).or_default() += frequencies[block]);
            for instruction in &data.instructions {
                if let Operation::MakeFun(name) = &instruction.operation
                    && let Some(&lambda) = self.indices.get(name)
                {
                    let calls = heat(&self.functions[lambda]);
                    uses.insert(lambda, calls / heat(function).max(f32::EPSILON));
                }
            }
        }
        uses.retain(|&used, _| used != user && !self.interpreted[used]);
        uses
    }

    /// Places the functions that have counts. It merges groups along the most frequent calls first,
    /// as Pettis and Hansen order procedures.
    pub(super) fn cluster(&mut self, functions: &[usize], origin_of: impl Fn(usize) -> Origin) {
        let mut measured = functions.to_vec();
        measured.retain(|&function| self.functions[function].heat.is_some());
        let places: FxHashMap<usize, usize> = measured.iter().copied().zip(0..).collect();
        let (mut edges, mut incoming) = (Vec::new(), vec![0.0; measured.len()]);
        for (caller, &function) in measured.iter().enumerate() {
            for (used, calls) in self.uses(function) {
                let Some(&callee) = places.get(&used) else { continue };
                let calls = calls * heat(&self.functions[function]);
                incoming[callee] += calls;
                edges.push((calls, caller, callee));
            }
        }
        edges.retain(|&(calls, _, callee)| calls >= MIN_SHARE * incoming[callee]);
        edges.sort_by(|left, right| right.0.total_cmp(&left.0));

        let mut leaders: Vec<usize> = (0..measured.len()).collect();
        let mut clusters: Vec<Vec<usize>> = leaders.iter().map(|&it| vec![it]).collect();
        let mut weights = measured.iter().map(|&it| self.weights[it]).collect::<Vec<_>>();
        for (_, caller, callee) in edges {
            let (kept, merged) = (leaders[caller], leaders[callee]);
            if kept != merged && weights[kept] + weights[merged] <= MAX_WEIGHT {
                let members = std::mem::take(&mut clusters[merged]);
                members.iter().for_each(|&member| leaders[member] = kept);
                clusters[kept].extend(members);
                weights[kept] += weights[merged];
            }
        }
        for cluster in clusters.into_iter().filter(|cluster| !cluster.is_empty()) {
            let members: Vec<_> = cluster.into_iter().map(|place| measured[place]).collect();
            let has_input = members.iter().any(|&member| origin_of(member) == Origin::Input);
            self.place_together(&members, if has_input { Origin::Input } else { Origin::Library });
            self.result.groups.last_mut().expect("it has just been made").is_measured = true;
        }
    }

    /// Copies into a group the callees that it calls most for their weight, and then theirs.
    pub(super) fn copy_hot_callees(&mut self, group: usize) {
        let Group { owned, copied, .. } = &self.result.groups[group];
        let mut members = [&owned[..], copied].concat();
        let mut wanted = BTreeMap::<usize, f32>::new();
        let want = |wanted: &mut BTreeMap<_, f32>, user, calls: f32| {
            for (used, share) in self.uses(user) {
                *wanted.entry(used).or_default() += calls * share;
            }
        };
        owned.iter().for_each(|&it| want(&mut wanted, it, heat(&self.functions[it])));
        let (earlier, mut gained) = (members.len(), 0);
        loop {
            wanted
                .retain(|it, _| !members.contains(it) && gained + self.weights[*it] <= COPY_BUDGET);
            let worth =
                |(&callee, &calls): (&usize, &f32)| (calls / self.weights[callee] as f32, callee);
            let best = wanted.iter().map(worth).max_by(|left, right| left.0.total_cmp(&right.0));
            let Some((_, callee)) = best.filter(|best| best.0 >= HEAT_PER_COPIED_WEIGHT) else {
                break;
            };
            members.push(callee);
            gained += self.weights[callee];
            // A loop runs more often than it is entered.
            let is_loop = self.callees[callee].contains(&callee);
            let calls = wanted[&callee] * if is_loop { 4.0 } else { 1.0 };
            want(&mut wanted, callee, calls.min(heat(&self.functions[callee])));
        }
        for &copy in &members[earlier..] {
            let outside = self.callees[copy].iter().filter(|callee| !members.contains(callee));
            outside.for_each(|&callee| self.result.public[callee] = true);
        }
        self.result.groups[group].weight += gained;
        self.result.groups[group].copied.extend(members.split_off(earlier));
    }
}
