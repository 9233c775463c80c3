//! The types that operations take and give, and whether they can fail or have an effect.

use joist_abi::service::{Effect, Failure};
use joist_abi::term::MAX_TUPLE_ARITY;
use joist_abi::{WordSize, bits};

use super::{Kinds, Range, Type, fold_test};
use crate::FunctionName;
use crate::intrinsic::{Arithmetic, Intrinsic};
use crate::ssa::{FloatOperator, Operation, Service};

/// The result's type, for an operation that neither calls nor makes a fun.
pub(super) fn result_type(operation: &Operation, operands: &[Type], word: WordSize) -> Type {
    match operation {
        Operation::MakeTuple => Type::tuple(operands.len()),
        Operation::UpdateTuple { arity, .. } => Type::tuple(*arity as usize),
        Operation::MakeCons => Type::of(Kinds::CONS),
        Operation::ToFloat | Operation::BoxFloat | Operation::Float(_) => Type::of(Kinds::FLOAT),
        Operation::Native(name) | Operation::NativeAttempt(name) => match Intrinsic::of(name) {
            Some(intrinsic) => builtin_result(intrinsic, operands, word),
            None => native_result(name, word),
        },
        Operation::Service(service) => service_result(*service, operands, word),
        _ => Type::ANY,
    }
}

/// What an operand must have been, given that the operation succeeded.
pub(super) fn required_kinds(operation: &Operation, position: usize) -> Kinds {
    let intrinsic = match operation {
        Operation::Native(name) => Intrinsic::of(name),
        Operation::ToFloat => return Kinds::NUMBER,
        _ => None,
    };
    intrinsic.map_or(Kinds::ALL, |intrinsic| builtin_requires(intrinsic, position))
}

/// Whether an operation does more than give a result or fail.
pub(crate) fn has_effect(operation: &Operation) -> bool {
    match operation {
        Operation::Native(name) => Intrinsic::of(name).is_none(),
        Operation::Service(service) => {
            !matches!(service.effect(), Effect::Pure | Effect::Allocating)
        }
        Operation::NativeAttempt(_) | Operation::Call(_) => true,
        _ => false,
    }
}

pub(crate) fn can_fail(operation: &Operation, operands: &[Type]) -> bool {
    match operation {
        Operation::Native(name) => {
            Intrinsic::of(name).is_none_or(|intrinsic| builtin_can_fail(intrinsic, operands))
        }
        Operation::Service(Service::MatchStart) => !operands[0].is(Kinds::BIT_STRING),
        Operation::Service(Service::MatchInteger | Service::MatchBits | Service::MatchSkip) => {
            operands[3].integer().is_none_or(|flags| flags & bits::ENSURED == 0)
        }
        Operation::Service(service) => service.failure() != Failure::Never,
        Operation::ToFloat => !operands[0].is(Kinds::NUMBER) || is_unbounded_integer(operands[0]),
        Operation::Float(FloatOperator::Negate | FloatOperator::Absolute) => false,
        Operation::Float(_) | Operation::NativeAttempt(_) | Operation::Call(_) => true,
        _ => false,
    }
}

fn is_unbounded_integer(operand: Type) -> bool {
    operand.may_be(Kinds::INTEGER) && !operand.range.is_within(Range::new(-i64::MAX, i64::MAX - 1))
}

fn builtin_requires(intrinsic: Intrinsic, position: usize) -> Kinds {
    use Intrinsic::*;
    match (intrinsic, position) {
        (Arithmetic(operator), _) if !operator.takes_floats() => Kinds::INTEGER,
        (Arithmetic(_) | FloatDivide | Negate | Absolute | Float | SquareRoot, _) => Kinds::NUMBER,
        (BitNot, _) | (Element | SetElement, 0) => Kinds::INTEGER,
        (And | Or | Not, _) => Kinds::BOOLEAN,
        (Element | SetElement, 1) | (TupleSize, _) => Kinds::TUPLE,
        (Head | Tail, _) => Kinds::CONS,
        (MapSize, _) | (MapGet | IsMapKey, 1) => Kinds::MAP,
        (ByteSize | BitSize, _) => Kinds::BIT_STRING,
        _ => Kinds::ALL,
    }
}

fn builtin_can_fail(intrinsic: Intrinsic, operands: &[Type]) -> bool {
    let mut positions = operands.iter().enumerate();
    if positions.any(|(position, operand)| !operand.is(builtin_requires(intrinsic, position))) {
        return true;
    }
    match intrinsic {
        Intrinsic::Arithmetic(Arithmetic::Divide | Arithmetic::Remainder) => {
            operands[1].range.contains(0)
        }
        Intrinsic::Arithmetic(Arithmetic::ShiftLeft) => {
            is_unbounded_integer(operands[0]) || operands[1].range.maximum > 64
        }
        Intrinsic::Arithmetic(Arithmetic::ShiftRight) => operands[1].range.minimum < 0,
        // A float can overflow, and a bignum can pass the system's limit.
        Intrinsic::Arithmetic(_) | Intrinsic::BitNot => operands
            .iter()
            .any(|operand| operand.may_be(Kinds::FLOAT) || is_unbounded_integer(*operand)),
        Intrinsic::Element | Intrinsic::SetElement => {
            let arity = operands[1].tuple_arity.unwrap_or(0);
            !operands[0].is_within(Range::new(1, arity.into()))
        }
        Intrinsic::Float => is_unbounded_integer(operands[0]),
        Intrinsic::FloatDivide | Intrinsic::SquareRoot | Intrinsic::MapGet => true,
        _ => false,
    }
}

fn builtin_result(intrinsic: Intrinsic, operands: &[Type], word: WordSize) -> Type {
    let first = operands[0];
    let same_number = |range| {
        let integers =
            if first.may_be(Kinds::INTEGER) { Type::integers(range) } else { Type::NONE };
        first.only(Kinds::FLOAT).join(integers)
    };
    match intrinsic {
        Intrinsic::Arithmetic(operator) => arithmetic_result(operator, first, operands[1]),
        Intrinsic::FloatDivide | Intrinsic::Float | Intrinsic::SquareRoot => Type::of(Kinds::FLOAT),
        Intrinsic::Negate => same_number(first.range.negate()),
        Intrinsic::Absolute => same_number(first.range.absolute()),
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
        Intrinsic::And | Intrinsic::Or | Intrinsic::Not | Intrinsic::IsMapKey => {
            Type::boolean(None)
        }
        Intrinsic::SetElement => operands[1].only(Kinds::TUPLE),
        Intrinsic::TupleSize => Type::integers(match first.tuple_arity {
            Some(arity) => Range::new(arity.into(), arity.into()),
            None => Range::new(0, MAX_TUPLE_ARITY as i64),
        }),
        Intrinsic::MapSize | Intrinsic::ByteSize | Intrinsic::BitSize => size(word),
        Intrinsic::Element | Intrinsic::Head | Intrinsic::Tail | Intrinsic::MapGet => Type::ANY,
    }
}

fn arithmetic_result(operator: Arithmetic, left: Type, right: Type) -> Type {
    let mut result = Type::NONE;
    if left.may_be(Kinds::INTEGER) && right.may_be(Kinds::INTEGER) {
        result = Type::integers(left.range.apply(operator, right.range));
    }
    if operator.takes_floats() && (left.may_be(Kinds::FLOAT) || right.may_be(Kinds::FLOAT)) {
        result = result.join(Type::of(Kinds::FLOAT));
    }
    result
}

/// A count of things in memory. No 64-bit machine has room for more.
fn size(word: WordSize) -> Type {
    Type::integers(Range::new(0, if word == WordSize::Bits64 { 1 << 56 } else { 1 << 35 }))
}

/// For a native in any form.
pub(super) fn native_result(name: &FunctionName, word: WordSize) -> Type {
    let kinds = match name.parts() {
        ("erlang", "length" | "size" | "iolist_size", 1) => return size(word),
        ("binary", "at" | "first" | "last", _) => return Type::integers(Range::new(0, 255)),
        ("erlang", "phash2", 1 | 2) => return Type::integers(Range::new(0, u32::MAX.into())),
        ("erlang", "error" | "nif_error", _) => Kinds::NONE,
        ("erlang", "trunc" | "round" | "floor" | "ceil", 1) => Kinds::INTEGER,
        ("erlang", "list_to_integer" | "binary_to_integer", 1 | 2) => Kinds::INTEGER,
        ("erlang", "list_to_float" | "binary_to_float", 1) => Kinds::FLOAT,
        ("math", "sin" | "cos" | "tan" | "exp" | "log" | "pow" | "atan2", _) => Kinds::FLOAT,
        ("erlang", "self", 0) => Kinds::PID,
        ("erlang", "list_to_tuple" | "make_tuple", _) => Kinds::TUPLE,
        ("erlang", "iolist_to_binary" | "list_to_binary" | "binary_part", _) => Kinds::BITS,
        ("maps", "put" | "remove" | "update" | "merge" | "from_list", _) => Kinds::MAP,
        ("lists", "member" | "keymember", _) => Kinds::BOOLEAN,
        _ => Kinds::ALL,
    };
    Type::of(kinds)
}

fn service_result(service: Service, operands: &[Type], word: WordSize) -> Type {
    match service {
        Service::Rethrow => Type::NONE,
        Service::MapPut | Service::MapUpdate => Type::of(Kinds::MAP),
        Service::MatchStart => Type::of(Kinds::CONTEXT),
        Service::MatchPosition => Type::integers(Range::new(0, word.max_small())),
        Service::MatchInteger => Type::integers(field_range(operands).unwrap_or(Range::ALL)),
        Service::MatchFloat => Type::of(Kinds::FLOAT),
        Service::MatchUtf8 | Service::MatchUtf16 | Service::MatchUtf32 => {
            Type::integers(Range::new(0, char::MAX as i64))
        }
        Service::MatchBits | Service::MatchTail | Service::BuildBits | Service::WritableBits => {
            Type::of(Kinds::BITS)
        }
        _ => Type::ANY,
    }
}

fn field_range(operands: &[Type]) -> Option<Range> {
    let width = operands[1].range.maximum.saturating_mul(operands[2].integer()?);
    let signed = operands[3].integer()? & bits::SIGNED != 0;
    match (width, signed) {
        (1..=62, true) => Some(Range::new(-(1 << (width - 1)), (1 << (width - 1)) - 1)),
        (0..=62, false) => Some(Range::new(0, (1 << width) - 1)),
        (_, false) => Some(Range::new(0, i64::MAX)),
        (_, true) => None,
    }
}
