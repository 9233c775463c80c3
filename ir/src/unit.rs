//! The functions of a unit while it is optimized and lowered.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;

use crate::analysis::{block_frequencies, components};
use crate::ssa::Function;
use crate::{Constant, FunctionName};

/// The [heat](Function::heat) from which code is worth more space.
pub(crate) const HOT: f32 = 1.0;

#[derive(Clone)]
pub(crate) struct Member {
    /// Calls within the unit use its name, which for a copy may be a new one.
    pub function: Function,
    /// The name that the running program knows it by.
    pub source: FunctionName,
    /// Whether the unit defines the function's entry for other objects.
    pub exports_entry: bool,
    /// Whether the unit defines the descriptor that the function's funs point to.
    pub exports_closure: bool,
    /// Whether a constant of the unit is a fun of it.
    pub is_named_by_fun: bool,
    /// Whether `specialize` cloned it for one call.
    pub is_specialized: bool,
    /// If `unbox` has changed its parameters: the [recipe](joist_abi::code::RESTORABLE) for those
    /// that it had.
    pub recipe: Option<Constant>,
}

impl Member {
    pub fn private(function: Function) -> Self {
        let source = function.name.clone();
        Self {
            function,
            source,
            exports_entry: false,
            exports_closure: false,
            is_named_by_fun: false,
            is_specialized: false,
            recipe: None,
        }
    }

    pub fn is_exported(&self) -> bool {
        self.exports_entry || self.exports_closure
    }

    /// Whether it may have callers that the unit cannot see, or calls through a fun.
    pub fn is_called_from_outside(&self) -> bool {
        self.exports_entry || self.is_named_by_fun || self.function.lambda.is_some()
    }
}

/// A list of members that can be searched by name.
#[derive(Default)]
pub(crate) struct Members {
    list: Vec<Member>,
    positions: FxHashMap<FunctionName, usize>,
    names_made: usize,
}

impl Members {
    pub fn push(&mut self, member: Member) {
        self.positions.insert(member.function.name.clone(), self.list.len());
        self.list.push(member);
    }

    pub fn position(&self, name: &FunctionName) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// Notes which members the unit's constants hold funs of.
    pub fn mark_named_by_funs(&mut self) {
        let mut named = Vec::new();
        for constant in self.list.iter().flat_map(|member| member.function.constants()) {
            constant.walk(&mut |part| {
                if let Constant::ExternalFun(name) = part {
                    named.extend(self.position(name));
                }
            });
        }
        named.into_iter().for_each(|index| self.list[index].is_named_by_fun = true);
    }

    /// A name like the given one, for a copy.
    pub fn fresh_name(&mut self, like: &FunctionName, arity: u8) -> FunctionName {
        let stem = like.name.as_str().split('#').next().unwrap_or_default();
        loop {
            self.names_made += 1;
            let text = format!("{stem}#{}", self.names_made);
            let name = FunctionName::new(like.module.clone(), text.as_str(), arity);
            if self.position(&name).is_none() {
                return name;
            }
        }
    }

    pub fn rename(&mut self, index: usize, name: FunctionName) {
        let old = std::mem::replace(&mut self.list[index].function.name, name.clone());
        self.positions.remove(&old);
        self.positions.insert(name, index);
    }

    /// For each member, the members that it calls by name, once for each call.
    pub fn call_graph(&self) -> Vec<Vec<usize>> {
        let callees = |member: &Member| {
            member.function.callees().filter_map(|name| self.position(name)).collect()
        };
        self.list.iter().map(callees).collect()
    }

    /// The heat of the calls that members make of each other, by the callee's source.
    pub fn heat_within(&self) -> FxHashMap<FunctionName, f32> {
        let mut sums = FxHashMap::default();
        for Member { function, .. } in &self.list {
            let Some(heat) = function.heat else { continue };
            let frequencies = block_frequencies(function);
            for (block, data) in &function.blocks {
                for callee in data.calls().filter_map(|call| self.position(call.0.name()?)) {
                    let source = self.list[callee].source.clone();
                    *sums.entry(source).or_default() += heat.0 * frequencies[block];
                }
            }
        }
        sums
    }

    /// For each member, whether it probably runs many times for one call from outside.
    pub fn hot(&self) -> Vec<bool> {
        let is_hot = |Member { function, .. }: &Member| {
            function.lambda.is_some() || function.heat.is_some_and(|heat| heat.0 >= HOT)
        };
        propagate_hotness(&self.call_graph(), self.list.iter().map(is_hot).collect())
    }
}

/// Marks as hot the nodes of a call graph that are on a cycle, and all that a hot node reaches.
pub(crate) fn propagate_hotness(graph: &[Vec<usize>], mut marked: Vec<bool>) -> Vec<bool> {
    for component in components(graph) {
        let cyclic = component.len() > 1 || graph[component[0]].contains(&component[0]);
        for &node in &component {
            if cyclic || marked[node] {
                marked[node] = true;
                graph[node].iter().for_each(|&callee| marked[callee] = true);
            }
        }
    }
    marked
}

impl Deref for Members {
    type Target = [Member];

    fn deref(&self) -> &[Member] {
        &self.list
    }
}

/// Only [`Members::rename`] may change a member's name.
impl DerefMut for Members {
    fn deref_mut(&mut self) -> &mut [Member] {
        &mut self.list
    }
}

impl FromIterator<Member> for Members {
    fn from_iter<Iterator: IntoIterator<Item = Member>>(list: Iterator) -> Self {
        let mut members = Self::default();
        list.into_iter().for_each(|member| members.push(member));
        members
    }
}

impl IntoIterator for Members {
    type Item = Member;
    type IntoIter = std::vec::IntoIter<Member>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.into_iter()
    }
}
