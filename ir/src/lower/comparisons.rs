//! Lowers type tests and comparisons to branches.

use joist_abi::term::{self, Kind};

use super::builder::{Builder, condition, equal, not_equal};
use super::function::FunctionLowering;
use super::terms::{Typed, bits};
use crate::frame::{Block, Comparison, Condition};
use crate::ssa::{Service, Test, TypeTest};
use crate::types::Kinds;
use crate::{Constant, data};

impl FunctionLowering<'_, '_, '_> {
    /// Ends the current block.
    pub fn lower_test(&mut self, test: Test, operands: &[Typed], then: Block, otherwise: Block) {
        let (left, right) = (operands[0], operands[operands.len() - 1]);
        let code = &mut self.body.code;
        let last = match test {
            Test::Is(test) => self.type_test(test, left, then, otherwise),
            Test::TupleOf(arity) => {
                code.require_boxed(left, otherwise);
                equal(code.load_boxed(left.word, 0), bits(Kind::Tuple.header(arity as usize)))
            }
            Test::FunOf(arity) => {
                code.require_kind(left, Kinds::FUN, Kind::Fun, otherwise);
                let entry = code.load_boxed(left.word, 1);
                equal(code.label_arity(entry), i64::from(arity))
            }
            Test::Less => self.less(left, right, then, otherwise),
            Test::Equal => self.arithmetically_equal(left, right, then, otherwise),
            Test::Identical => self.identical(left, right, then, otherwise),
            Test::FloatLess => condition(left.word, Comparison::FloatLess, right.word),
        };
        self.body.code.branch(last, then, otherwise);
    }

    /// Like the other tests below, it may branch early, and returns the condition for the last
    /// branch.
    fn type_test(
        &mut self,
        test: TypeTest,
        operand: Typed,
        then: Block,
        otherwise: Block,
    ) -> Condition {
        let booleans = [true, false].map(|value| self.body.boolean(value));
        let code = &mut self.body.code;
        let word = operand.word;
        let (first, last) = match test {
            TypeTest::Atom => return code.has_tag(word, term::TAG_ATOM, term::ATOM_MASK),
            TypeTest::Nil => return equal(word, bits(term::NIL)),
            TypeTest::Cons if operand.known.is(Kinds::LIST) => {
                return not_equal(word, bits(term::NIL));
            }
            TypeTest::Cons => return code.has_primary_tag(word, term::TAG_CONS),
            TypeTest::Boolean => {
                code.branch_if(equal(word, booleans[0]), then);
                return equal(word, booleans[1]);
            }
            TypeTest::List => {
                code.branch_if(equal(word, bits(term::NIL)), then);
                return code.has_primary_tag(word, term::TAG_CONS);
            }
            TypeTest::Integer | TypeTest::Number => {
                let is_small = code.has_primary_tag(word, term::TAG_SMALL);
                code.branch_if(is_small, then);
                let first = if test == TypeTest::Number { Kind::Float } else { Kind::PositiveBig };
                (first, Kind::NegativeBig)
            }
            TypeTest::Pid | TypeTest::Port => {
                let (tag, kind) = match test {
                    TypeTest::Pid => (term::TAG_PID, Kind::ExternalPid),
                    _ => (term::TAG_PORT, Kind::ExternalPort),
                };
                let is_local = code.has_tag(word, tag, term::BYTE_TAG_MASK);
                code.branch_if(is_local, then);
                (kind, kind)
            }
            TypeTest::Binary => {
                code.require_bit_string(operand, otherwise);
                let size = code.bit_size(operand);
                return equal(code.and(size, 7), 0);
            }
            TypeTest::Float => (Kind::Float, Kind::Float),
            TypeTest::Tuple => (Kind::Tuple, Kind::Tuple),
            TypeTest::Map => (Kind::SmallMap, Kind::HashMap),
            TypeTest::BitString => (Kind::HeapBits, Kind::MatchContext),
            TypeTest::Fun => (Kind::Fun, Kind::Fun),
            TypeTest::Reference => (Kind::Reference, Kind::ExternalReference),
            TypeTest::NativeRecord => (Kind::NativeRecord, Kind::NativeRecord),
        };
        code.require_boxed(operand, otherwise);
        code.has_kind(word, first, last)
    }

    fn less(&mut self, left: Typed, right: Typed, then: Block, otherwise: Block) -> Condition {
        let code = &mut self.body.code;
        if left.known.may_be_small(code.word) && right.known.may_be_small(code.word) {
            let slow = code.cold_block();
            code.require_smalls(&[left, right], slow);
            code.branch(condition(left.word, Comparison::Less, right.word), then, otherwise);
            code.switch_to(slow);
        } else if self.use_fast_paths {
            code.compare_floats(Comparison::FloatLess, [left, right], then, otherwise);
        }
        let order = self.body.service(Service::Compare, &[left.word, right.word]);
        condition(order, Comparison::Less, 0)
    }

    fn arithmetically_equal(
        &mut self,
        left: Typed,
        right: Typed,
        then: Block,
        otherwise: Block,
    ) -> Condition {
        let without_numbers =
            Kinds::ATOM | Kinds::NIL | Kinds::BIT_STRING | Kinds::PID | Kinds::REFERENCE;
        let both_integers = left.known.is(Kinds::INTEGER) && right.known.is(Kinds::INTEGER);
        if both_integers || left.known.is(without_numbers) || right.known.is(without_numbers) {
            return self.identical(left, right, then, otherwise);
        }
        let code = &mut self.body.code;
        code.branch_if(equal(left.word, right.word), then);
        if left.known.may_be_small(code.word) && right.known.may_be_small(code.word) {
            let is_numeric = left.known.is(Kinds::INTEGER) || right.known.is(Kinds::INTEGER);
            let slow = if is_numeric { code.cold_block() } else { code.block() };
            code.require_smalls(&[left, right], slow);
            code.jump(otherwise, &[]);
            code.switch_to(slow);
        } else if self.use_fast_paths {
            code.compare_floats(Comparison::FloatEqual, [left, right], then, otherwise);
        }
        equal(self.body.service(Service::Compare, &[left.word, right.word]), 0)
    }

    /// Rejects most terms that differ from a literal by their header or first field, without a
    /// call.
    pub fn prefilter_literal(&mut self, subject: Typed, literal: &Constant, otherwise: Block) {
        if !(self.use_fast_paths && self.use_long_fast_paths) {
            return;
        }
        let code = &mut self.body.code;
        let (first, expected) = match literal {
            Constant::List(elements, _) => {
                self.require_type(TypeTest::Cons, subject, otherwise);
                (self.body.code.load_head(subject.word), &elements[0])
            }
            Constant::Tuple(elements) => {
                code.require_boxed(subject, otherwise);
                let header = code.load_boxed(subject.word, 0);
                code.require(equal(header, bits(Kind::Tuple.header(elements.len()))), otherwise);
                let Some(expected) = elements.first() else { return };
                (code.load_boxed(subject.word, 1), expected)
            }
            Constant::Bits(text) => {
                code.require_bit_string(subject, otherwise);
                let size = code.bit_size(subject);
                return code.require(equal(size, text.bits() as i64), otherwise);
            }
            _ => return,
        };
        if let Some(word) = data::immediate(self.body.object, expected) {
            self.body.code.require(equal(first, word), otherwise);
        }
    }

    fn identical(&mut self, left: Typed, right: Typed, then: Block, otherwise: Block) -> Condition {
        let code = &mut self.body.code;
        let same_word = equal(left.word, right.word);
        if left.known.is_immediate(code.word) || right.known.is_immediate(code.word) {
            return same_word;
        }
        if self.use_fast_paths {
            code.branch_if(same_word, then);
            // Adding one sets bit 1 of the two pointer tags and of no other.
            let marks = [left, right].map(|operand| code.add(operand.word, 1));
            let both = code.and(marks[0], marks[1]);
            let both = code.and(both, 0b10);
            code.branch_if(equal(both, 0), otherwise);
            if left.known.is(Kinds::INTEGER) || right.known.is(Kinds::INTEGER) {
                code.mark_cold();
            }
        }
        not_equal(self.body.service(Service::Identical, &[left.word, right.word]), 0)
    }
}

impl Builder {
    /// Branches if one operand is known to be a float and the other turns out to be one.
    fn compare_floats(
        &mut self,
        comparison: Comparison,
        operands: [Typed; 2],
        then: Block,
        otherwise: Block,
    ) {
        if !operands.iter().any(|operand| operand.known.is(Kinds::FLOAT)) {
            return;
        }
        let slow = self.cold_block();
        let [left, right] = operands.map(|operand| {
            self.require_kind(operand, Kinds::FLOAT, Kind::Float, slow);
            self.load_float(operand.word)
        });
        self.branch(condition(left, comparison, right), then, otherwise);
        self.switch_to(slow);
    }
}
