//! The inline paths of intrinsics on tuples, lists, sizes and booleans.

use joist_abi::term::{self, Kind};

use super::builder::{condition, equal};
use super::function::FunctionLowering;
use super::instructions::TypedInstruction;
use super::terms::{Typed, bits};
use crate::frame::{Block, Comparison, Operand};
use crate::natives::{Intrinsic, Predicate};
use crate::ssa::{Raise, Test, TypeTest};
use crate::types::{Kinds, Range};

impl FunctionLowering<'_, '_, '_> {
    /// Returns `None`, and emits nothing, if the intrinsic has no inline path for these operands.
    pub fn lower_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        inst: TypedInstruction<'_>,
    ) -> Option<Operand> {
        use Intrinsic::*;
        match intrinsic {
            Arithmetic(_) | Negate | BitNot | Absolute | Minimum | Maximum => self
                .lower_float_intrinsic(intrinsic, inst)
                .or_else(|| self.lower_integer_operator(intrinsic, inst)),
            FloatDivide | SquareRoot => self.lower_float_intrinsic(intrinsic, inst),
            Predicate(predicate) => Some(self.lower_predicate(predicate, inst)),
            And | Or | Not => Some(self.with_error_path(inst, |this, invalid| {
                this.lower_boolean_operator(intrinsic, inst, invalid)
            })),
            Element => {
                Some(self.with_error_path(inst, |this, invalid| this.element(inst, invalid)))
            }
            Head | Tail | TupleSize | MapSize | ByteSize | BitSize => {
                Some(self.with_error_path(inst, |this, invalid| {
                    this.lower_accessor(intrinsic, inst.operands[0], invalid)
                }))
            }
            MapGet | IsMapKey => self.lower_map_intrinsic(intrinsic, inst),
            Float | SetElement => None,
        }
    }

    /// Lowers an intrinsic whose inline path handles all valid operands. `write` branches to the
    /// given block for invalid ones, where the native is called only to record the error.
    pub fn with_error_path(
        &mut self,
        inst: TypedInstruction<'_>,
        write: impl FnOnce(&mut Self, Block) -> Operand,
    ) -> Operand {
        if inst.failure.is_guard() {
            let failed = self.failure_block(inst.failure, Raise::Recorded);
            return write(self, failed);
        }
        let invalid = self.body.code.cold_block();
        let result = write(self, invalid);
        if self.body.code.is_used(invalid) {
            let (resumed, poll_state) = (self.body.code.current(), self.state.poll_state);
            self.body.code.switch_to(invalid);
            // The native fails too, so the block that follows it stays unreachable.
            self.call_runtime(inst);
            self.body.code.switch_to(resumed);
            self.state.poll_state = poll_state;
        }
        result
    }

    /// Continues if the operand passes a type test.
    pub fn require_type(&mut self, test: TypeTest, operand: Typed, otherwise: Block) {
        if !operand.known.is(Kinds::passing(test)) {
            let next = self.body.code.block();
            self.lower_test(Test::Is(test), &[operand], next, otherwise);
            self.body.code.switch_to(next);
        }
    }

    fn lower_predicate(&mut self, predicate: Predicate, inst: TypedInstruction<'_>) -> Operand {
        let (passed, failed) = (self.body.code.block(), self.body.code.block());
        self.lower_test(predicate.test, &predicate.arrange(inst.operands), passed, failed);
        let results = [!predicate.negated, predicate.negated].map(|value| self.body.boolean(value));
        self.body.code.switch_to(passed);
        self.body.code.merge(results[0], failed, |_| results[1])
    }

    fn lower_boolean_operator(
        &mut self,
        intrinsic: Intrinsic,
        inst: TypedInstruction<'_>,
        invalid: Block,
    ) -> Operand {
        inst.operands
            .iter()
            .for_each(|&operand| self.require_type(TypeTest::Boolean, operand, invalid));
        let (yes, no) = (self.body.boolean(true), self.body.boolean(false));
        let last = inst.operands[inst.operands.len() - 1].word;
        let (then, otherwise) = match intrinsic {
            Intrinsic::And => (last, no),
            Intrinsic::Or => (yes, last),
            _ => (no, yes),
        };
        self.body.code.select(equal(inst.operands[0].word, yes), then, otherwise)
    }

    fn element(&mut self, inst: TypedInstruction<'_>, invalid: Block) -> Operand {
        let (index, tuple) = (inst.operands[0], inst.operands[1]);
        let code = &mut self.body.code;
        code.require_smalls(&[index], invalid);
        code.require_kind(tuple, Kinds::TUPLE, Kind::Tuple, invalid);
        let arity = tuple.known.tuple_arity.map(i64::from);
        if !index.known.is_within(Range::new(1, arity.unwrap_or(0))) {
            let size =
                arity.map_or_else(|| code.boxed_size(tuple.word), |arity| bits(term::small(arity)));
            let from_zero = code.subtract(index.word, bits(term::small(1)));
            code.require(condition(from_zero, Comparison::Below, size), invalid);
        }
        let scale = code.word.bytes().ilog2() - term::TAG_BITS;
        let offset = code.shift_left(index.word, scale);
        let shifted = code.add(tuple.word, offset);
        code.load_boxed(shifted, 0)
    }

    fn lower_accessor(&mut self, intrinsic: Intrinsic, operand: Typed, invalid: Block) -> Operand {
        let test = match intrinsic {
            Intrinsic::Head | Intrinsic::Tail => TypeTest::Cons,
            Intrinsic::TupleSize => TypeTest::Tuple,
            Intrinsic::MapSize => TypeTest::Map,
            _ => TypeTest::BitString,
        };
        self.require_type(test, operand, invalid);
        let code = &mut self.body.code;
        match intrinsic {
            Intrinsic::Head => code.load_head(operand.word),
            Intrinsic::Tail => code.load_tail(operand.word),
            Intrinsic::TupleSize => code.boxed_size(operand.word),
            Intrinsic::MapSize => code.map_size(operand.word),
            Intrinsic::BitSize => {
                let size = code.bit_size(operand);
                code.tag_small(size)
            }
            _ => {
                let size = code.bit_size(operand);
                let rounded = code.add(size, 7);
                let bytes = code.shift_right_unsigned(rounded, 3);
                code.tag_small(bytes)
            }
        }
    }
}
