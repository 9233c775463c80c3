//! Constant folding, for `simplify` and `simplify_cfg`.

use crate::Constant;
use crate::natives::{Arithmetic, Intrinsic};
use crate::ssa::{Edge, Function, Operation, Terminator, Test, Value};
use crate::types::{Type, fold_test};

/// The tail of a longer list is not folded, since each fold copies the rest into a new literal.
const MAX_FOLDED_LIST: usize = 4;

/// The edge that a terminator takes, if constant operands determine it.
pub(super) fn fold_terminator<'t>(
    function: &Function,
    terminator: &'t Terminator,
    operands: &[Value],
) -> Option<&'t Edge> {
    match terminator {
        Terminator::Jump(edge) => Some(edge),
        Terminator::Branch { test, then, otherwise, .. } => {
            let constants: Vec<&Constant> = operands
                .iter()
                .map(|&operand| function.constant(operand))
                .collect::<Option<_>>()?;
            let passed = match (test, &constants[..]) {
                (Test::Identical, [left, right]) => left == right,
                _ => fold_test(
                    *test,
                    &constants.into_iter().map(Type::of_constant).collect::<Vec<_>>(),
                )?,
            };
            Some(if passed { then } else { otherwise })
        }
        Terminator::Switch { cases, default, .. } => {
            let subject = function.constant(operands[0])?;
            Some(cases.iter().find(|case| case.0 == *subject).map_or(default, |case| &case.1))
        }
        _ => None,
    }
}

/// The result of an operation on constants, where that is cheap to compute and to store.
pub(super) fn evaluate(
    function: &Function,
    operation: &Operation,
    operands: &[Value],
) -> Option<Constant> {
    let operand = |position: usize| function.constant(*operands.get(position)?);
    match (operation, operand(0)?) {
        (Operation::Element(index), Constant::Tuple(elements)) => {
            elements.get(*index as usize).cloned()
        }
        (Operation::Head, Constant::List(elements, _)) => elements.first().cloned(),
        (Operation::Tail, Constant::List(elements, tail)) if elements.len() <= MAX_FOLDED_LIST => {
            Some(Constant::list(elements[1..].to_vec(), (**tail).clone()))
        }
        (Operation::Native(name), Constant::Integer(left)) => match Intrinsic::of(name)? {
            Intrinsic::Arithmetic(operator) => {
                arithmetic(operator, *left, operand(1)?.as_integer()?).map(Constant::Integer)
            }
            _ => None,
        },
        _ => None,
    }
}

fn arithmetic(operator: Arithmetic, left: i64, right: i64) -> Option<i64> {
    let count = || u32::try_from(right).ok();
    match operator {
        Arithmetic::Add => left.checked_add(right),
        Arithmetic::Subtract => left.checked_sub(right),
        Arithmetic::Multiply => left.checked_mul(right),
        Arithmetic::Divide => left.checked_div(right),
        Arithmetic::Remainder => left.checked_rem(right),
        Arithmetic::And => Some(left & right),
        Arithmetic::Or => Some(left | right),
        Arithmetic::Xor => Some(left ^ right),
        Arithmetic::ShiftLeft => left.checked_mul(2_i64.checked_pow(count()?)?),
        Arithmetic::ShiftRight => left.checked_shr(count()?),
    }
}
