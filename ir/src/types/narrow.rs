//! Type narrowing: what the outcome of a test proves about its operands.

use super::{Kinds, Range, Type};
use crate::ssa::{Test, TypeTest};

/// The outcome of a test, if the types of its operands allow only one.
pub(crate) fn fold_test(test: Test, operands: &[Type]) -> Option<bool> {
    [true, false].into_iter().find(|&outcome| narrow(test, operands, !outcome).is_none())
}

/// The types of a test's operands given its outcome, or `None` if it cannot have that outcome.
/// A test of one operand gives its type twice.
pub(super) fn narrow(test: Test, operands: &[Type], passed: bool) -> Option<[Type; 2]> {
    let (left, right) = (operands[0], operands[operands.len() - 1]);
    let narrowed = match (test, passed) {
        (Test::Is(test), true) => [left.only(Kinds::passing(test)); 2],
        (Test::Is(TypeTest::Binary), false) => [left; 2],
        (Test::Is(test), false) => [left.without(Kinds::passing(test)); 2],
        (Test::TupleOf(arity), true) => [left.meet(Type::tuple(arity as usize)); 2],
        (Test::TupleOf(arity), false) if left.tuple_arity == Some(arity) => {
            [left.without(Kinds::TUPLE); 2]
        }
        (Test::FunOf(arity), true) => [left.meet(Type::fun(Some(arity), None)); 2],
        (Test::FunOf(arity), false) if left.fun_arity == Some(arity) => {
            [left.without(Kinds::FUN); 2]
        }
        (Test::Identical, true) => [equal_to(left, right), equal_to(right, left)],
        (Test::Identical, false) => [other_than(left, right), other_than(right, left)],
        (Test::Less, true) => ordered(left, right, 1),
        (Test::Less, false) => {
            let [right, left] = ordered(right, left, 0);
            [left, right]
        }
        _ => [left, right],
    };
    narrowed.iter().all(|side| !side.is_none()).then_some(narrowed)
}

/// `subject`, given that it is `=:=` to `other`. A match context can equal a plain bit string.
fn equal_to(subject: Type, other: Type) -> Type {
    let bits = if other.may_be(Kinds::BIT_STRING) { Kinds::BIT_STRING } else { Kinds::NONE };
    subject.meet(other.join(Type::of(bits)))
}

pub(super) fn other_than(subject: Type, excluded: Type) -> Type {
    if let Some(value) = excluded.integer() {
        return match subject.range {
            Range { minimum, .. } if minimum == value => {
                subject.bounded(Range::new(value + 1, i64::MAX))
            }
            Range { maximum, .. } if maximum == value => {
                subject.bounded(Range::new(i64::MIN, value - 1))
            }
            _ => subject,
        };
    }
    let singles = [Kinds::NIL, Kinds::TRUE, Kinds::FALSE];
    let single = singles.into_iter().find(|&kinds| excluded == Type::of(kinds));
    subject.without(single.unwrap_or(Kinds::NONE))
}

/// Both types, given that `lower + gap =< upper`. Numbers sort before all other terms.
fn ordered(mut lower: Type, mut upper: Type, gap: i64) -> [Type; 2] {
    if upper.is(Kinds::NUMBER) {
        lower = lower.only(Kinds::NUMBER);
    }
    if upper.is(Kinds::INTEGER) && upper.range.maximum != i64::MAX {
        lower = lower.bounded(Range::new(i64::MIN, upper.range.maximum - gap));
    }
    if lower.is(Kinds::INTEGER) && lower.range.minimum != i64::MIN {
        upper = upper.bounded(Range::new(lower.range.minimum + gap, i64::MAX));
    }
    [lower, upper]
}
