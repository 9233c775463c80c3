//! The types that operations take and return, and whether they can fail or have an effect.

use joist_abi::service::{Effect, Failure};
use joist_abi::{WordSize, bits};

use super::{Kinds, Range, Type};
use crate::ssa::{FloatOperator, Operation, Service};
use crate::{FunctionName, NativeInfo};

/// The result's type, for an operation that neither calls nor makes a fun.
pub(super) fn result_type(operation: &Operation, operands: &[Type], word: WordSize) -> Type {
    match operation {
        Operation::MakeTuple => Type::tuple(operands.len()),
        Operation::UpdateTuple { arity, .. } => Type::tuple(*arity as usize),
        Operation::MakeCons => Type::of(Kinds::CONS),
        Operation::ToFloat | Operation::BoxFloat | Operation::Float(_) => Type::of(Kinds::FLOAT),
        Operation::Native(name) | Operation::NativeAttempt(name) => {
            NativeInfo::of(name).map_or(Type::ANY, |native| native.result_type(operands, word))
        }
        Operation::Service(service) => service_result(*service, operands, word),
        _ => Type::ANY,
    }
}

/// The result's type for a call that leaves the unit, which may be a call of a native. Intrinsics
/// are typed only as `native` instructions.
pub(super) fn external_call_result(callee: &FunctionName, word: WordSize) -> Type {
    let native = NativeInfo::of(callee).filter(|native| native.intrinsic.is_none());
    native.map_or(Type::ANY, |native| native.declared_result(word))
}

/// What an operand must have been, given that the operation succeeded.
pub(super) fn required_kinds(operation: &Operation, position: usize) -> Kinds {
    match operation {
        Operation::Native(name) => {
            NativeInfo::of(name).map_or(Kinds::ALL, |native| native.operands[position])
        }
        Operation::ToFloat => Kinds::NUMBER,
        _ => Kinds::ALL,
    }
}

/// Whether an operation does more than return a result or fail.
pub(crate) fn has_effect(operation: &Operation) -> bool {
    match operation {
        Operation::Native(name) => !NativeInfo::of(name).is_some_and(NativeInfo::is_pure),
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
            NativeInfo::of(name).is_none_or(|native| native.can_fail(operands))
        }
        Operation::Service(Service::MatchStart) => !operands[0].is(Kinds::BIT_STRING),
        Operation::Service(Service::MatchInteger | Service::MatchBits | Service::MatchSkip) => {
            operands[3].integer().is_none_or(|flags| flags & bits::ENSURED == 0)
        }
        Operation::Service(service) => service.failure() != Failure::Never,
        Operation::ToFloat => !operands[0].is(Kinds::NUMBER) || operands[0].may_be_unbounded(),
        Operation::Float(FloatOperator::Negate | FloatOperator::Absolute) => false,
        Operation::Float(_) | Operation::NativeAttempt(_) | Operation::Call(_) => true,
        Operation::CheckExport(_) => true,
        _ => false,
    }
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
