//! Applies the table of natives to the types at one call.
//!
//! A native's line holds for any operands. For an intrinsic, the operands' types can prove more: a
//! narrower result, or that a partial one succeeds.

use joist_abi::WordSize;

use super::{Kinds, Range, Type, fold_test};
use crate::natives::{Arithmetic, Intrinsic, NativeInfo, Purity, Returns};

impl NativeInfo {
    /// The result's type, whatever the operands are.
    pub(super) fn declared_result(&self, word: WordSize) -> Type {
        match self.returns {
            Returns::Of(kinds) => Type::of(kinds),
            Returns::Between(minimum, maximum) => Type::integers(Range::new(minimum, maximum)),
            Returns::Size => {
                // No machine has the memory for more, even counted in bits.
                let limit = if word == WordSize::Bits64 { 1 << 56 } else { 1 << 35 };
                Type::integers(Range::new(0, limit))
            }
            Returns::Never => Type::NONE,
        }
    }

    pub(super) fn result_type(&self, operands: &[Type], word: WordSize) -> Type {
        let refined = self.intrinsic.map_or(Type::ANY, |it| refined_result(it, operands));
        self.declared_result(word).meet(refined)
    }

    pub(super) fn can_fail(&self, operands: &[Type]) -> bool {
        let kinds_fit = operands.iter().zip(self.operands).all(|(known, &kinds)| known.is(kinds));
        let succeeds = match self.purity {
            Purity::Total => kinds_fit,
            Purity::Partial => kinds_fit && self.intrinsic.is_some_and(|it| succeeds(it, operands)),
            Purity::Opaque => false,
        };
        !succeeds
    }
}

/// Whether a partial intrinsic is sure to succeed on these operands, which are of the right kinds.
fn succeeds(intrinsic: Intrinsic, operands: &[Type]) -> bool {
    match intrinsic {
        Intrinsic::Arithmetic(Arithmetic::Divide | Arithmetic::Remainder) => {
            !operands[1].range.contains(0)
        }
        Intrinsic::Arithmetic(Arithmetic::ShiftLeft) => {
            !operands[0].may_be_unbounded() && operands[1].range.maximum <= 64
        }
        Intrinsic::Arithmetic(Arithmetic::ShiftRight) => operands[1].range.minimum >= 0,
        // A float can overflow, and a bignum can pass the system's limit.
        Intrinsic::Arithmetic(_) | Intrinsic::BitNot => {
            !operands.iter().any(|known| known.may_be(Kinds::FLOAT) || known.may_be_unbounded())
        }
        Intrinsic::Element | Intrinsic::SetElement => {
            let arity = operands[1].tuple_arity.unwrap_or(0);
            operands[0].is_within(Range::new(1, arity.into()))
        }
        Intrinsic::Float => !operands[0].may_be_unbounded(),
        _ => false,
    }
}

/// What the operands' types prove about the result, beyond its declared type.
fn refined_result(intrinsic: Intrinsic, operands: &[Type]) -> Type {
    let first = operands[0];
    let same_kind = |range| {
        let integers =
            if first.may_be(Kinds::INTEGER) { Type::integers(range) } else { Type::NONE };
        first.only(Kinds::FLOAT).join(integers)
    };
    match intrinsic {
        Intrinsic::Arithmetic(operator) => arithmetic_result(operator, first, operands[1]),
        Intrinsic::Negate => same_kind(first.range.negate()),
        Intrinsic::Absolute => same_kind(first.range.absolute()),
        Intrinsic::BitNot => {
            Type::integers(Range::new(-1, -1).apply(Arithmetic::Subtract, first.range))
        }
        Intrinsic::Minimum if operands.iter().all(|operand| operand.is(Kinds::INTEGER)) => {
            let maximum = first.range.maximum.min(operands[1].range.maximum);
            first.join(operands[1]).bounded(Range::new(i64::MIN, maximum))
        }
        Intrinsic::Maximum if operands.iter().all(|operand| operand.is(Kinds::INTEGER)) => {
            let minimum = first.range.minimum.max(operands[1].range.minimum);
            first.join(operands[1]).bounded(Range::new(minimum, i64::MAX))
        }
        Intrinsic::Minimum | Intrinsic::Maximum => first.join(operands[1]),
        Intrinsic::Predicate(predicate) => {
            let outcome = fold_test(predicate.test, &predicate.arrange(operands));
            Type::boolean(outcome.map(|passed| passed != predicate.negated))
        }
        Intrinsic::SetElement => operands[1],
        Intrinsic::TupleSize => first
            .tuple_arity
            .map_or(Type::ANY, |arity| Type::integers(Range::new(arity.into(), arity.into()))),
        _ => Type::ANY,
    }
}

/// The declared type rules out the float, for an operator that takes only integers.
fn arithmetic_result(operator: Arithmetic, left: Type, right: Type) -> Type {
    let mut result = Type::NONE;
    if left.may_be(Kinds::INTEGER) && right.may_be(Kinds::INTEGER) {
        result = Type::integers(left.range.apply(operator, right.range));
    }
    if left.may_be(Kinds::FLOAT) || right.may_be(Kinds::FLOAT) {
        result = result.join(Type::of(Kinds::FLOAT));
    }
    result
}
