//! Fuses successive comparisons of the same two terms, as in a search tree, into one call of the
//! runtime's three-way `compare`.

use super::builder::{condition, equal};
use super::function::FunctionLowering;
use super::terms::Typed;
use crate::frame::{Block, Comparison};
use crate::ssa::{Edge, Operation, Service, Terminator, Test, Value};
use crate::types::Kinds;

/// A comparison of the same two values, on the `else` edge of another.
#[derive(Clone, Copy)]
struct NextComparison<'a> {
    test: Test,
    swapped: bool,
    then: &'a Edge,
    otherwise: &'a Edge,
}

impl<'a> FunctionLowering<'_, 'a, '_> {
    /// Returns false, and emits nothing, unless the branch starts such a chain of comparisons.
    pub fn lower_double_comparison(
        &mut self,
        branch: &Terminator,
        typed: &[Typed],
        [then, otherwise]: [Block; 2],
    ) -> bool {
        let Terminator::Branch { test, operands, otherwise: failed, .. } = branch else {
            return false;
        };
        let is_number = |operand: &Typed| operand.known.is(Kinds::INTEGER | Kinds::FLOAT);
        // The blocks of the later comparisons would not be counted.
        let may_fuse = self.use_fast_paths && !self.body.options.instrument;
        if !(may_fuse && is_ordering(*test)) || typed.iter().any(is_number) {
            return false;
        }
        let Some(mut next_comparison) = self.next_comparison(operands, failed) else {
            return false;
        };

        let (left, right) = (typed[0].word, typed[1].word);
        let code = &mut self.body.code;
        let first = if *test == Test::Less { Comparison::Less } else { Comparison::Equal };
        let slow = code.cold_block();
        code.require_smalls(typed, slow);
        code.branch(condition(left, first, right), then, otherwise);
        code.switch_to(slow);
        let order = self.body.service(Service::Compare, &[left, right]);
        self.body.code.branch_if(condition(order, first, 0), then);
        loop {
            let holds = match next_comparison {
                NextComparison { test: Test::Equal, .. } => equal(order, 0),
                NextComparison { swapped: true, .. } => condition(0, Comparison::Less, order),
                NextComparison { swapped: false, .. } => condition(order, Comparison::Less, 0),
            };
            let then = self.block_following(next_comparison.then);
            self.body.code.branch_if(holds, then);
            match self.next_comparison(operands, next_comparison.otherwise) {
                Some(next) => next_comparison = next,
                None => break,
            }
        }
        self.follow(next_comparison.otherwise);
        true
    }

    fn next_comparison(&self, pair: &[Value], edge: &Edge) -> Option<NextComparison<'a>> {
        let next = &self.function.blocks[edge.target];
        let Terminator::Branch { test, operands, then, otherwise } = &next.terminator else {
            return None;
        };
        let swapped = *operands == [pair[1], pair[0]];
        let only_tests = next.parameters.is_empty()
            && next.instructions.iter().all(|each| matches!(each.operation, Operation::Assume(_)));
        let goes_forward = otherwise.target > edge.target;
        (is_ordering(*test) && only_tests && goes_forward && (swapped || operands == pair))
            .then_some(NextComparison { test: *test, swapped, then, otherwise })
    }
}

fn is_ordering(test: Test) -> bool {
    matches!(test, Test::Less | Test::Equal)
}
