//! Decides which functions share a body.
//!
//! A call within a body is a branch, and a call between bodies a transfer, which costs several
//! times as much. So a recursive cycle stays together with its private callees, and small callees
//! from elsewhere are copied in. A library function is placed by looking at its own module alone:
//! its unit then comes out the same in most programs, and is found in the cache. With a profile,
//! its counts decide instead.

mod copies;
mod measured;

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::components;
use crate::pipeline::{Options, Tiers};
use crate::ssa::{Callee, Function, Origin, Program};
use crate::unit::propagate_hotness;
use crate::{Constant, FunctionName, Level};

/// Beyond this weight, the backends' time grows faster than the size of a body.
const MAX_WEIGHT: usize = 2400;

/// The functions of one body, as indices into the program's.
#[derive(Debug)]
pub(crate) struct Group {
    pub origin: Origin,
    /// The functions that belong to this group. Each function has exactly one owner.
    pub owned: Vec<usize>,
    pub copied: Vec<usize>,
    /// The owned function that its body is named after.
    pub namesake: usize,
    pub weight: usize,
    /// Whether it is the bytecode of one module, and no body.
    pub is_interpreted: bool,
    /// Whether counts put it together.
    pub is_measured: bool,
}

pub(crate) struct Partition {
    pub groups: Vec<Group>,
    /// For each function, whether anything outside its group needs its entry.
    pub public: Vec<bool>,
}

struct Partitioner<'p> {
    functions: &'p [Function],
    indices: FxHashMap<&'p FunctionName, usize>,
    callees: Vec<Vec<usize>>,
    /// The callees, and the lambdas that a function makes funs of.
    references: Vec<Vec<usize>>,
    weights: Vec<usize>,
    owners: Vec<Option<usize>>,
    interpreted: Vec<bool>,
    result: Partition,
}

pub(crate) fn partition(program: &Program, options: Options) -> Partition {
    let mut partitioner = Partitioner::new(program, options.tiers);
    let inputs = program.modules.iter().filter(|module| module.origin == Origin::Input);
    let inputs: FxHashSet<_> = inputs.map(|module| &module.name).collect();
    let origin_of =
        |function: usize| match inputs.contains(&program.functions[function].name.module) {
            true => Origin::Input,
            false => Origin::Library,
        };
    let is_own_profile = program.has_own_profile && options.is_optimized();

    // All the inputs count as one module, which has no name. With its own profile, a program does.
    let mut modules = BTreeMap::<_, Vec<usize>>::new();
    for (index, function) in program.functions.iter().enumerate() {
        let is_interpreted = partitioner.interpreted[index];
        let is_measured = is_own_profile && function.heat.is_some();
        let is_apart = is_interpreted || (origin_of(index) == Origin::Library && !is_measured);
        let name = is_apart.then_some(&function.name.module);
        modules.entry((is_interpreted, name)).or_default().push(index);
    }
    for ((is_interpreted, module), mut functions) in modules {
        let origin = module.map_or(Origin::Input, |_| origin_of(functions[0]));
        functions.sort_by_key(|&index| &program.functions[index].name);
        match options.level {
            _ if is_interpreted => partitioner.place_together(&functions, origin),
            Level::O0 => {
                functions.iter().for_each(|&it| partitioner.place(it, None, origin_of(it)))
            }
            Level::O2 => {
                partitioner.cluster(&functions, origin_of);
                partitioner.partition_module(&functions, origin);
            }
        }
    }
    partitioner.mark_shared_public();

    let groups = &partitioner.result.groups;
    let native: Vec<_> = (0..groups.len()).filter(|&it| !groups[it].is_interpreted).collect();
    let own = native.iter().map(|&it| &groups[it]).filter(|it| it.origin == Origin::Input);
    let divisor = copies::copy_divisor(own.map(|group| group.weight).sum());
    for &group in &native {
        let Group { ref owned, is_measured, .. } = partitioner.result.groups[group];
        partitioner.result.groups[group].namesake = partitioner.namesake(owned);
        if options.is_optimized() && !(is_own_profile && is_measured) {
            partitioner.copy_callees(group, divisor);
        }
    }
    // These come last since they make functions public, which would change the copies above.
    for group in native {
        if options.is_optimized() && partitioner.result.groups[group].is_measured {
            partitioner.copy_hot_callees(group);
        }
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
            indices,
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

    /// Places those of one module's functions that no counts have placed, callers first.
    fn partition_module(&mut self, functions: &[usize], origin: Origin) {
        let graph = self.graph_of(functions);
        let mut caller_groups = vec![Vec::new(); functions.len()];
        for component in components(&graph) {
            let members = || component.iter().map(|&place| functions[place]);
            let weight: usize =
                members().filter(|&it| self.owners[it].is_none()).map(|it| self.weights[it]).sum();
            let mut callers = component.iter().flat_map(|&place| &caller_groups[place]).copied();
            let first = callers.next();
            let private = !members().any(|member| self.result.public[member]);
            // A library function joins its callers only if no other program could call it.
            let joins =
                origin == Origin::Input || (private && callers.all(|other| Some(other) == first));
            let mut group = first.filter(|&to| joins && self.fits(to, weight));
            for &place in &component {
                let member = functions[place];
                if self.owners[member].is_none() {
                    self.place(
                        member,
                        group.filter(|&to| self.fits(to, self.weights[member])),
                        origin,
                    );
                }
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
            groups.push(Group {
                origin,
                owned,
                copied,
                namesake: function,
                is_measured: false,
                weight: 0,
                is_interpreted,
            });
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

    /// The member that probably runs most: by a profile, or else the most called one in a loop.
    fn namesake(&self, owned: &[usize]) -> usize {
        let graph = self.graph_of(owned);
        let is_hot = propagate_hotness(&graph, vec![false; owned.len()]);
        let mut calls = vec![0.0; owned.len()];
        graph.iter().flatten().filter(|&&it| is_hot[it]).for_each(|&it| calls[it] += 1.0);
        let work = |&place: &usize| {
            let heat = self.functions[owned[place]].heat.map_or(calls[place], |heat| heat.0);
            heat * (self.weights[owned[place]] as f32).sqrt()
        };
        owned[(0..owned.len())
            .rev()
            .max_by(|left, right| work(left).total_cmp(&work(right)))
            .unwrap_or(0)]
    }
}
