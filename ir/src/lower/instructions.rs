//! Lowers an instruction: allocations and loads here, fast paths in the modules beside this one,
//! and the rest as calls to the runtime.

use joist_abi::context::SPILL_WORDS;
use joist_abi::service::{Effect, Failure as ServiceFailure, Operands};
use joist_abi::symbol::NativeForm;
use joist_abi::term::{self, Kind};

use super::builder::not_equal;
use super::control::Failure;
use super::function::FunctionLowering;
use super::terms::{Typed, bits, words_of};
use crate::FunctionName;
use crate::frame::{Block, Operand};
use crate::natives::Intrinsic;
use crate::ssa::{Edge, FailureMode, Instruction, Operation, Raise, Service};
use crate::types::{Type, can_fail, has_effect};

/// One allocation serves a run of instructions up to this size, so that little is left unused.
const MAX_RESERVED_WORDS: usize = 256;

/// An instruction that is being lowered, with its operands, their types and its failure edge.
#[derive(Clone, Copy)]
pub(super) struct TypedInstruction<'u> {
    pub instruction: &'u Instruction,
    pub operands: &'u [Typed],
    pub result: Type,
    pub failure: Failure<'u>,
}

impl TypedInstruction<'_> {
    pub fn can_fail(self) -> bool {
        let types: Vec<Type> = self.operands.iter().map(|operand| operand.known).collect();
        can_fail(&self.instruction.operation, &types)
    }
}

impl FunctionLowering<'_, '_, '_> {
    pub fn lower_instruction(
        &mut self,
        instruction: &Instruction,
        edge: Option<(&Edge, FailureMode)>,
    ) {
        if matches!(instruction.operation, Operation::Assume(_)) {
            return self.state.define(instruction.result, bits(term::NIL));
        }
        self.mark_line(instruction.site);
        let types = self.facts.and_then(|facts| facts.of_instruction(instruction));
        let operands = &self.read_typed(&instruction.operands, types)[..];
        let result =
            self.facts.zip(types).map_or(Type::ANY, |(facts, _)| facts.defined[instruction.result]);
        let failure = Failure { edge, site: instruction.site };
        let operand =
            self.lower_operation(TypedInstruction { instruction, operands, result, failure });
        self.state.define(instruction.result, operand);
    }

    fn lower_operation(&mut self, inst: TypedInstruction<'_>) -> Operand {
        let words = words_of(inst.operands);
        match &inst.instruction.operation {
            Operation::MakeTuple => {
                let place = self.take_heap(inst.instruction);
                self.body.code.write_boxed(place, Kind::Tuple, &words)
            }
            Operation::MakeCons => {
                let place = self.take_heap(inst.instruction);
                self.body.code.write_words(place, &words, term::TAG_CONS)
            }
            Operation::MakeFun(name) => {
                let place = self.take_heap(inst.instruction);
                let closure = Operand::Address(self.body.object.closure(name), 0);
                self.body.code.write_boxed(place, Kind::Fun, &[&[closure], &words[..]].concat())
            }
            Operation::BoxFloat => {
                let place = self.take_heap(inst.instruction);
                self.body.code.write_float(place, words[0])
            }
            Operation::Element(index) => self.body.code.load_boxed(words[0], 1 + *index as usize),
            Operation::Head => self.body.code.load_head(words[0]),
            Operation::Tail => self.body.code.load_tail(words[0]),
            Operation::Captured(index) => self.body.code.load_captured(words[0], *index as usize),
            Operation::UpdateTuple { arity, indices, in_place } => {
                let changes: Vec<_> =
                    indices.iter().copied().zip(words[1..].iter().copied()).collect();
                self.update_tuple(words[0], *arity, &changes, *in_place)
            }
            Operation::Assume(_) => bits(term::NIL),
            Operation::ToFloat => self.lower_to_float(inst),
            Operation::Float(operator) => self.lower_float_operator(*operator, inst),
            Operation::Native(name) => (Intrinsic::of(name).filter(|_| self.use_fast_paths))
                .and_then(|intrinsic| self.lower_intrinsic(intrinsic, inst))
                .unwrap_or_else(|| self.call_runtime(inst)),
            Operation::NativeAttempt(_) => self.call_runtime(inst),
            Operation::Service(service) => {
                self.lower_service(*service, inst).unwrap_or_else(|| self.call_runtime(inst))
            }
            Operation::CheckExport(name) => self.lower_check_export(name, inst.failure),
            Operation::Call(callee) => {
                self.lower_call(inst.instruction, callee, inst.operands, inst.failure)
            }
        }
    }

    fn lower_service(&mut self, service: Service, inst: TypedInstruction<'_>) -> Option<Operand> {
        match service {
            _ if !self.use_fast_paths => None,
            Service::MapGet => self.lower_map_get_service(inst),
            Service::MapPut | Service::MapUpdate => self.lower_map_change(service, inst),
            Service::BuildBits => self.lower_build_bits(inst),
            _ => self.lower_match(service, inst),
        }
    }

    /// Lowers an instruction as a plain call of its native or service.
    pub fn call_runtime(&mut self, inst: TypedInstruction<'_>) -> Operand {
        let words = words_of(inst.operands);
        let native = |lowering: &mut Self, form, name: &FunctionName| {
            let symbol = lowering.body.object.native(form, name);
            lowering.body.code.call(symbol, &words)
        };
        let (result, allocates, is_silent) = match &inst.instruction.operation {
            Operation::Native(name) => {
                let is_immediate = inst.result.is_immediate(self.body.options.word);
                let allocates = has_effect(&inst.instruction.operation) || !is_immediate;
                (native(self, NativeForm::Leaf, name), allocates, false)
            }
            Operation::NativeAttempt(name) => (native(self, NativeForm::Attempt, name), true, true),
            Operation::Service(service) => {
                let is_silent = service.failure() == ServiceFailure::Silent;
                (self.call_service(*service, &words), service.effect() != Effect::Pure, is_silent)
            }
            operation => unreachable!("{operation:?} is always lowered inline"),
        };
        if allocates {
            self.state.note_allocation();
        }
        // A silent failure with no edge is one that is known not to happen.
        if inst.can_fail() && (inst.failure.is_guard() || !is_silent) {
            let failed = self.failure_block(inst.failure, Raise::Recorded);
            self.body.code.require(not_equal(result, bits(term::NONE)), failed);
        }
        result
    }

    fn call_service(&mut self, service: Service, words: &[Operand]) -> Operand {
        if service.operands() != Operands::Variadic {
            return self.body.service(service, words);
        }
        let rest = &words[1..];
        let address = if rest.len() <= SPILL_WORDS {
            self.body.code.spill(rest)
        } else {
            let tuple = self.body.make_boxed(Kind::Tuple, rest);
            let first = self.body.code.boxed_word(tuple, 1);
            self.body.code.add(tuple, i64::from(first.offset))
        };
        self.body.service(service, &[words[0], address, Operand::Word(rest.len() as i64)])
    }

    /// Joins the fast path, which ends here with `result`, and a call of the runtime in `slow`.
    pub fn join_runtime_path(
        &mut self,
        result: Operand,
        slow: Block,
        inst: TypedInstruction<'_>,
    ) -> Operand {
        let (join, [joined]) = self.body.code.block_with_parameters();
        self.body.code.jump(join, &[result]);
        self.body.code.switch_to(slow);
        let result = self.call_runtime(inst);
        self.body.code.continue_at(join, &[result]);
        joined
    }

    /// The heap words that an instruction always fills.
    fn heap_words(&self, instruction: &Instruction) -> usize {
        match instruction.operation {
            Operation::MakeTuple => 1 + instruction.operands.len(),
            Operation::MakeCons => 2,
            Operation::MakeFun(_) => 2 + instruction.operands.len(),
            Operation::BoxFloat => self.body.code.float_words(),
            _ => 0,
        }
    }

    /// Coalesces the allocations from the first of these instructions up to the next call into one
    /// heap check. A service in between allocates above the reserved words.
    pub fn reserve_for(&mut self, instructions: &[Instruction]) {
        if self.reserved.is_some() || self.heap_words(&instructions[0]) == 0 {
            return;
        }
        let mut words = 0;
        for instruction in instructions {
            if matches!(instruction.operation, Operation::Call(_)) || words > MAX_RESERVED_WORDS {
                break;
            }
            words += self.heap_words(instruction);
        }
        self.reserved = Some((self.body.allocate(words), 0..self.body.code.words(words)));
    }

    fn take_heap(&mut self, instruction: &Instruction) -> (Operand, i32) {
        self.state.note_allocation();
        let words = self.heap_words(instruction);
        let Some((base, free)) = self.reserved.take() else {
            return (self.body.allocate(words), 0);
        };
        let rest = free.start + self.body.code.words(words)..free.end;
        self.reserved = (!rest.is_empty()).then_some((base, rest));
        (base, free.start)
    }
}
