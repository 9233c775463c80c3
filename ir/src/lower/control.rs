//! Lowers a block and its terminator, and the failure paths of instructions.

use super::builder::condition;
use super::function::FunctionLowering;
use super::process::Field;
use super::returns::PendingReturn;
use super::state::PollState;
use crate::frame::{self, Comparison, Memory, Operand, Region, SourceLine, Width};
use crate::ssa::{Block, Edge, FailureMode, Raise, Service, Site, Terminator, Test};

/// Where an instruction goes if it fails.
#[derive(Clone, Copy)]
pub(super) struct Failure<'e> {
    pub edge: Option<(&'e Edge, FailureMode)>,
    pub site: Option<Site>,
}

impl Failure<'_> {
    /// Whether the failure is only a branch, so that nothing needs to be recorded.
    pub fn is_guard(self) -> bool {
        matches!(self.edge, Some((_, FailureMode::Guard)))
    }
}

impl FunctionLowering<'_, '_, '_> {
    pub fn lower_block(&mut self, block: Block) {
        let data = &self.function.blocks[block];
        self.reserved = None;
        if self.body.options.instrument {
            self.count_run(block);
        }
        let end = self.returned_tuple(data).unwrap_or(data.instructions.len());
        let (mut rest, returned) = data.instructions.split_at(end);
        while let [instruction, after @ ..] = rest {
            self.reserve_for(rest);
            self.lower_instruction(instruction, None);
            if self.later_twins[instruction.result].is_some() {
                return;
            }
            let parts;
            (parts, rest) = after.split_at(self.unpacked_calls[instruction.result]);
            if !parts.is_empty() {
                self.unpack_result(parts);
            }
        }
        if let [tuple] = returned {
            self.try_unpacked_return(tuple);
            self.lower_instruction(tuple, None);
        }
        self.reserved = None;

        let types = self.facts.and_then(|facts| facts.of_terminator(block, &data.terminator));
        match &data.terminator {
            Terminator::Jump(edge) => self.follow(edge),
            Terminator::Branch { test, operands, then, otherwise } => {
                let literal = operands.get(1).and_then(|&right| self.function.constant(right));
                let operands = self.read_typed(operands, types);
                let targets = [then, otherwise].map(|edge| self.block_following(edge));
                let (first, made) = (self.body.code.current(), self.body.code.body.blocks.len());
                if let (Test::Identical, Some(literal)) = (test, literal) {
                    self.prefilter_literal(operands[0], literal, targets[1]);
                }
                if !self.lower_double_comparison(&data.terminator, &operands, targets) {
                    self.lower_test(*test, &operands, targets[0], targets[1]);
                }
                if let Some(share) = self.measured_share(then, otherwise) {
                    let code = &mut self.body.code;
                    for branch in code.body.blocks.keys().skip(made).chain([first]) {
                        code.set_odds(branch, targets[0], share);
                        code.set_odds(branch, targets[1], 1.0 - share);
                    }
                }
            }
            Terminator::Switch { value, cases, default } => {
                let subject = self.read_typed(&[*value], types)[0];
                self.lower_switch(subject, cases, default);
            }
            Terminator::Attempt { instruction, next, failure, mode } => {
                self.lower_instruction(instruction, Some((failure, *mode)));
                self.follow(&Edge::to(*next));
            }
            Terminator::Return(value) => {
                let result = self.read(*value);
                self.lower_return(result);
            }
            Terminator::TailCall { callee, operands, site } => {
                self.mark_line(Some(*site));
                let operands = self.read_typed(operands, types);
                self.lower_tail_call(callee, &operands, *site);
            }
            Terminator::Raise { raise, operands, site, handler } => {
                self.mark_line(Some(*site));
                let operands = self.read_all(operands);
                self.body.code.set_registers(0, &operands);
                let edge = handler.as_ref().map(|edge| (edge, FailureMode::Catch));
                self.lower_raise(*raise, Failure { edge, site: Some(*site) });
            }
            Terminator::Unreachable => self.body.code.terminate(frame::Terminator::Unreachable),
        }
    }

    /// Threads may lose each other's counts, which a profile can afford.
    fn count_run(&mut self, block: Block) {
        let base = Operand::Address(self.body.object.counters(&self.function.name), 0);
        let code = &mut self.body.code;
        let offset = code.words(block.as_u32() as usize);
        let counter = Memory { base, offset, width: Width::Word, region: Region::Process };
        let runs = code.load(counter);
        let runs = code.add(runs, 1);
        code.store(counter, runs);
    }

    /// How often an edge from the current block is taken, if a profile measured its target.
    pub fn measured_frequency(&self, edge: &Edge) -> Option<f32> {
        let target = self.function.blocks[edge.target].frequency?;
        Some(target.0.min(self.frequencies[self.block]))
    }

    /// The share of a branch's runs that take the first edge. A block that several edges lead to
    /// runs more often than this edge is taken, so the lesser count is the one to trust.
    fn measured_share(&self, then: &Edge, otherwise: &Edge) -> Option<f32> {
        let (then, otherwise) =
            (self.measured_frequency(then)?, self.measured_frequency(otherwise)?);
        let runs = self.frequencies[self.block].min(then + otherwise);
        let lesser = (runs > 0.0).then(|| then.min(otherwise) / runs)?;
        Some(if then <= otherwise { lesser } else { 1.0 - lesser })
    }

    fn lower_return(&mut self, result: Operand) {
        let stack = self.stack_top();
        let (code, poll) = (&mut self.body.code, self.body.shared.poll);
        if self.state.poll_state == PollState::AllocatedAfterReturn {
            let (budget, wanted) = (code.get(Field::Budget), code.cold_block());
            code.in_block(wanted, |code| code.jump(poll, &[stack, result]));
            code.require(condition(0, Comparison::LessOrEqual, budget), wanted);
        }
        let block = code.current();
        self.body.returns.push(PendingReturn { member: self.member, block, stack, result });
    }

    /// Ends the current block by raising.
    fn lower_raise(&mut self, raise: Raise, failure: Failure<'_>) {
        let site = self.body.site(self.function, failure.site, raise);
        let stack = self.stack_top();
        match failure.edge {
            None => self.body.code.jump(self.body.shared.raise, &[stack, site]),
            Some((handler, _)) => {
                self.body.code.set(Field::StackTop, stack);
                self.body.service(Service::Capture, &[site]);
                self.follow(handler);
            }
        }
    }

    /// The block that an instruction branches to when it fails.
    pub fn failure_block(&mut self, failure: Failure<'_>, raise: Raise) -> frame::Block {
        if let Some((edge, FailureMode::Guard)) = failure.edge {
            return self.block_following(edge);
        }
        let (resumed, block) = (self.body.code.current(), self.body.code.cold_block());
        self.body.code.switch_to(block);
        self.lower_raise(raise, failure);
        self.body.code.switch_to(resumed);
        block
    }

    pub fn source_line(&self, site: Option<Site>) -> Option<SourceLine> {
        let site = &self.function.sites[site.filter(|_| self.body.options.debug_lines)?];
        (site.line != 0).then(|| SourceLine { file: site.file.clone(), line: site.line })
    }

    /// Starts a new block if line tables are wanted and the line changes.
    pub fn mark_line(&mut self, site: Option<Site>) {
        let line = self.source_line(site);
        if line.is_some() && line != self.body.code.line {
            self.body.code.line = line;
            let block = self.body.code.block();
            self.body.code.continue_at(block, &[]);
        }
    }
}
