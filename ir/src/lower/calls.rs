//! Lowers calls and tail calls: resolving the callee, pushing the frame, and the continuation.

use joist_abi::code::ExportCell;
use joist_abi::offset;
use joist_abi::service::TraceEvent;
use joist_abi::term::{self, Kind};

use super::builder::{Builder, condition, equal, not_equal};
use super::control::Failure;
use super::function::FunctionLowering;
use super::process::Field;
use super::returns::Continuation;
use super::state::{Location, Stack, State};
use super::terms::{Typed, bits, words_of};
use crate::frame::{Block, Comparison, Memory, Operand, Region, Width};
use crate::ssa::{Callee, Instruction, Raise, Representation, Service, Site};
use crate::types::Kinds;
use crate::{FunctionName, Level};

/// The jump that enters a callee. The top of the stack is still to be put before its arguments.
struct Target {
    block: Block,
    arguments: Vec<Operand>,
    /// The callee, if it is a member.
    member: Option<usize>,
}

impl Builder {
    pub fn load_captured(&mut self, fun: Operand, index: usize) -> Operand {
        self.load_boxed(fun, 2 + index)
    }
}

impl FunctionLowering<'_, '_, '_> {
    pub fn lower_tail_call(&mut self, callee: &Callee, operands: &[Typed], site: Site) {
        let target = self.resolve(callee, operands, Failure { edge: None, site: Some(site) });
        let stack = self.stack_top();
        if self.body.options.trace {
            self.body.trace(TraceEvent::TailCall, stack, self.body.starts[self.member].entry());
        }
        self.body.code.jump(target.block, &[&[stack], &target.arguments[..]].concat());
    }

    /// Lowers a call, and returns its result in the continuation.
    pub fn lower_call(
        &mut self,
        instruction: &Instruction,
        callee: &Callee,
        operands: &[Typed],
        failure: Failure<'_>,
    ) -> Operand {
        let target = self.resolve(callee, operands, failure);
        let saved = std::mem::take(&mut self.liveness.across_call[instruction.result]);
        self.ensure_stack_space();
        for &value in &saved {
            if let Location { operand: Some(operand), in_slot: false } =
                self.state.locations[&value]
            {
                self.body.code.store(self.slot(value), operand);
            }
        }

        if let Some((label, continuation)) = self.later_twins[instruction.result] {
            let frequency = self.heat().unwrap_or(0.0);
            continuation
                .into_iter()
                .for_each(|at| self.body.continuations[at].frequency += frequency);
            self.push_and_enter(label, &target);
            return bits(term::NONE);
        }
        let mut calls = vec![instruction];
        if let Some(at) = self.twins.iter().position(|group| group.contains(&instruction)) {
            calls.extend(self.twins.remove(at).into_iter().filter(|twin| *twin != instruction));
        }
        let site = |call: &&Instruction| self.body.site(self.function, call.site, Raise::Recorded);
        let sites: Vec<_> = calls.iter().map(site).collect();
        let terms = saved
            .iter()
            .filter(|&&value| self.function.representation(value) == Representation::Term);
        let (labels, case, handler_case) = self.body.add_continuation(
            &sites,
            self.slots.frame_words as u16,
            terms.map(|&value| self.slots.of(value)),
            failure.edge.is_some(),
            self.heat().unwrap_or(self.frequencies[self.block]),
        );
        self.push_and_enter(labels[0], &target);

        let resumed = self.body.resumed;
        if let Some((handler_case, (handler, _))) = handler_case.zip(failure.edge) {
            self.body.code.switch_to(handler_case);
            self.state = State::resumed(resumed[0], self.frame_bytes(), &saved);
            self.follow(handler);
        }
        let (block, [frame, result]) = self.body.code.block_with_parameters();
        self.body.code.in_block(case, |code| code.jump(block, &resumed));
        self.body.code.switch_to(block);
        let is_cold = self.body.options.level == Level::O2 && self.cold[self.block];
        let likely = target.member.filter(|_| !is_cold).map(|_| self.body.continuations.len());
        for (twin, &label) in calls.iter().zip(&labels).skip(1) {
            self.later_twins[twin.result] = Some((label, likely));
        }
        if is_cold {
            self.body.code.mark_cold();
        } else if let Some(callee) = target.member {
            let guess = f32::from(u8::from(self.hot) + u8::from(callee == self.member));
            let (frequency, is_measured) = (self.heat().unwrap_or(guess), self.heat().is_some());
            let continuation = Continuation {
                callee,
                labels,
                block,
                unpacked: None,
                case,
                frequency,
                is_measured,
            };
            self.body.continuations.push(continuation);
        }
        self.state = State::resumed(frame, self.frame_bytes(), &saved);
        self.reserved = None;
        result
    }

    fn push_and_enter(&mut self, label: Operand, target: &Target) {
        let header = self.frame_word(0);
        self.body.code.store(header, label);
        let frame = self.body.code.add(header.base, header.offset as i64);
        self.body.code.jump(target.block, &[&[frame], &target.arguments[..]].concat());
    }

    /// Grows the stack if the frame does not fit. No slot is in use yet, so none is lost.
    fn ensure_stack_space(&mut self) {
        if std::mem::replace(&mut self.state.stack_checked, true) {
            return;
        }
        let (top, bytes) = (self.stack_top(), self.frame_bytes());
        let words = Operand::Word(self.slots.frame_words as i64);
        let grow = self.body.object.service(Service::GrowStack);
        let code = &mut self.body.code;
        let frame = code.subtract(top, i64::from(bytes));
        let (limit, full) = (code.get(Field::StackLimit), code.cold_block());
        code.require(condition(limit, Comparison::BelowOrEqual, frame), full);
        let frame = code.merge(frame, full, |code| code.call(grow, &[frame, words]));
        self.state.stack = Stack { base: frame, offset: bytes };
    }

    fn resolve(&mut self, callee: &Callee, operands: &[Typed], failure: Failure<'_>) -> Target {
        let words = words_of(operands);
        match callee {
            Callee::Function(name) => match self.body.members.position(name) {
                Some(member) if self.body.options.level == Level::O2 => Target {
                    block: self.body.starts[member].within,
                    arguments: words,
                    member: Some(member),
                },
                member => {
                    let entry = match member {
                        Some(member) => self.body.starts[member].entry(),
                        None => Operand::Address(self.body.object.entry(name), 0),
                    };
                    self.through_registers(self.body.shared.transfer, &words, entry)
                }
            },
            Callee::Export(name) => {
                let entry = self.export_target(name);
                self.through_registers(self.body.shared.dispatch, &words, entry)
            }
            Callee::Fun => {
                let entry = self.entry_of_fun(operands, failure);
                self.through_registers(self.body.shared.dispatch, &words, entry)
            }
            Callee::Dynamic => {
                let (arguments, names) = words.split_at(words.len() - 2);
                self.body.code.set_registers(0, arguments);
                let arity = Operand::Word(arguments.len() as i64);
                let entry = self.body.service(Service::FindFunction, &[names[0], names[1], arity]);
                let failed = self.failure_block(failure, Raise::Recorded);
                self.body.code.require(not_equal(entry, bits(term::NONE)), failed);
                let first = &arguments[..arguments.len().min(1)];
                self.through_registers(self.body.shared.dispatch, first, entry)
            }
        }
    }

    /// The entry that a remote call of the function goes to now.
    fn export_target(&mut self, name: &FunctionName) -> Operand {
        let base = Operand::Address(self.body.object.remote_entry(name), 0);
        if !self.body.object.is_replaceable(&name.module) {
            return base;
        }
        let offset = offset!(self.body.options.word, ExportCell, target) as i32;
        self.body.code.load(Memory { base, offset, width: Width::Word, region: Region::Shared })
    }

    pub fn lower_check_export(&mut self, name: &FunctionName, failure: Failure<'_>) -> Operand {
        let (target, compiled) = (self.export_target(name), self.body.object.entry(name));
        let replaced = self.failure_block(failure, Raise::Recorded);
        self.body.code.require(equal(target, Operand::Address(compiled, 0)), replaced);
        bits(term::NIL)
    }

    /// Passes arguments in `x[..]`. The first goes to `block`, which stores it or keeps it in a
    /// machine register.
    fn through_registers(&mut self, block: Block, registers: &[Operand], entry: Operand) -> Target {
        let (first, others) = registers.split_first().unwrap_or((&Operand::Word(0), &[]));
        self.body.code.set_registers(1, others);
        Target { block, arguments: vec![*first, entry], member: None }
    }

    fn entry_of_fun(&mut self, operands: &[Typed], failure: Failure<'_>) -> Operand {
        let (arguments, fun) = (&operands[..operands.len() - 1], operands[operands.len() - 1]);
        let arity = arguments.len() as i64;
        let failed = self.failure_block(failure, Raise::Recorded);
        let report = self.body.object.service(Service::BadFunCall);
        let code = &mut self.body.code;
        let wrong = code.cold_block();
        code.in_block(wrong, |code| {
            code.set_registers(0, &words_of(arguments));
            code.call(report, &[fun.word, arity.into()]);
            code.jump(failed, &[]);
        });
        code.require_kind(fun, Kinds::FUN, Kind::Fun, wrong);
        let entry = code.load_boxed(fun.word, 1);
        if fun.known.fun_arity.map(i64::from) != Some(arity) {
            let actual = code.label_arity(entry);
            code.require(equal(actual, arity), wrong);
        }
        entry
    }
}
