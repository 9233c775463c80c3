//! Finds *twins*: calls that go on alike, as `[H | f(T)]` does in several clauses.
//!
//! Twins share the code of their continuation, so a return need not tell them apart, which is as
//! hard to predict as the choice of clause was. Each keeps a record of its own for its line. The
//! records are adjacent, so one comparison finds any of them.

use rustc_hash::FxHashMap;

use super::function::FunctionLowering;
use crate::ssa::{BlockData, Callee, Instruction, Operation, Terminator, Value};
use crate::{Constant, Level};

#[derive(PartialEq, Eq, Hash)]
enum Source<'a> {
    Constant(&'a Constant),
    Slot(usize),
    /// The result of the instruction this far after the call.
    Result(usize),
}

/// The callee, and each operation from its return on, with the operands.
type Ending<'a> = (&'a Callee, Vec<(&'a Operation, Vec<Source<'a>>)>);

impl<'a> FunctionLowering<'_, 'a, '_> {
    /// Groups of two or more calls.
    pub fn find_twins(&self) -> Vec<Vec<&'a Instruction>> {
        let (mut groups, mut positions) = (Vec::<Vec<_>>::new(), FxHashMap::default());
        for (block, data) in &self.function.blocks {
            if self.body.options.level == Level::O2
                && !self.cold[block]
                && let Some((call, ending)) = self.last_call(data)
            {
                let position = *positions.entry(ending).or_insert(groups.len());
                groups.resize_with(groups.len().max(position + 1), Vec::new);
                groups[position].push(call);
            }
        }
        groups.retain(|group| group.len() > 1);
        groups
    }

    /// The block's last call, if the function only builds a term after it and returns that.
    fn last_call(&self, block: &'a BlockData) -> Option<(&'a Instruction, Ending<'a>)> {
        let function = self.function;
        let builds =
            |it: &Instruction| matches!(it.operation, Operation::MakeCons | Operation::MakeTuple);
        let position = block.instructions.iter().rposition(|it| !builds(it))?;
        let (call, rest) = block.instructions[position..].split_first()?;
        let Operation::Call(callee) = &call.operation else { return None };
        // Partial inlining joins the call's result with that of the path which spares the call.
        let (result, built, last) = match &block.terminator {
            Terminator::Jump(edge) if rest.is_empty() && edge.arguments == [call.result] => {
                let next = &function.blocks[edge.target];
                (next.parameters[0], &next.instructions[..], &next.terminator)
            }
            last => (call.result, rest, last),
        };
        if !built.iter().all(builds) || *last != Terminator::Return(built.last()?.result) {
            return None;
        }
        let results = || std::iter::once(result).chain(built.iter().map(|it| it.result));
        let source = |&value: &Value| match results().position(|it| it == value) {
            Some(distance) => Source::Result(distance),
            None => function
                .constant(value)
                .map_or(Source::Slot(self.slots.of(value)), Source::Constant),
        };
        let steps =
            built.iter().map(|it| (&it.operation, it.operands.iter().map(source).collect()));
        Some((call, (callee, steps.collect())))
    }
}
