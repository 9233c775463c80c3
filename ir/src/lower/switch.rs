//! Lowers a switch on constants: its likeliest cases and its runs of integers to comparisons, and
//! the rest to the backend's switch.

use joist_abi::term;
use rustc_hash::FxHashMap;

use super::builder::{Builder, condition, equal};
use super::function::FunctionLowering;
use super::terms::Typed;
use crate::frame::{Block, Comparison, Operand};
use crate::ssa::{Edge, Test};
use crate::types::Type;
use crate::{Constant, data};

/// A switch with more cases than this is left to the backend.
const MAX_CHAINED_CASES: usize = 3;

/// A case is tested ahead of the others if it has this share of the runs that are left.
const MIN_TESTED_SHARE: f32 = 0.25;

/// So is a run of this many neighbouring integers with one target, such as the digits.
const MIN_RUN: usize = 8;

/// The most tests of either kind.
const MAX_TESTS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Case {
    pub word: i64,
    pub target: Block,
    /// How often it is taken, or 0 if that is not known.
    pub frequency: f32,
}

impl FunctionLowering<'_, '_, '_> {
    pub fn lower_switch(&mut self, subject: Typed, cases: &[(Constant, Edge)], default: &Edge) {
        // A large switch often has few targets.
        let (mut blocks, mut sharers) = (FxHashMap::default(), FxHashMap::<_, usize>::default());
        cases.iter().for_each(|case| *sharers.entry(case.1.target).or_default() += 1);
        let (mut immediates, mut others) = (Vec::new(), Vec::new());
        for (constant, edge) in cases {
            let target = *blocks.entry(edge).or_insert_with(|| self.block_following(edge));
            let frequency =
                self.measured_frequency(edge).unwrap_or(0.0) / sharers[&edge.target] as f32;
            match data::immediate(self.body.object, constant) {
                Some(Operand::Word(word)) => immediates.push(Case { word, target, frequency }),
                _ => others.push((constant, target)),
            }
        }
        let default = self.block_following(default);

        let code = &mut self.body.code;
        code.test_likeliest(subject.word, &mut immediates, self.frequencies[self.block]);
        if immediates.len() <= MAX_CHAINED_CASES {
            immediates
                .iter()
                .for_each(|it| code.branch_if(equal(subject.word, it.word), it.target));
        } else {
            let (rest, mut value) = (code.block(), subject.word);
            if immediates.iter().all(|case| case.word as u64 & term::TAG_MASK == term::TAG_SMALL) {
                // Without their tags, neighbouring integers make a dense table.
                code.require_smalls(&[subject], rest);
                value = code.untag_small(value);
                immediates.iter_mut().for_each(|case| case.word >>= term::TAG_BITS);
                code.test_runs(value, &mut immediates);
            }
            code.switch_among(value, &immediates, rest);
            code.switch_to(rest);
        }
        for (constant, target) in others {
            let case =
                Typed { word: self.body.constant(constant), known: Type::of_constant(constant) };
            let next = self.body.code.block();
            self.prefilter_literal(subject, constant, next);
            self.lower_test(Test::Identical, &[subject, case], target, next);
            self.body.code.switch_to(next);
        }
        self.body.code.jump(default, &[]);
    }
}

impl Builder {
    pub fn switch_among(&mut self, value: Operand, cases: &[Case], default: Block) {
        self.switch(value, cases.iter().map(|it| (it.word as u64, it.target)).collect(), default);
    }

    /// Tests the cases that take much of the total, and removes them from the list. A branch is
    /// cheaper than a search or an indirect jump, and better predicted.
    pub fn test_likeliest(&mut self, value: Operand, cases: &mut Vec<Case>, mut total: f32) {
        cases.sort_by(|left, right| right.frequency.total_cmp(&left.frequency));
        for _ in 0..MAX_TESTS.min(cases.len().saturating_sub(1)) {
            let is_likely =
                |it: &&Case| it.frequency > 0.0 && it.frequency >= total * MIN_TESTED_SHARE;
            let Some(&Case { word, target, frequency }) = cases.first().filter(is_likely) else {
                return;
            };
            let block = self.current();
            self.branch_if(equal(value, word), target);
            self.set_odds(block, target, frequency / total.max(frequency));
            total -= frequency;
            cases.remove(0);
        }
    }

    /// Tests the longest runs of neighbouring cases with one target, and removes them from the list.
    fn test_runs(&mut self, value: Operand, cases: &mut Vec<Case>) {
        cases.sort_by_key(|case| case.word);
        for _ in 0..MAX_TESTS {
            let runs =
                cases.chunk_by(|low, high| (low.word + 1, low.target) == (high.word, high.target));
            let longest = runs.max_by_key(|run| run.len()).filter(|run| run.len() >= MIN_RUN);
            let Some(&[first, .., last]) = longest else { return };
            let distance = self.subtract(value, first.word);
            self.branch_if(
                condition(distance, Comparison::BelowOrEqual, last.word - first.word),
                first.target,
            );
            cases.retain(|case| !(first.word..=last.word).contains(&case.word));
        }
    }
}
