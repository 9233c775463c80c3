//! Chooses the arguments of jumps that are copied, to keep live ranges short.
//!
//! The register allocator merges each argument with the parameter that it is passed to. In a body,
//! that makes one live range of the stack pointer in all functions, and one of all their results.
//! It splits a range only twice before it spills all of it, so one crowded block would leave every
//! loop of the body working through memory. A copy ends a range.

use cranelift_codegen::entity::SecondaryMap;
use joist_ir::frame::{Block, Body, Operand, Terminator, Type, Value};

/// The most parameters that share a live range.
const MAX_MERGED: u32 = 6;

/// Disjoint sets of values, each with the number of parameters in it.
#[derive(Default)]
struct Ranges {
    parents: SecondaryMap<Value, Option<Value>>,
    sizes: SecondaryMap<Value, u32>,
}

impl Ranges {
    fn root(&self, mut value: Value) -> Value {
        while let Some(parent) = self.parents[value] {
            value = parent;
        }
        value
    }

    /// Returns false if the two together would be too large.
    fn merge(&mut self, argument: Value, parameter: Value) -> bool {
        let (argument, parameter) = (self.root(argument), self.root(parameter));
        if argument == parameter {
            return true;
        }
        let size = self.sizes[argument] + self.sizes[parameter];
        let fits = size <= MAX_MERGED;
        if fits {
            (self.parents[argument], self.sizes[parameter]) = (Some(parameter), size);
        }
        fits
    }
}

/// For each block, the positions of the arguments that its jump must copy.
pub fn copied_arguments(body: &Body) -> SecondaryMap<Block, Vec<usize>> {
    let (mut ranges, mut jumps) = (Ranges::default(), Vec::new());
    let mut arrivals = SecondaryMap::<Block, u32>::new();
    for (block, data) in &body.blocks {
        data.parameters.iter().for_each(|&parameter| ranges.sizes[parameter] = 1);
        if let Terminator::Jump { target, ref arguments } = data.terminator {
            arrivals[target] += 1;
            jumps.push((block, target, arguments));
        }
    }
    // A copy costs least on a cold path, and then on the way to another function.
    jumps.sort_by_key(|&(source, target, _)| {
        let (from, to) = (&body.blocks[source], &body.blocks[target]);
        (from.cold || to.cold, from.function != to.function, arrivals[target])
    });
    let mut copied = SecondaryMap::<Block, Vec<usize>>::new();
    for (source, target, arguments) in jumps {
        let pairs = arguments.iter().zip(&body.blocks[target].parameters).enumerate();
        for (position, (&argument, &parameter)) in pairs {
            if let Operand::Value(value) = argument
                && body.values[value] == Type::Word
                && !ranges.merge(value, parameter)
            {
                copied[source].push(position);
            }
        }
    }
    copied
}
