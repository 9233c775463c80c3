//! What each operation of the SSA form takes, and how it can fail.

use joist_abi::bits::Segment;
use joist_abi::service::{Failure, Operands, Service};
use joist_abi::term::MAX_TUPLE_ARITY;

use super::{Checked, Violation, require, require_count};
use crate::Constant;
use crate::ssa::{Callee, FloatOperator, Function, Instruction, Operation, Representation};

pub(crate) fn failure(operation: &Operation) -> Failure {
    match operation {
        Operation::ToFloat | Operation::Float(_) | Operation::Native(_) | Operation::Call(_) => {
            Failure::Recorded
        }
        Operation::NativeAttempt(_) | Operation::CheckExport(_) => Failure::Silent,
        Operation::Service(service) => service.failure(),
        _ => Failure::Never,
    }
}

/// `None` for a direct call, whose callee's parameters decide.
pub(super) fn operand_representation(operation: &Operation) -> Option<Representation> {
    match operation {
        Operation::Call(Callee::Function(_)) => None,
        Operation::BoxFloat | Operation::Float(_) => Some(Representation::Float),
        _ => Some(Representation::Term),
    }
}

/// Checks the number of operands, and the numbers that are part of the operation.
pub(super) fn check_shape(function: &Function, instruction: &Instruction) -> Checked {
    use FloatOperator::{Absolute, Negate, SquareRoot};
    let Instruction { operation, operands, .. } = instruction;
    let wanted = match operation {
        Operation::MakeTuple => return check_arity(operands.len()),
        Operation::MakeFun(_) => return Ok(()),
        Operation::Call(callee) => return check_call(callee, operands.len()),
        Operation::Element(index) => {
            check_arity((*index as usize).saturating_add(1))?;
            1
        }
        Operation::Captured(index) => {
            require!(*index < u8::MAX.into(), "no fun captures more than 255 terms");
            1
        }
        Operation::UpdateTuple { arity, indices, .. } => {
            check_arity(*arity as usize)?;
            let inside = indices.iter().all(|index| index < arity);
            require!(inside, "an index lies outside a tuple of {arity} elements");
            1 + indices.len()
        }
        Operation::CheckExport(_) => 0,
        Operation::Head
        | Operation::Tail
        | Operation::Assume(_)
        | Operation::ToFloat
        | Operation::BoxFloat
        | Operation::Float(Negate | Absolute | SquareRoot) => 1,
        Operation::MakeCons | Operation::Float(_) => 2,
        Operation::Native(name) | Operation::NativeAttempt(name) => name.arity.into(),
        Operation::Service(service) => match service.operands() {
            Operands::Terms(count) => count,
            Operands::Variadic if *service == Service::BuildBits => {
                let first = operands.first().and_then(|&value| function.constant(value));
                1 + 2 * segment_count(first)?
            }
            Operands::Variadic => operands.len() | 1,
            Operands::Words(_) => {
                return Err(Violation::new(format!("`{operation}` belongs to the frame form")));
            }
        },
    };
    require_count(format_args!("`{operation}`"), wanted, operands.len())
}

pub(super) fn check_arity(arity: usize) -> Checked {
    require!(arity <= MAX_TUPLE_ARITY, "no tuple has more than {MAX_TUPLE_ARITY} elements");
    Ok(())
}

pub(super) fn check_call(callee: &Callee, operands: usize) -> Checked {
    let wanted = match callee {
        Callee::Function(name) | Callee::Export(name) => name.arity.into(),
        Callee::Fun => operands.clamp(1, usize::from(u8::MAX) + 1),
        Callee::Dynamic => operands.clamp(2, usize::from(u8::MAX) + 2),
    };
    require_count(format_args!("`{callee}`"), wanted, operands)
}

fn segment_count(description: Option<&Constant>) -> Checked<usize> {
    let valid = |code: &Constant| {
        let decoded = code.as_integer().and_then(|code| Some((code, Segment::decode(code)?)));
        decoded.is_some_and(|(code, segment)| segment.encode() == code && segment.unit <= 256)
    };
    match description {
        Some(Constant::Tuple(segments)) if segments.iter().all(valid) => Ok(segments.len()),
        _ => Err(Violation::new("`build_bits` needs a constant tuple of segments first".into())),
    }
}
