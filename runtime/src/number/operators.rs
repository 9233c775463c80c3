//! The arithmetic operators and the guard functions on numbers. Generated code handles small
//! integers itself and calls these for everything else.

use super::bitwise::{Logic, combine, shift};
use super::exact::{self, Part};
use super::integer::{self, Integer};
use crate::prelude::*;

natives! {
    leaf "erlang" "+" 2 => |process, a, b| arithmetic(process, a, b, exact::add, |a, b| a + b);
    leaf "erlang" "-" 2 => |process, a, b| arithmetic(process, a, b, exact::subtract, |a, b| a - b);
    leaf "erlang" "*" 2 => |process, a, b| arithmetic(process, a, b, exact::multiply, |a, b| a * b);
    leaf "erlang" "/" 2 => |process, a, b| on_floats(process, a, b, |a, b| a / b);
    leaf "erlang" "div" 2 => |process, a, b| divide(process, a, b, Part::Quotient);
    leaf "erlang" "rem" 2 => |process, a, b| divide(process, a, b, Part::Remainder);
    leaf "erlang" "band" 2 => |process, a, b| logic(process, a, b, Logic::And);
    leaf "erlang" "bor" 2 => |process, a, b| logic(process, a, b, Logic::Or);
    leaf "erlang" "bxor" 2 => |process, a, b| logic(process, a, b, Logic::Xor);
    leaf "erlang" "bnot" 1 => |process, a| logic(process, a, Term::small(-1), Logic::Xor);
    leaf "erlang" "bsl" 2 => |process, a, b| limited(shift(process, operand(a)?, operand(b)?));
    leaf "erlang" "bsr" 2 => |process, a, b| limited(shift(process, operand(a)?, -operand(b)?));
    leaf "erlang" "+" 1 => |_, a| if a.is_number() { Ok(a) } else { Err(Failure::Badarith) };
    leaf "erlang" "-" 1 => |process, a| negate(process, a).ok_or(Failure::Badarith);
    leaf "erlang" "abs" 1 => absolute;
    leaf "erlang" "float" 1 => |process, a| Ok(process.float(to_float(a).or_badarg()?));
    leaf "erlang" "trunc" 1 => |process, a| to_integer(process, a, std::convert::identity);
    leaf "erlang" "round" 1 => |process, a| to_integer(process, a, f64::round);
    leaf "erlang" "floor" 1 => |process, a| to_integer(process, a, f64::floor);
    leaf "erlang" "ceil" 1 => |process, a| to_integer(process, a, f64::ceil);
}

services! {
    words "to_float"(process, number, address) => {
        // SAFETY: generated code passes a term, and the address of eight bytes for the result.
        unsafe {
            let value = to_float(Term::from_word(number));
            value.map(|value| (address as *mut f64).write_unaligned(value))
        }
    };
}

/// The value of a number, unless it is too large for a float.
#[inline(always)]
pub fn to_float(number: Term<'_>) -> Option<f64> {
    if let Some(small) = number.as_small() {
        return Some(small as f64);
    }
    number
        .as_float()
        .or_else(|| Some(Integer::new(number)?.to_float()).filter(|big| big.is_finite()))
}

#[inline(always)]
pub fn finite(heap: &Heap, value: f64) -> NativeResult<'_> {
    if value.is_finite() { Ok(heap.float(value)) } else { Err(Failure::Badarith) }
}

#[inline(always)]
fn operand(term: Term<'_>) -> Result<Integer<'_>, Failure<'_>> {
    Integer::new(term).ok_or(Failure::Badarith)
}

#[inline(always)]
fn limited(result: Option<Term<'_>>) -> NativeResult<'_> {
    result.ok_or(Failure::SystemLimit)
}

#[inline(always)]
fn arithmetic<'p>(
    heap: &'p Heap,
    left: Term<'p>,
    right: Term<'p>,
    exact: impl FnOnce(&'p Heap, Integer<'p>, Integer<'p>) -> Option<Term<'p>>,
    inexact: impl FnOnce(f64, f64) -> f64,
) -> NativeResult<'p> {
    if let Some(left) = Integer::new(left)
        && let Some(right) = Integer::new(right)
    {
        return limited(exact(heap, left, right));
    }
    on_floats(heap, left, right, inexact)
}

#[inline(always)]
fn on_floats<'p>(
    heap: &'p Heap,
    left: Term<'p>,
    right: Term<'p>,
    operation: impl FnOnce(f64, f64) -> f64,
) -> NativeResult<'p> {
    let (left, right) = to_float(left).zip(to_float(right)).ok_or(Failure::Badarith)?;
    finite(heap, operation(left, right))
}

#[inline(always)]
fn divide<'p>(heap: &'p Heap, left: Term<'p>, right: Term<'p>, part: Part) -> NativeResult<'p> {
    if right == Term::small(0) {
        return Err(Failure::Badarith);
    }
    limited(exact::divide(heap, operand(left)?, operand(right)?, part))
}

#[inline(always)]
fn logic<'p>(heap: &'p Heap, left: Term<'p>, right: Term<'p>, logic: Logic) -> NativeResult<'p> {
    limited(combine(heap, operand(left)?, operand(right)?, logic))
}

#[inline]
fn negate<'p>(heap: &'p Heap, number: Term<'p>) -> Option<Term<'p>> {
    if let Some(small) = number.as_small() {
        return Some(heap.integer(-small));
    }
    match number.as_big() {
        Some(big) => integer::from_magnitude(heap, !big.negative, big.limbs),
        None => Some(heap.float(-number.as_float()?)),
    }
}

fn absolute<'p>(process: &'p Process, number: Term<'p>) -> NativeResult<'p> {
    let negative = match Integer::new(number) {
        Some(integer) => integer.negative,
        None => number.as_float().or_badarg()?.is_sign_negative(),
    };
    if negative { negate(process, number).or_badarg() } else { Ok(number) }
}

#[inline(always)]
fn to_integer<'p>(heap: &'p Heap, number: Term<'p>, round: fn(f64) -> f64) -> NativeResult<'p> {
    match number.as_float() {
        Some(value) => Ok(integer::from_float(heap, round(value))),
        None => number.is_integer().then_some(number).or_badarg(),
    }
}
