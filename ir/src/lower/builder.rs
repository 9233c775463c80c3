//! Emits frame-form code, folding constants as it goes.

use std::sync::Arc;

use cranelift_entity::{PrimaryMap, SecondaryMap};
use joist_abi::WordSize;

use crate::frame::{
    BinaryOperator, Block, BlockData, Body, CheckedOperator, Comparison, Condition, Instruction,
    Memory, Operand, SourceLine, Symbol, Terminator, Type, UnaryOperator, Value, Width,
};

pub(super) struct Builder {
    pub body: Body,
    pub word: WordSize,
    /// The process: the body's one parameter.
    pub process: Operand,
    /// What the blocks that are started from now on are marked with.
    pub line: Option<SourceLine>,
    pub function: Option<Arc<str>>,
    current: Block,
    used: SecondaryMap<Block, bool>,
    /// The integer that each value was tagged from.
    pub untagged: SecondaryMap<Value, Option<Operand>>,
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        Self::Word(value)
    }
}

pub(super) fn condition(
    left: impl Into<Operand>,
    comparison: Comparison,
    right: impl Into<Operand>,
) -> Condition {
    Condition { comparison, left: left.into(), right: right.into() }
}

pub(super) fn equal(left: Operand, right: impl Into<Operand>) -> Condition {
    condition(left, Comparison::Equal, right)
}

pub(super) fn not_equal(left: Operand, right: impl Into<Operand>) -> Condition {
    condition(left, Comparison::NotEqual, right)
}

impl Builder {
    pub fn new(symbol: Symbol, word: WordSize) -> Self {
        let body = Body { symbol, blocks: PrimaryMap::new(), values: PrimaryMap::new() };
        let mut builder = Self {
            body,
            word,
            process: 0.into(),
            line: None,
            function: None,
            current: Body::ENTRY,
            used: SecondaryMap::new(),
            untagged: SecondaryMap::new(),
        };
        builder.block();
        builder.process = builder.parameter(Body::ENTRY, Type::Word);
        builder
    }

    /// The size of this many words, in bytes.
    pub fn words(&self, count: usize) -> i32 {
        (count * self.word.bytes()) as i32
    }

    /// The same, for a number that may be known only when the code runs.
    pub fn bytes_in(&mut self, words: Operand) -> Operand {
        self.shift_left(words, self.word.bytes().ilog2())
    }

    pub fn block(&mut self) -> Block {
        self.body.blocks.push(BlockData::default())
    }

    /// A block that rarely runs. So is any block that can be reached only through such.
    pub fn cold_block(&mut self) -> Block {
        self.body.blocks.push(BlockData { cold: true, ..BlockData::default() })
    }

    /// A block that takes this many words.
    pub fn block_with_parameters<const COUNT: usize>(&mut self) -> (Block, [Operand; COUNT]) {
        let block = self.block();
        (block, std::array::from_fn(|_| self.parameter(block, Type::Word)))
    }

    pub fn parameter(&mut self, block: Block, of_type: Type) -> Operand {
        let value = self.body.values.push(of_type);
        self.body.blocks[block].parameters.push(value);
        Operand::Value(value)
    }

    pub fn current(&self) -> Block {
        self.current
    }

    pub fn switch_to(&mut self, block: Block) {
        self.current = block;
        if self.line.is_some() && self.body.blocks[block].line.is_none() {
            self.body.blocks[block].line = self.line.clone();
        }
    }

    pub fn mark_cold(&mut self) {
        self.body.blocks[self.current].cold = true;
    }

    /// Emits into another block, then switches back to the current one.
    pub fn in_block<T>(&mut self, block: Block, write: impl FnOnce(&mut Self) -> T) -> T {
        let resumed = self.current;
        self.switch_to(block);
        let result = write(self);
        self.current = resumed;
        result
    }

    fn define(&mut self, of_type: Type, make: impl FnOnce(Value) -> Instruction) -> Operand {
        let result = self.body.values.push(of_type);
        self.body.blocks[self.current].instructions.push(make(result));
        Operand::Value(result)
    }

    /// A constant as the target's word holds it, extended by its sign.
    fn wrapped(&self, value: i64) -> i64 {
        let unused = 64 - self.word.bits();
        (value << unused) >> unused
    }

    /// The bits of a word.
    fn mask(&self) -> u64 {
        u64::MAX >> (64 - self.word.bits())
    }

    pub fn unary(&mut self, operator: UnaryOperator, operand: Operand) -> Operand {
        if let (UnaryOperator::ByteSwap, Operand::Word(word)) = (operator, operand) {
            return (word.swap_bytes() >> (64 - self.word.bits())).into();
        }
        let of_type = if operator == UnaryOperator::ByteSwap { Type::Word } else { Type::Float };
        self.define(of_type, |result| Instruction::Unary { result, operator, operand })
    }

    pub fn binary(
        &mut self,
        operator: BinaryOperator,
        left: Operand,
        right: impl Into<Operand>,
    ) -> Operand {
        use BinaryOperator::*;
        let right = right.into();
        let folded = match (operator, left, right) {
            (Add | Multiply | And | Or | Xor, Operand::Word(_), Operand::Value(_)) => {
                return self.binary(operator, right, left);
            }
            (Add | Subtract | Or | Xor, _, Operand::Word(0)) => return left,
            (ShiftLeft | ShiftRightSigned | ShiftRightUnsigned, _, Operand::Word(0)) => {
                return left;
            }
            (Multiply, _, Operand::Word(factor)) if factor > 0 && factor.count_ones() == 1 => {
                return self.shift_left(left, factor.trailing_zeros());
            }
            (_, Operand::Word(left), Operand::Word(right)) => match operator {
                Add => Some(left.wrapping_add(right)),
                Subtract => Some(left.wrapping_sub(right)),
                And => Some(left & right),
                Or => Some(left | right),
                ShiftLeft => left.checked_shl(right as u32),
                ShiftRightSigned => self.wrapped(left).checked_shr(right as u32),
                ShiftRightUnsigned => {
                    (left as u64 & self.mask()).checked_shr(right as u32).map(|bits| bits as i64)
                }
                _ => None,
            },
            _ => None,
        };
        if let Some(value) = folded {
            return self.wrapped(value).into();
        }
        let is_float = matches!(operator, FloatAdd | FloatSubtract | FloatMultiply | FloatDivide);
        let of_type = if is_float { Type::Float } else { Type::Word };
        self.define(of_type, |result| Instruction::Binary { result, operator, left, right })
    }

    pub fn add(&mut self, left: Operand, right: impl Into<Operand>) -> Operand {
        self.binary(BinaryOperator::Add, left, right)
    }

    pub fn subtract(&mut self, left: Operand, right: impl Into<Operand>) -> Operand {
        self.binary(BinaryOperator::Subtract, left, right)
    }

    pub fn and(&mut self, left: Operand, right: impl Into<Operand>) -> Operand {
        self.binary(BinaryOperator::And, left, right)
    }

    pub fn or(&mut self, left: Operand, right: impl Into<Operand>) -> Operand {
        self.binary(BinaryOperator::Or, left, right)
    }

    pub fn shift_left(&mut self, value: Operand, count: u32) -> Operand {
        self.binary(BinaryOperator::ShiftLeft, value, i64::from(count))
    }

    pub fn shift_right(&mut self, value: Operand, count: u32) -> Operand {
        self.binary(BinaryOperator::ShiftRightSigned, value, i64::from(count))
    }

    pub fn shift_right_unsigned(&mut self, value: Operand, count: u32) -> Operand {
        self.binary(BinaryOperator::ShiftRightUnsigned, value, i64::from(count))
    }

    pub fn select(&mut self, condition: Condition, then: Operand, otherwise: Operand) -> Operand {
        self.define(Type::Word, |result| Instruction::Select { result, condition, then, otherwise })
    }

    pub fn load(&mut self, memory: Memory) -> Operand {
        let of_type = if memory.width == Width::Float { Type::Float } else { Type::Word };
        self.define(of_type, |result| Instruction::Load { result, memory })
    }

    pub fn store(&mut self, memory: Memory, value: impl Into<Operand>) {
        let store = Instruction::Store { value: value.into(), memory };
        self.body.blocks[self.current].instructions.push(store);
    }

    pub fn copy_pair(&mut self, to: Memory, from: Memory) {
        self.body.blocks[self.current].instructions.push(Instruction::CopyPair { to, from });
    }

    /// Calls a runtime function, with the process before the given arguments.
    pub fn call(&mut self, function: Symbol, arguments: &[Operand]) -> Operand {
        let arguments = [&[self.process], arguments].concat();
        self.define(Type::Word, |result| Instruction::Call { result, function, arguments })
    }

    /// Whether anything written so far leads to the block.
    pub fn is_used(&self, block: Block) -> bool {
        self.used[block]
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        terminator.successors().for_each(|successor| self.used[successor] = true);
        self.body.blocks[self.current].terminator = terminator;
        self.body.blocks[self.current].function = self.function.clone();
    }

    pub fn jump(&mut self, target: Block, arguments: &[Operand]) {
        self.terminate(Terminator::Jump { target, arguments: arguments.to_vec() });
    }

    /// Jumps to a block and continues there.
    pub fn continue_at(&mut self, target: Block, arguments: &[Operand]) {
        self.jump(target, arguments);
        self.switch_to(target);
    }

    pub fn branch(&mut self, condition: Condition, then: Block, otherwise: Block) {
        match self.outcome(condition) {
            Some(holds) => self.jump(if holds { then } else { otherwise }, &[]),
            None => self.terminate(Terminator::Branch { condition, then, otherwise }),
        }
    }

    fn outcome(&self, condition: Condition) -> Option<bool> {
        let (Operand::Word(left), Operand::Word(right)) = (condition.left, condition.right) else {
            return None;
        };
        let (left, right) = (self.wrapped(left), self.wrapped(right));
        match condition.comparison {
            Comparison::Equal => Some(left == right),
            Comparison::NotEqual => Some(left != right),
            Comparison::Less => Some(left < right),
            Comparison::LessOrEqual => Some(left <= right),
            Comparison::Below => Some((left as u64) < right as u64),
            Comparison::BelowOrEqual => Some(left as u64 <= right as u64),
            Comparison::FloatEqual | Comparison::FloatLess => None,
        }
    }

    /// Continues in a new block if the condition holds, and otherwise branches to `otherwise`.
    pub fn require(&mut self, condition: Condition, otherwise: Block) {
        let next = self.block();
        self.branch(condition, next, otherwise);
        self.switch_to(next);
    }

    /// Branches to `target` if the condition holds, and otherwise continues in a new block.
    pub fn branch_if(&mut self, condition: Condition, target: Block) {
        let next = self.block();
        self.branch(condition, target, next);
        self.switch_to(next);
    }

    /// Notes how often a branch that has just been emitted goes to `target`.
    pub fn set_odds(&mut self, block: Block, target: Block, share: f32) {
        let data = &mut self.body.blocks[block];
        if let Terminator::Branch { then, otherwise, .. } = data.terminator
            && (then == target || otherwise == target)
        {
            let percent = (share * 100.0).clamp(1.0, 99.0) as u8;
            data.then_percent = Some(if then == target { percent } else { 100 - percent });
        }
    }

    pub fn checked(
        &mut self,
        operator: CheckedOperator,
        left: Operand,
        right: Operand,
        overflow: Block,
    ) -> Operand {
        let (result, next) = (self.body.values.push(Type::Word), self.block());
        self.terminate(Terminator::Checked { result, operator, left, right, next, overflow });
        self.switch_to(next);
        Operand::Value(result)
    }

    pub fn switch(&mut self, value: Operand, mut cases: Vec<(u64, Block)>, default: Block) {
        cases.iter_mut().for_each(|case| case.0 &= self.mask());
        cases.sort_unstable();
        self.terminate(Terminator::Switch { value, cases, default });
    }

    /// Joins the current path, whose result is `value`, with the one that `write` emits in `other`.
    pub fn merge(
        &mut self,
        value: Operand,
        other: Block,
        write: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let join = self.block();
        let of_type = match value {
            Operand::Value(value) => self.body.values[value],
            Operand::Float(_) => Type::Float,
            Operand::Word(_) | Operand::Address(..) => Type::Word,
        };
        let result = self.parameter(join, of_type);
        self.jump(join, &[value]);
        self.switch_to(other);
        let alternative = write(self);
        self.continue_at(join, &[alternative]);
        result
    }
}
