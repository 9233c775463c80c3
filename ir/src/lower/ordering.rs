//! Lowers two comparisons of one pair of terms, as ordered containers make them, with one walk.

use super::builder::{condition, equal};
use super::function::FunctionLowering;
use super::terms::Typed;
use crate::frame::{Block, Comparison};
use crate::ssa::{Edge, Operation, Service, Terminator, Test, Value};
use crate::types::Kinds;

/// A test that follows another of the same two values, and what decides it.
#[derive(Clone, Copy)]
struct Sequel<'a> {
    test: Test,
    swapped: bool,
    then: &'a Edge,
    otherwise: &'a Edge,
}

impl<'a> FunctionLowering<'_, 'a, '_> {
    /// Gives false, having written nothing, unless the branch is such a first comparison.
    pub fn lower_double_comparison(
        &mut self,
        branch: &Terminator,
        typed: &[Typed],
        [then, otherwise]: [Block; 2],
    ) -> bool {
        let Terminator::Branch { test, operands, otherwise: failed, .. } = branch else {
            return false;
        };
        let is_plain = |operand: &Typed| operand.known.is(Kinds::INTEGER | Kinds::FLOAT);
        if !(self.tuned && is_ordering(*test)) || typed.iter().any(is_plain) {
            return false;
        }
        let Some(mut sequel) = self.sequel(operands, failed) else { return false };

        let (left, right) = (typed[0].word, typed[1].word);
        let code = &mut self.body.code;
        let first = if *test == Test::Less { Comparison::Less } else { Comparison::Equal };
        let slow = code.cold_block();
        code.require_smalls(typed, slow);
        code.branch(condition(left, first, right), then, otherwise);
        code.switch_to(slow);
        let order = self.body.service(Service::Compare, &[left, right]);
        self.body.code.leave_if(condition(order, first, 0), then);
        loop {
            let holds = match sequel {
                Sequel { test: Test::Equal, .. } => equal(order, 0),
                Sequel { swapped: true, .. } => condition(0, Comparison::Less, order),
                Sequel { swapped: false, .. } => condition(order, Comparison::Less, 0),
            };
            let then = self.block_following(sequel.then);
            self.body.code.leave_if(holds, then);
            match self.sequel(operands, sequel.otherwise) {
                Some(next) => sequel = next,
                None => break,
            }
        }
        self.follow(sequel.otherwise);
        true
    }

    fn sequel(&self, pair: &[Value], edge: &Edge) -> Option<Sequel<'a>> {
        let next = &self.function.blocks[edge.target];
        let Terminator::Branch { test, operands, then, otherwise } = &next.terminator else {
            return None;
        };
        let swapped = *operands == [pair[1], pair[0]];
        let only_tests = next.parameters.is_empty()
            && next.instructions.iter().all(|each| matches!(each.operation, Operation::Assume(_)));
        let goes_forward = otherwise.target > edge.target;
        (is_ordering(*test) && only_tests && goes_forward && (swapped || operands == pair))
            .then_some(Sequel { test: *test, swapped, then, otherwise })
    }
}

fn is_ordering(test: Test) -> bool {
    matches!(test, Test::Less | Test::Equal)
}
