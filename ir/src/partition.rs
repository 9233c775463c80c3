//! Decides which functions share a body.
//!
//! A call within a body is a branch, and a call between bodies a transfer, which costs several
//! times as much. So a recursive cycle stays together with its private callees, and small callees
//! from elsewhere are copied in. A library function is placed by looking at its own module alone:
//! its unit then comes out the same in most programs, and is found in the cache.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::components;
use crate::pipeline::Tiers;
use crate::ssa::{Callee, Function, Origin, Program};
use crate::unit::propagate_hotness;
use crate::{Constant, FunctionName, Level};

/// Beyond this weight, the backends' time grows faster than the size of a body.
const MAX_WEIGHT: usize = 2400;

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
fn copy_divisor(inputs_weight: usize) -> usize {
    inputs_weight.div_ceil(SMALL_INPUTS).next_power_of_two()
}

/// The functions of one body, as indices into the program's.
#[derive(Debug)]
pub(crate) struct Group {
    pub origin: Origin,
    /// The functions that belong to this group. Each function has exactly one owner.
    pub owned: Vec<usize>,
    pub copied: Vec<usize>,
    pub weight: usize,
    /// Whether it is the bytecode of one module, and no body.
    pub is_interpreted: bool,
}

pub(crate) struct Partition {
    pub groups: Vec<Group>,
    /// For each function, whether anything outside its group needs its entry.
    pub public: Vec<bool>,
}

struct Partitioner<'p> {
    functions: &'p [Function],
    callees: Vec<Vec<usize>>,
    /// The callees, and the lambdas that a function makes funs of.
    references: Vec<Vec<usize>>,
    weights: Vec<usize>,
    owners: Vec<Option<usize>>,
    interpreted: Vec<bool>,
    result: Partition,
}

pub(crate) fn partition(program: &Program, level: Level, tiers: Tiers) -> Partition {
    let mut partitioner = Partitioner::new(program, tiers);
    let inputs = program.modules.iter().filter(|module| module.origin == Origin::Input);
    let inputs: FxHashSet<_> = inputs.map(|module| &module.name).collect();

    // All the inputs count as one module, which has no name.
    let mut modules = BTreeMap::<_, Vec<usize>>::new();
    for (index, function) in program.functions.iter().enumerate() {
        let (module, is_interpreted) = (&function.name.module, partitioner.interpreted[index]);
        let name = (is_interpreted || !inputs.contains(module)).then_some(module);
        modules.entry((is_interpreted, name)).or_default().push(index);
    }
    for ((is_interpreted, module), mut functions) in modules {
        let is_input = module.is_none_or(|module| inputs.contains(module));
        let origin = if is_input { Origin::Input } else { Origin::Library };
        functions.sort_by_key(|&index| &program.functions[index].name);
        match level {
            _ if is_interpreted => partitioner.place_together(&functions, origin),
            Level::O0 => functions.iter().for_each(|&index| partitioner.place(index, None, origin)),
            Level::O2 => partitioner.partition_module(&functions, origin),
        }
    }
    partitioner.mark_shared_public();
    if level == Level::O2 {
        let groups = &partitioner.result.groups;
        let own = groups.iter().filter(|it| it.origin == Origin::Input && !it.is_interpreted);
        let divisor = copy_divisor(own.map(|group| group.weight).sum());
        (0..groups.len()).for_each(|group| partitioner.copy_callees(group, divisor));
    }
    partitioner.result
}

/// For each function, whether it needs an entry wherever it is placed: it is the start, it is
/// exported, or a constant holds a fun of it.
pub(crate) fn entry_points(program: &Program) -> Vec<bool> {
    Partitioner::new(program, Tiers::Native).result.public
}

impl<'p> Partitioner<'p> {
    fn new(program: &'p Program, tiers: Tiers) -> Self {
        let functions = &program.functions[..];
        let indices: FxHashMap<&FunctionName, usize> =
            functions.iter().enumerate().map(|(index, function)| (&function.name, index)).collect();
        let index = |name: &FunctionName| indices.get(name).copied();

        let mut public = vec![false; functions.len()];
        let mut mark_public = |name: &FunctionName| index(name).map(|index| public[index] = true);
        mark_public(&program.start);
        for module in &program.modules {
            module.exported().for_each(|export| _ = mark_public(&export));
        }
        for overridden in program.open.iter().flat_map(|open| open.natives.keys()) {
            mark_public(overridden);
        }
        let mut weigh = |constant: &Constant| {
            let mut parts = 0;
            constant.walk(&mut |part| match part {
                Constant::ExternalFun(name) => _ = mark_public(name),
                Constant::Bits(bits) => parts += bits.bytes().len() / 16,
                _ => parts += 1,
            });
            // A copy of a function takes its literals along.
            parts / 16
        };
        weigh(&program.data);
        let weights = (functions.iter())
            .map(|function| function.weight() + function.constants().map(&mut weigh).sum::<usize>())
            .collect();

        let callees: Vec<Vec<usize>> = functions
            .iter()
            .map(|function| function.calls().filter_map(Callee::name).filter_map(index).collect())
            .collect();
        let references = (functions.iter().zip(&callees))
            .map(|(function, callees)| {
                callees.iter().copied().chain(function.lambdas().filter_map(index)).collect()
            })
            .collect();
        let interpreted = functions.iter().map(|function| match tiers {
            Tiers::Native => false,
            Tiers::Both => program.cold.contains(&function.name),
            Tiers::Bytecode => true,
        });
        let result = Partition { groups: Vec::new(), public };
        Self {
            functions,
            callees,
            references,
            weights,
            owners: vec![None; functions.len()],
            interpreted: interpreted.collect(),
            result,
        }
    }

    /// The references among some functions, as a graph of their indices in that list.
    fn graph_of(&self, functions: &[usize]) -> Vec<Vec<usize>> {
        let places: FxHashMap<usize, usize> = functions.iter().copied().zip(0..).collect();
        let targets = |&function: &usize| {
            self.references[function].iter().filter_map(|to| places.get(to).copied()).collect()
        };
        functions.iter().map(targets).collect()
    }

    /// Places one module's functions, callers first.
    fn partition_module(&mut self, functions: &[usize], origin: Origin) {
        let graph = self.graph_of(functions);
        let mut caller_groups = vec![Vec::new(); functions.len()];
        for component in components(&graph) {
            let members = || component.iter().map(|&place| functions[place]);
            let weight: usize = members().map(|member| self.weights[member]).sum();
            let mut callers = component.iter().flat_map(|&place| &caller_groups[place]).copied();
            let first = callers.next();
            let private = !members().any(|member| self.result.public[member]);
            // A library function joins its callers only if no other program could call it.
            let joins =
                origin == Origin::Input || (private && callers.all(|other| Some(other) == first));
            let mut group = first.filter(|&to| joins && self.fits(to, weight));
            for &place in &component {
                let member = functions[place];
                self.place(member, group.filter(|&to| self.fits(to, self.weights[member])), origin);
                group = self.owners[member];
                graph[place].iter().for_each(|&callee| caller_groups[callee].extend(group));
            }
        }
    }

    fn fits(&self, group: usize, weight: usize) -> bool {
        self.result.groups[group].weight + weight <= MAX_WEIGHT
    }

    /// Adds a function to a group, or to a new one.
    fn place(&mut self, function: usize, group: Option<usize>, origin: Origin) {
        let groups = &mut self.result.groups;
        let group = group.unwrap_or_else(|| {
            let (owned, copied, is_interpreted) = (vec![], vec![], self.interpreted[function]);
            groups.push(Group { origin, owned, copied, weight: 0, is_interpreted });
            groups.len() - 1
        });
        groups[group].owned.push(function);
        groups[group].weight += self.weights[function];
        self.owners[function] = Some(group);
    }

    fn place_together(&mut self, functions: &[usize], origin: Origin) {
        for &function in functions {
            self.place(function, self.owners[functions[0]], origin);
        }
    }

    fn mark_shared_public(&mut self) {
        for (caller, callees) in self.callees.iter().enumerate() {
            for &callee in callees {
                self.result.public[callee] |= self.owners[callee] != self.owners[caller];
            }
        }
    }

    /// Copies the small callees of a group's loops into it, the lightest first, then theirs.
    fn copy_callees(&mut self, group: usize, divisor: usize) {
        let Group { origin, ref owned, weight, is_interpreted, .. } = self.result.groups[group];
        if is_interpreted {
            return;
        }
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
