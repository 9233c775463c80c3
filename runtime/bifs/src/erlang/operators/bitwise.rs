//! Bitwise operations and shifts, which treat an integer as its two's complement. `None` stands
//! for a result that is too large.

use joist_term::number::integer::{Integer, LIMB_BITS, compute, from_double, from_signed};
use joist_term::number::limbs;
use joist_term::number::limbs::{Double, Limb};

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Xor,
}

impl Logic {
    #[inline(always)]
    fn apply<T>(self, left: T, right: T) -> T
    where
        T: std::ops::BitAnd<Output = T>
            + std::ops::BitOr<Output = T>
            + std::ops::BitXor<Output = T>,
    {
        match self {
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
        }
    }
}

#[inline(always)]
pub fn combine<'p>(
    heap: Heap<'p>,
    left: Integer<'_>,
    right: Integer<'_>,
    logic: Logic,
) -> Option<Term<'p>> {
    let is_mask = |operand: Integer<'_>| !operand.negative && operand.limb().is_some();
    let is_one_limb = match logic {
        Logic::And => is_mask(left) || is_mask(right),
        _ => is_mask(left) && is_mask(right),
    };
    if is_one_limb {
        return Some(from_double(
            heap,
            false,
            logic.apply(left.wrapped(), right.wrapped()) as Double,
        ));
    }
    combine_long(heap, left, right, logic)
}

fn combine_long<'p>(
    heap: Heap<'p>,
    left: Integer<'_>,
    right: Integer<'_>,
    logic: Logic,
) -> Option<Term<'p>> {
    if let Some((left, right)) = left.signed().zip(right.signed()) {
        return Some(from_signed(heap, logic.apply(left, right)));
    }
    let negative = logic.apply(left.negative, right.negative);
    let mut length = left.magnitude().len().max(right.magnitude().len()) + usize::from(negative);
    for mask in [left, right].iter().filter(|operand| logic == Logic::And && !operand.negative) {
        length = length.min(mask.magnitude().len());
    }
    compute(heap, negative, length, |out| {
        let pairs = left.twos_complement().zip(right.twos_complement());
        out.iter_mut().zip(pairs).for_each(|(out, (left, right))| *out = logic.apply(left, right));
        if negative {
            limbs::negate(out);
        }
    })
}

/// Shifts to the left, or with a negative count to the right.
#[inline(always)]
pub fn shift<'p>(heap: Heap<'p>, value: Integer<'_>, count: Integer<'_>) -> Option<Term<'p>> {
    let bits = count.limb().unwrap_or(Limb::MAX);
    let magnitude = match (count.negative, value.limb(), value.double()) {
        (false, Some(limb), _) if bits <= LIMB_BITS => (limb as Double) << bits,
        (true, _, Some(double)) if bits < 2 * LIMB_BITS && !value.negative => double >> bits,
        (false, ..) => return shift_left(heap, value, bits),
        (true, ..) => return shift_right(heap, value, bits),
    };
    Some(from_double(heap, value.negative, magnitude))
}

fn shift_left<'p>(heap: Heap<'p>, value: Integer<'_>, bits: usize) -> Option<Term<'p>> {
    let (magnitude, whole) = (value.magnitude(), bits / LIMB_BITS);
    if magnitude.is_empty() {
        return Some(Term::small(0));
    }
    compute(heap, value.negative, whole + magnitude.len() + 1, |out| {
        let out = &mut out[whole..];
        out[magnitude.len()] = limbs::shift_left(out, magnitude, (bits % LIMB_BITS) as u32);
    })
}

fn shift_right<'p>(heap: Heap<'p>, value: Integer<'_>, bits: usize) -> Option<Term<'p>> {
    let split = value.magnitude().split_at_checked(bits / LIMB_BITS);
    let Some((dropped, kept @ [lowest, ..])) = split else {
        return Some(Term::small(-isize::from(value.negative)));
    };
    let bits = (bits % LIMB_BITS) as u32;
    // The result is rounded downwards, which for a negative value is away from zero.
    let grows =
        value.negative && (lowest.trailing_zeros() < bits || !limbs::trim(dropped).is_empty());
    compute(heap, value.negative, kept.len() + usize::from(grows), |out| {
        limbs::shift_right(&mut out[..kept.len()], kept, bits);
        if grows {
            limbs::increment(out);
        }
    })
}
