//! Returns, which are lowered last, once every continuation of the body is known.
//!
//! A return compares the frame's header with the few continuations that it probably goes to, and
//! branches straight to the one that it finds. Otherwise it goes to the body's one dispatch block:
//! a switch at every return would make the code quadratic in the number of calls.

use joist_abi::service::TraceEvent;

use super::body::BodyLowering;
use super::builder::{Builder, condition, not_equal};
use super::results::Unpacked;
use crate::Level;
use crate::frame::{Block, Comparison, Memory, Operand, Region, Width};
use crate::ssa::{Callee, Terminator};
use crate::unit::Members;

/// Past this many continuations, an indirect jump is as quick as the comparisons.
const MAX_COMPARED: usize = 3;

/// With a profile, only a continuation with this share of the returns is compared with.
const MIN_COMPARED_SHARE: f32 = 0.12;

/// A function with more returns than this has them share their comparisons.
const MAX_SEPARATE_RETURNS: usize = 4;

/// The return point of a call of a member.
pub(super) struct Continuation {
    pub callee: usize,
    /// Its record, and those of its [twins](super::twins).
    pub labels: Vec<Operand>,
    /// Takes the frame's address and the result.
    pub block: Block,
    pub unpacked: Option<Unpacked>,
    /// Its case of the resume switch.
    pub case: Block,
    /// How often it runs, relative to the callee's other continuations.
    pub frequency: f32,
    pub is_measured: bool,
}

/// A return whose block has no terminator yet.
pub(super) struct PendingReturn {
    pub member: usize,
    pub block: Block,
    pub stack: Operand,
    pub result: Operand,
}

impl BodyLowering<'_, '_> {
    pub fn lower_returns(&mut self) {
        self.code.line = None;
        let likely = self.likely_continuations();
        for &index in likely.iter().flatten() {
            // Few of its returns are left to the switch.
            let case =
                self.cases.binary_search_by_key(&self.continuations[index].case, |it| it.target);
            case.into_iter().for_each(|case| self.cases[case].frequency /= 4.0);
        }
        self.lower_unpacked_returns(&likely);
        let returns = std::mem::take(&mut self.returns);
        for returns in returns.chunk_by(|left, right| left.member == right.member) {
            let likely = &likely[returns[0].member];
            self.begin_member(returns[0].member);
            let is_shared = returns.len() > MAX_SEPARATE_RETURNS;
            let shared = is_shared.then(|| {
                let (block, [stack, result]) = self.code.block_with_parameters();
                self.code.switch_to(block);
                self.lower_return(stack, result, likely);
                block
            });
            for pending in returns {
                self.code.switch_to(pending.block);
                match shared {
                    Some(block) => self.code.jump(block, &[pending.stack, pending.result]),
                    None => self.lower_return(pending.stack, pending.result, likely),
                }
            }
        }
    }

    fn lower_return(&mut self, stack: Operand, result: Operand, likely: &[usize]) {
        let label = self.code.load_header(stack);
        if self.options.trace {
            self.code.set_registers(0, &[result]);
            self.trace(TraceEvent::Return, stack, label);
        }
        for &index in likely {
            let (continuation, other) = (&self.continuations[index], self.code.block());
            self.code.require_label(label, &continuation.labels, other);
            self.code.jump(continuation.block, &[stack, result]);
            self.code.switch_to(other);
        }
        self.code.jump(self.shared.dispatch, &[stack, result, label]);
    }

    /// For each member, the continuations worth comparing with, the likeliest first.
    fn likely_continuations(&self) -> Vec<Vec<usize>> {
        let mut likely = vec![Vec::new(); self.members.len()];
        if self.options.level == Level::O0 {
            return likely;
        }
        let tail_callees: Vec<Vec<usize>> =
            (0..self.members.len()).map(|member| tail_callees(self.members, member)).collect();
        let mut order: Vec<usize> = (0..self.continuations.len()).collect();
        let frequency = |&index: &usize| self.continuations[index].frequency;
        order.sort_by(|left, right| frequency(right).total_cmp(&frequency(left)));
        for index in order {
            let mut pending = vec![self.continuations[index].callee];
            while let Some(member) = pending.pop() {
                // A full list ends the search, since the lists of the member's tail callees are
                // full too.
                if likely[member].len() <= MAX_COMPARED + 2 && !likely[member].contains(&index) {
                    likely[member].push(index);
                    pending.extend(&tail_callees[member]);
                }
            }
        }
        for list in &mut likely {
            if list.first().is_some_and(|&first| self.continuations[first].is_measured) {
                let total: f32 = list.iter().map(frequency).sum();
                list.retain(|index| frequency(index) >= total * MIN_COMPARED_SHARE);
            } else if list.len() > MAX_COMPARED + 2 {
                // With this many continuations none is likely, so the return only dispatches.
                list.clear();
            }
            list.truncate(MAX_COMPARED);
        }
        likely
    }
}

/// The members that a member makes tail calls of.
pub(super) fn tail_callees(members: &Members, member: usize) -> Vec<usize> {
    let blocks = members[member].function.blocks.values();
    let callees = blocks.filter_map(|block| match &block.terminator {
        Terminator::TailCall { callee: Callee::Function(name), .. } => members.position(name),
        _ => None,
    });
    callees.collect()
}

impl Builder {
    /// Goes to `other` unless `label` is one of these, which are adjacent.
    pub fn require_label(&mut self, label: Operand, labels: &[Operand], other: Block) {
        let differs = match *labels {
            [first @ Operand::Address(_, start), .., Operand::Address(_, end)] => {
                condition(i64::from(end - start), Comparison::Below, self.subtract(label, first))
            }
            _ => not_equal(label, labels[0]),
        };
        self.branch_if(differs, other);
    }

    /// The continuation in the frame at this address.
    pub fn load_header(&mut self, stack: Operand) -> Operand {
        self.load(Memory { base: stack, offset: 0, width: Width::Word, region: Region::Stack })
    }
}
