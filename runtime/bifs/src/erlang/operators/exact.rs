//! Addition, subtraction, multiplication and division of integers of any size. `None` means that
//! the result is too large.
//!
//! Operands of one limb, as in 64-bit hash functions, take inlined paths. Middle sizes are computed
//! directly on the heap, and `dashu-int` handles the largest.

use joist_term::number::integer::{
    Integer, Scratch, compute, from_double, from_magnitude, from_signed,
};
use joist_term::number::limbs::{Double, Limb};
use joist_term::number::{integer, limbs};

use crate::prelude::*;

/// From about this many limbs in the shorter operand, `dashu-int` is faster than schoolbook
/// methods.
const SCHOOLBOOK_LIMBS: usize = 48;

#[inline(always)]
pub fn add<'p>(heap: Heap<'p>, left: Integer<'_>, right: Integer<'_>) -> Option<Term<'p>> {
    match left.signed().zip(right.signed()) {
        Some((left, right)) => Some(from_signed(heap, left + right)),
        None => add_long(heap, left, right),
    }
}

#[inline(always)]
pub fn subtract<'p>(heap: Heap<'p>, left: Integer<'_>, right: Integer<'_>) -> Option<Term<'p>> {
    add(heap, left, -right)
}

fn add_long<'p>(heap: Heap<'p>, left: Integer<'_>, right: Integer<'_>) -> Option<Term<'p>> {
    let is_ordered = limbs::compare(left.magnitude(), right.magnitude()).is_ge();
    let (larger, smaller) = if is_ordered { (left, right) } else { (right, left) };
    let (long, short) = (larger.magnitude(), smaller.magnitude());
    if larger.negative == smaller.negative {
        compute(heap, larger.negative, long.len() + 1, |out| limbs::add(out, long, short))
    } else {
        compute(heap, larger.negative, long.len(), |out| limbs::subtract(out, long, short))
    }
}

#[inline(always)]
pub fn multiply<'p>(heap: Heap<'p>, left: Integer<'_>, right: Integer<'_>) -> Option<Term<'p>> {
    let negative = left.negative != right.negative;
    match left.limb().zip(right.limb()) {
        Some((left, right)) => Some(from_double(heap, negative, left as Double * right as Double)),
        None => multiply_long(heap, negative, left.magnitude(), right.magnitude()),
    }
}

fn multiply_long<'p>(
    heap: Heap<'p>,
    negative: bool,
    left: &[Limb],
    right: &[Limb],
) -> Option<Term<'p>> {
    let (long, short) = if left.len() >= right.len() { (left, right) } else { (right, left) };
    if short.is_empty() {
        return Some(Term::small(0));
    }
    integer::charge(heap, long.len() * (short.len() - 1).min(SCHOOLBOOK_LIMBS));
    compute(heap, negative, long.len() + short.len(), |out| {
        if short.len() < SCHOOLBOOK_LIMBS {
            return limbs::multiply(out, long, short);
        }
        let factor = integer::to_dashu(long);
        let product = if long == short { factor.sqr() } else { factor * integer::to_dashu(short) };
        out.iter_mut().zip(integer::from_dashu(&product)).for_each(|(out, limb)| *out = limb);
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Quotient,
    Remainder,
}

/// Rounds towards zero. The divisor is not zero.
#[inline(always)]
pub fn divide<'p>(
    heap: Heap<'p>,
    left: Integer<'_>,
    right: Integer<'_>,
    part: Part,
) -> Option<Term<'p>> {
    let negative = left.negative != (right.negative && part == Part::Quotient);
    let magnitude = match (left.double().zip(right.double()), part) {
        (Some((left, right)), Part::Quotient) => left / right,
        (Some((left, right)), Part::Remainder) => left % right,
        (None, _) => return divide_long(heap, negative, left.magnitude(), right.magnitude(), part),
    };
    Some(from_double(heap, negative, magnitude))
}

fn divide_long<'p>(
    heap: Heap<'p>,
    negative: bool,
    dividend: &[Limb],
    divisor: &[Limb],
    part: Part,
) -> Option<Term<'p>> {
    let Some(excess) = dividend.len().checked_sub(divisor.len()) else {
        return from_magnitude(heap, negative, if part == Part::Quotient { &[] } else { dividend });
    };
    if part == Part::Quotient
        && let Some(quotient) = limbs::short_quotient(dividend, divisor)
    {
        return Some(from_double(heap, negative, quotient));
    }
    let shorter = divisor.len().min(excess + 1);
    integer::charge(heap, dividend.len() * shorter.min(SCHOOLBOOK_LIMBS));
    match (divisor, part) {
        (&[divisor], Part::Quotient) => compute(heap, negative, dividend.len(), |out| {
            limbs::divide_by_limb(dividend, divisor, |index, limb| out[index] = limb);
        }),
        (&[divisor], Part::Remainder) => {
            let remainder = limbs::divide_by_limb(dividend, divisor, |_, _| {});
            Some(from_double(heap, negative, remainder as Double))
        }
        _ if shorter >= 2 * SCHOOLBOOK_LIMBS => {
            let (left, right) = (integer::to_dashu(dividend), integer::to_dashu(divisor));
            let result = if part == Part::Quotient { left / right } else { left % right };
            from_magnitude(heap, negative, &integer::from_dashu(&result))
        }
        _ => {
            let shift = divisor[divisor.len() - 1].leading_zeros();
            let mut scratch = Scratch::from_elem(0, divisor.len() + dividend.len() + 1);
            let (shifted, work) = scratch.split_at_mut(divisor.len());
            limbs::shift_left(shifted, divisor, shift);
            work[dividend.len()] = limbs::shift_left(work, dividend, shift);
            limbs::divide(work, shifted);
            let (remainder, quotient) = work.split_at(divisor.len());
            if part == Part::Quotient {
                return from_magnitude(heap, negative, quotient);
            }
            compute(heap, negative, remainder.len(), |out| {
                limbs::shift_right(out, remainder, shift)
            })
        }
    }
}
