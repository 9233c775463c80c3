//! Returns several results in machine registers, in place of a tuple that is only taken apart.
//!
//! A continuation that reads nothing but elements of its result gets a second block, which takes
//! those elements. A return of a new tuple goes there if it finds that continuation on the stack,
//! and makes the tuple only for the others. Frames, tail calls and the collector do not change.

use cranelift_entity::SecondaryMap;

use super::body::BodyLowering;
use super::builder::condition;
use super::function::FunctionLowering;
use super::process::Field;
use super::returns::tail_callees;
use super::state::PollState;
use crate::frame::{self, Block, Comparison, Operand};
use crate::ssa::{BlockData, Callee, Function, Instruction, Operation, Terminator, Value};
use crate::unit::Members;

/// A larger tuple is always made.
const MAX_RESULTS: usize = 4;

/// The block of a continuation that takes the frame's address and these elements of the result.
pub(super) struct Unpacked {
    block: Block,
    indices: Vec<u32>,
}

/// A return whose block has no terminator yet, and whose tuple has not been made.
pub(super) struct PendingResults {
    member: usize,
    block: Block,
    stack: Operand,
    elements: Vec<Operand>,
    /// Where the tuple is made and returned.
    otherwise: Block,
}

/// For each call whose result is only taken apart, at once: how many instructions after it do so.
pub(super) fn unpacked_calls(function: &Function) -> SecondaryMap<Value, usize> {
    let mut uses = SecondaryMap::<Value, usize>::new();
    function.blocks.values().flat_map(BlockData::uses).for_each(|value| uses[value] += 1);
    let mut lengths = SecondaryMap::new();
    for instructions in function.blocks.values().map(|block| &block.instructions) {
        for (position, call) in instructions.iter().enumerate() {
            if !matches!(call.operation, Operation::Call(Callee::Function(_))) {
                continue;
            }
            let is_part = |it: &&Instruction| {
                matches!(it.operation, Operation::Element(_)) && it.operands[0] == call.result
            };
            let is_assume = |it: &&Instruction| matches!(it.operation, Operation::Assume(_));
            let run =
                instructions[position + 1..].iter().take_while(|it| is_part(it) || is_assume(it));
            let parts = run.clone().filter(is_part).count();
            if parts == uses[call.result] && (1..=MAX_RESULTS).contains(&parts) {
                lengths[call.result] = run.count();
            }
        }
    }
    lengths
}

/// For each member, whether it can return to a continuation that only takes its result apart.
pub(super) fn unpacked_members(members: &Members) -> Vec<bool> {
    let mut pending = Vec::new();
    for function in members.iter().map(|member| &member.function) {
        let lengths = unpacked_calls(function);
        for call in function.blocks.values().flat_map(|block| &block.instructions) {
            if let Operation::Call(Callee::Function(name)) = &call.operation {
                pending.extend(members.position(name).filter(|_| lengths[call.result] > 0));
            }
        }
    }
    let mut is_unpacked = vec![false; members.len()];
    while let Some(member) = pending.pop() {
        if !std::mem::replace(&mut is_unpacked[member], true) {
            pending.extend(tail_callees(members, member));
        }
    }
    is_unpacked
}

impl FunctionLowering<'_, '_, '_> {
    /// Lowers the instructions that take apart the result of the call just lowered.
    pub fn unpack_result(&mut self, run: &[Instruction]) {
        let continuation = self.body.code.current();
        let (block, [frame]) = self.body.code.block_with_parameters();
        let (mut arguments, mut indices) = (vec![self.state.stack.base], Vec::new());
        for instruction in run {
            self.lower_instruction(instruction, None);
            if let Operation::Element(index) = instruction.operation {
                arguments.push(self.read(instruction.result));
                indices.push(index);
                let element = self.body.code.parameter(block, frame::Type::Word);
                self.state.define(instruction.result, element);
            }
        }
        self.body.code.continue_at(block, &arguments);
        self.state.stack.base = frame;
        if let Some(last) = self.body.continuations.last_mut().filter(|it| it.block == continuation)
        {
            last.unpacked = Some(Unpacked { block, indices });
        }
    }

    /// The position of the instruction that makes the tuple which the block returns, if a
    /// continuation may do without it.
    pub fn returned_tuple(&self, block: &BlockData) -> Option<usize> {
        let last = block.instructions.last()?;
        let is_spared = self.body.unpacked_members.get(self.member) == Some(&true)
            && block.terminator == Terminator::Return(last.result)
            && last.operation == Operation::MakeTuple
            && last.operands.len() <= MAX_RESULTS;
        is_spared.then_some(block.instructions.len() - 1)
    }

    /// Goes on in a block that only the returns which need the tuple reach.
    pub fn try_unpacked_return(&mut self, tuple: &Instruction) {
        let (elements, stack) = (self.read_all(&tuple.operands), self.stack_top());
        let code = &mut self.body.code;
        let otherwise = code.block();
        if self.state.poll_state == PollState::AllocatedAfterReturn {
            let budget = code.get(Field::Budget);
            code.require(condition(0, Comparison::LessOrEqual, budget), otherwise);
        }
        let (member, block) = (self.member, code.current());
        code.switch_to(otherwise);
        self.body.results.push(PendingResults { member, block, stack, elements, otherwise });
    }
}

impl BodyLowering<'_, '_> {
    /// `likely` has, for each member, the continuations that are worth comparing with.
    pub fn lower_unpacked_returns(&mut self, likely: &[Vec<usize>]) {
        for PendingResults { member, block, stack, elements, otherwise } in
            std::mem::take(&mut self.results)
        {
            self.begin_member(member);
            let code = &mut self.code;
            code.switch_to(block);
            let label = code.load_header(stack);
            for continuation in likely[member].iter().map(|&index| &self.continuations[index]) {
                let Some(Unpacked { block, indices }) = &continuation.unpacked else { continue };
                let wanted = indices.iter().map(|&index| elements.get(index as usize).copied());
                let Some(arguments) =
                    [Some(stack)].into_iter().chain(wanted).collect::<Option<Vec<_>>>()
                else {
                    continue;
                };
                let other = code.block();
                code.require_label(label, &continuation.labels, other);
                code.jump(*block, &arguments);
                code.switch_to(other);
            }
            code.jump(otherwise, &[]);
        }
    }
}
