//! The arithmetic operators and the guard functions on numbers. Generated code handles small
//! integers itself and calls these for everything else.

use joist_term::number::{Integer, integer, to_float};

use super::bitwise::{Logic, combine, shift};
use super::exact::{self, Part};
use crate::prelude::*;

/// Declares each native together with a function, which match specifications call.
macro_rules! operators {
    ($($name:literal $arity:tt $function:ident($heap:ident, $($operand:ident),*) =>
        $body:expr;)*) => {$(
        #[inline(always)]
        pub fn $function<'p>($heap: Heap<'p>, $($operand: Term<'p>),*) -> NativeResult<'p> {
            $body
        }
        natives! { guard "erlang" $name $arity => $function; }
    )*};
}

operators! {
    "+" 2 add(heap, a, b) => arithmetic(heap, a, b, exact::add, |a, b| a + b);
    "-" 2 subtract(heap, a, b) => arithmetic(heap, a, b, exact::subtract, |a, b| a - b);
    "*" 2 multiply(heap, a, b) => arithmetic(heap, a, b, exact::multiply, |a, b| a * b);
    "/" 2 divide(heap, a, b) => on_floats(heap, a, b, |a, b| a / b);
    "div" 2 quotient(heap, a, b) => divide_integers(heap, a, b, Part::Quotient);
    "rem" 2 remainder(heap, a, b) => divide_integers(heap, a, b, Part::Remainder);
    "band" 2 and(heap, a, b) => logic(heap, a, b, Logic::And);
    "bor" 2 or(heap, a, b) => logic(heap, a, b, Logic::Or);
    "bxor" 2 xor(heap, a, b) => logic(heap, a, b, Logic::Xor);
    "bnot" 1 not(heap, a) => logic(heap, a, Term::small(-1), Logic::Xor);
    "bsl" 2 shift_left(heap, a, b) => or_system_limit(shift(heap, operand(a)?, operand(b)?));
    "bsr" 2 shift_right(heap, a, b) => or_system_limit(shift(heap, operand(a)?, -operand(b)?));
    "+" 1 plus(_heap, a) => if a.is_number() { Ok(a) } else { Err(Failure::Badarith) };
    "-" 1 minus(heap, a) => negate(heap, a).ok_or(Failure::Badarith);
    "abs" 1 absolute(heap, a) => magnitude(heap, a);
    "float" 1 float(heap, a) => Ok(heap.float(to_float(a).or_badarg()?));
    "trunc" 1 truncate(heap, a) => to_integer(heap, a, std::convert::identity);
    "round" 1 round(heap, a) => to_integer(heap, a, |it| joist_sys::math::round(it));
    "floor" 1 floor(heap, a) => to_integer(heap, a, f64::floor);
    "ceil" 1 ceiling(heap, a) => to_integer(heap, a, f64::ceil);
}

#[inline(always)]
pub fn finite(heap: Heap<'_>, value: f64) -> NativeResult<'_> {
    if value.is_finite() { Ok(heap.float(value)) } else { Err(Failure::Badarith) }
}

#[inline(always)]
fn operand(term: Term<'_>) -> Result<Integer<'_>, Failure<'_>> {
    Integer::new(term).ok_or(Failure::Badarith)
}

#[inline(always)]
fn or_system_limit(result: Option<Term<'_>>) -> NativeResult<'_> {
    result.ok_or(Failure::SystemLimit)
}

#[inline(always)]
fn arithmetic<'p>(
    heap: Heap<'p>,
    left: Term<'p>,
    right: Term<'p>,
    exact: impl FnOnce(Heap<'p>, Integer<'p>, Integer<'p>) -> Option<Term<'p>>,
    inexact: impl FnOnce(f64, f64) -> f64,
) -> NativeResult<'p> {
    if let Some(left) = Integer::new(left)
        && let Some(right) = Integer::new(right)
    {
        return or_system_limit(exact(heap, left, right));
    }
    on_floats(heap, left, right, inexact)
}

#[inline(always)]
fn on_floats<'p>(
    heap: Heap<'p>,
    left: Term<'p>,
    right: Term<'p>,
    operation: impl FnOnce(f64, f64) -> f64,
) -> NativeResult<'p> {
    let (left, right) = to_float(left).zip(to_float(right)).ok_or(Failure::Badarith)?;
    finite(heap, operation(left, right))
}

#[inline(always)]
fn divide_integers<'p>(
    heap: Heap<'p>,
    left: Term<'p>,
    right: Term<'p>,
    part: Part,
) -> NativeResult<'p> {
    if right == Term::small(0) {
        return Err(Failure::Badarith);
    }
    or_system_limit(exact::divide(heap, operand(left)?, operand(right)?, part))
}

#[inline(always)]
fn logic<'p>(heap: Heap<'p>, left: Term<'p>, right: Term<'p>, logic: Logic) -> NativeResult<'p> {
    or_system_limit(combine(heap, operand(left)?, operand(right)?, logic))
}

#[inline]
fn negate<'p>(heap: Heap<'p>, number: Term<'p>) -> Option<Term<'p>> {
    if let Some(small) = number.as_small() {
        return Some(heap.integer(-small));
    }
    match number.as_big() {
        Some(big) => integer::from_magnitude(heap, !big.negative, big.limbs),
        None => Some(heap.float(-number.as_float()?)),
    }
}

fn magnitude<'p>(heap: Heap<'p>, number: Term<'p>) -> NativeResult<'p> {
    let negative = match Integer::new(number) {
        Some(integer) => integer.negative,
        None => number.as_float().or_badarg()?.is_sign_negative(),
    };
    if negative { negate(heap, number).or_badarg() } else { Ok(number) }
}

#[inline(always)]
fn to_integer<'p>(heap: Heap<'p>, number: Term<'p>, round: fn(f64) -> f64) -> NativeResult<'p> {
    match number.as_float() {
        Some(value) => Ok(integer::from_float(heap, round(value))),
        None => number.is_integer().then_some(number).or_badarg(),
    }
}
