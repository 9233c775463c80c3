//! The inline paths of builtins on tuples, lists, sizes and booleans.

use joist_abi::term::{self, Kind};

use super::builder::{condition, equal};
use super::function::FunctionLowering;
use super::instructions::Use;
use super::terms::{Typed, bits};
use crate::builtin::{Builtin, Predicate};
use crate::frame::{Block, Comparison, Operand};
use crate::ssa::{Raise, Test, TypeTest};
use crate::types::{Kinds, Range};

impl FunctionLowering<'_, '_, '_> {
    /// Gives `None`, having written nothing, if the builtin is better left to its native.
    pub fn lower_builtin(&mut self, builtin: Builtin, it: Use<'_>) -> Option<Operand> {
        use Builtin::*;
        match builtin {
            Arithmetic(_) | Negate | BitNot | Absolute | Minimum | Maximum => self
                .lower_float_builtin(builtin, it)
                .or_else(|| self.lower_integer_operator(builtin, it)),
            FloatDivide | SquareRoot => self.lower_float_builtin(builtin, it),
            Predicate(predicate) => Some(self.lower_predicate(predicate, it)),
            And | Or | Not => {
                Some(self.unless_invalid(it, |this, invalid| this.logic(builtin, it, invalid)))
            }
            Element => Some(self.unless_invalid(it, |this, invalid| this.element(it, invalid))),
            Head | Tail | TupleSize | MapSize | ByteSize | BitSize => {
                Some(self.unless_invalid(it, |this, invalid| {
                    this.inspect(builtin, it.operands[0], invalid)
                }))
            }
            MapGet | IsMapKey => self.lower_map_builtin(builtin, it),
            Float | SetElement => None,
        }
    }

    /// Lowers a builtin whose inline path covers all valid operands and leaves for a block with
    /// the others. The native is then needed only to record the error.
    pub fn unless_invalid(
        &mut self,
        it: Use<'_>,
        write: impl FnOnce(&mut Self, Block) -> Operand,
    ) -> Operand {
        if it.failure.is_guard() {
            let failed = self.failure_block(it.failure, Raise::Recorded);
            return write(self, failed);
        }
        let invalid = self.body.code.cold_block();
        let result = write(self, invalid);
        if self.body.code.is_used(invalid) {
            let (resumed, debt) = (self.body.code.current(), self.state.debt);
            self.body.code.switch_to(invalid);
            // The native fails too, so the block that follows it stays unreachable.
            self.call_runtime(it);
            self.body.code.switch_to(resumed);
            self.state.debt = debt;
        }
        result
    }

    /// Goes on if the operand passes a type test.
    pub fn require_type(&mut self, test: TypeTest, operand: Typed, otherwise: Block) {
        if !operand.known.is(Kinds::passing(test)) {
            let next = self.body.code.block();
            self.lower_test(Test::Is(test), &[operand], next, otherwise);
            self.body.code.switch_to(next);
        }
    }

    fn lower_predicate(&mut self, predicate: Predicate, it: Use<'_>) -> Operand {
        let (passed, failed) = (self.body.code.block(), self.body.code.block());
        self.lower_test(predicate.test, &predicate.arrange(it.operands), passed, failed);
        let results = [!predicate.negated, predicate.negated].map(|value| self.body.boolean(value));
        self.body.code.switch_to(passed);
        self.body.code.merge(results[0], failed, |_| results[1])
    }

    fn logic(&mut self, builtin: Builtin, it: Use<'_>, invalid: Block) -> Operand {
        it.operands
            .iter()
            .for_each(|&operand| self.require_type(TypeTest::Boolean, operand, invalid));
        let (yes, no) = (self.body.boolean(true), self.body.boolean(false));
        let last = it.operands[it.operands.len() - 1].word;
        let (then, otherwise) = match builtin {
            Builtin::And => (last, no),
            Builtin::Or => (yes, last),
            _ => (no, yes),
        };
        self.body.code.select(equal(it.operands[0].word, yes), then, otherwise)
    }

    fn element(&mut self, it: Use<'_>, invalid: Block) -> Operand {
        let (index, tuple) = (it.operands[0], it.operands[1]);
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

    fn inspect(&mut self, builtin: Builtin, operand: Typed, invalid: Block) -> Operand {
        let test = match builtin {
            Builtin::Head | Builtin::Tail => TypeTest::Cons,
            Builtin::TupleSize => TypeTest::Tuple,
            Builtin::MapSize => TypeTest::Map,
            _ => TypeTest::BitString,
        };
        self.require_type(test, operand, invalid);
        let code = &mut self.body.code;
        match builtin {
            Builtin::Head => code.load_head(operand.word),
            Builtin::Tail => code.load_tail(operand.word),
            Builtin::TupleSize => code.boxed_size(operand.word),
            Builtin::MapSize => code.map_size(operand.word),
            Builtin::BitSize => {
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
