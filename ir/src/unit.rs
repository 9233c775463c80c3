//! The functions of a unit while it is optimized and lowered.

use std::ops::{Deref, DerefMut};

use rustc_hash::FxHashMap;

use crate::FunctionName;
use crate::analysis::components;
use crate::ssa::Function;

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
}

impl Member {
    /// If not, all its calls are in sight.
    pub fn is_called_from_outside(&self) -> bool {
        self.exports_entry || self.exports_closure
    }
}

/// A list of members that can be searched by name.
#[derive(Default)]
pub(crate) struct Members {
    list: Vec<Member>,
    positions: FxHashMap<FunctionName, usize>,
}

impl Members {
    pub fn push(&mut self, member: Member) {
        self.positions.insert(member.function.name.clone(), self.list.len());
        self.list.push(member);
    }

    pub fn position(&self, name: &FunctionName) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// For each member, the members that it calls by name, once for each call.
    pub fn call_graph(&self) -> Vec<Vec<usize>> {
        let callees = |member: &Member| {
            member.function.callees().filter_map(|name| self.position(name)).collect()
        };
        self.list.iter().map(callees).collect()
    }

    /// For each member, whether it probably runs many times for one call from outside.
    pub fn hot(&self) -> Vec<bool> {
        let lambdas = self.list.iter().map(|member| member.function.lambda.is_some());
        repeated(&self.call_graph(), lambdas.collect())
    }
}

/// Adds to the marked nodes of a call graph those on a cycle, and all that any of them reach.
pub(crate) fn repeated(graph: &[Vec<usize>], mut marked: Vec<bool>) -> Vec<bool> {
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

/// A member's name must stay as it is.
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
