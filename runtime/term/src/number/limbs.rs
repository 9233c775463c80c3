//! Arithmetic on magnitudes: slices of limbs, least significant first.
//!
//! Results go into a slice that the caller provides, so that they can be computed straight into a
//! heap. Operands have no leading zero; results may.

use std::cmp::Ordering;

pub type Limb = usize;

#[cfg(target_pointer_width = "64")]
pub type Double = u128;
#[cfg(target_pointer_width = "32")]
pub type Double = u64;

/// Carries stay in the processor's flag across this many limbs.
const UNROLL: usize = 8;

#[inline]
pub fn join(high: Limb, low: Limb) -> Double {
    (high as Double) << Limb::BITS | low as Double
}

/// The high and the low limb.
#[inline]
pub fn split(value: Double) -> (Limb, Limb) {
    ((value >> Limb::BITS) as Limb, value as Limb)
}

/// The limbs without their leading zeros.
#[inline]
pub fn trim(limbs: &[Limb]) -> &[Limb] {
    &limbs[..limbs.iter().rposition(|&limb| limb != 0).map_or(0, |top| top + 1)]
}

#[inline]
pub fn compare(left: &[Limb], right: &[Limb]) -> Ordering {
    left.len().cmp(&right.len()).then_with(|| left.iter().rev().cmp(right.iter().rev()))
}

/// The position of the highest set bit, counted from one.
pub fn bit_length(limbs: &[Limb]) -> usize {
    limbs.last().map_or(0, |top| limbs.len() * Limb::BITS as usize - top.leading_zeros() as usize)
}

/// Applies a carrying operation to `long` and `short`, which is padded with zeros.
#[inline(always)]
fn ripple(
    out: &mut [Limb],
    long: &[Limb],
    short: &[Limb],
    step: impl Fn(Limb, Limb, bool) -> (Limb, bool),
) -> bool {
    let (out, out_high) = out[..long.len()].split_at_mut(short.len());
    let (long, long_high) = long.split_at(short.len());
    let (out_blocks, out_rest) = out.as_chunks_mut::<UNROLL>();
    let (long_blocks, long_rest) = long.as_chunks::<UNROLL>();
    let (short_blocks, short_rest) = short.as_chunks::<UNROLL>();
    let mut carry = false;
    for ((out, long), short) in out_blocks.iter_mut().zip(long_blocks).zip(short_blocks) {
        for index in 0..UNROLL {
            (out[index], carry) = step(long[index], short[index], carry);
        }
    }
    for ((out, &long), &short) in out_rest.iter_mut().zip(long_rest).zip(short_rest) {
        (*out, carry) = step(long, short, carry);
    }
    for (out, &long) in out_high.iter_mut().zip(long_high) {
        (*out, carry) = step(long, 0, carry);
    }
    carry
}

/// `out` has one limb more than `long`.
pub fn add(out: &mut [Limb], long: &[Limb], short: &[Limb]) {
    out[long.len()] = Limb::from(ripple(out, long, short, Limb::carrying_add));
}

/// `out` is as long as `larger`.
pub fn subtract(out: &mut [Limb], larger: &[Limb], smaller: &[Limb]) {
    ripple(out, larger, smaller, Limb::borrowing_sub);
}

/// Adds one, and tells whether that carried out of the top.
pub fn increment(limbs: &mut [Limb]) -> bool {
    limbs.iter_mut().all(|limb| {
        *limb = limb.wrapping_add(1);
        *limb == 0
    })
}

/// Takes the two's complement.
pub fn negate(limbs: &mut [Limb]) {
    limbs.iter_mut().for_each(|limb| *limb = !*limb);
    increment(limbs);
}

/// One row of a product: sets `out` to `limbs * factor`, plus its old value if `ACCUMULATE`, and
/// gives the limb that carries out. A block's products come first, because a multiplication
/// overwrites the carry flag that the sums pass along.
#[inline(always)]
fn product_row<const ACCUMULATE: bool>(out: &mut [Limb], limbs: &[Limb], factor: Limb) -> Limb {
    const BLOCK: usize = 4;
    let (out_blocks, out_rest) = out[..limbs.len()].as_chunks_mut::<BLOCK>();
    let (blocks, rest) = limbs.as_chunks::<BLOCK>();
    let mut high = 0;
    for (out, block) in out_blocks.iter_mut().zip(blocks) {
        let products = block.map(|limb| limb.carrying_mul(factor, 0));
        let mut sums = [0; BLOCK];
        let mut carry = false;
        for (sum, (low, next_high)) in sums.iter_mut().zip(products) {
            (*sum, carry) = low.carrying_add(high, carry);
            high = next_high;
        }
        high += Limb::from(carry);
        if ACCUMULATE {
            carry = false;
            for (sum, old) in sums.iter_mut().zip(*out) {
                (*sum, carry) = sum.carrying_add(old, carry);
            }
            high += Limb::from(carry);
        }
        *out = sums;
    }
    for (out, limb) in out_rest.iter_mut().zip(rest) {
        (*out, high) = limb.carrying_mul_add(factor, high, if ACCUMULATE { *out } else { 0 });
    }
    high
}

/// Schoolbook multiplication. `out` is as long as both operands together, and neither is zero.
pub fn multiply(out: &mut [Limb], long: &[Limb], short: &[Limb]) {
    out[long.len()] = product_row::<false>(out, long, short[0]);
    for (row, &factor) in short.iter().enumerate().skip(1) {
        out[row + long.len()] = product_row::<true>(&mut out[row..], long, factor);
    }
}

/// Shifts by less than a limb, and gives the bits that leave the top.
pub fn shift_left(out: &mut [Limb], limbs: &[Limb], bits: u32) -> Limb {
    let mut below = 0;
    for (out, &limb) in out.iter_mut().zip(limbs) {
        *out = split(join(limb, below) << (bits % Limb::BITS)).0;
        below = limb;
    }
    split((below as Double) << (bits % Limb::BITS)).0
}

/// Shifts by less than a limb.
pub fn shift_right(out: &mut [Limb], limbs: &[Limb], bits: u32) {
    let mut above = 0;
    for (out, &limb) in out.iter_mut().zip(limbs).rev() {
        *out = (join(above, limb) >> (bits % Limb::BITS)) as Limb;
        above = limb;
    }
}

/// Divides by a limb whose top bit is set, with two multiplications in place of a division
/// (Möller and Granlund, "Improved division by invariant integers").
#[derive(Clone, Copy)]
struct Reciprocal {
    divisor: Limb,
    inverse: Limb,
}

impl Reciprocal {
    fn new(divisor: Limb) -> Self {
        Self { divisor, inverse: (join(!divisor, Limb::MAX) / divisor as Double) as Limb }
    }

    /// The quotient and remainder of two limbs, of which `high` is less than the divisor.
    #[inline(always)]
    fn divide(self, high: Limb, low: Limb) -> (Limb, Limb) {
        let (estimate, fraction) = split(high as Double * self.inverse as Double + join(high, low));
        let estimate = estimate.wrapping_add(1);
        let remainder = low.wrapping_sub(estimate.wrapping_mul(self.divisor));
        let too_large = remainder > fraction;
        let quotient = estimate.wrapping_sub(Limb::from(too_large));
        let remainder = std::hint::select_unpredictable(
            too_large,
            remainder.wrapping_add(self.divisor),
            remainder,
        );
        if remainder >= self.divisor {
            std::hint::cold_path();
            return (quotient + 1, remainder - self.divisor);
        }
        (quotient, remainder)
    }
}

/// Divides by one limb and gives the remainder. `store` receives each limb of the quotient with
/// its index.
#[inline(always)]
pub fn divide_by_limb(limbs: &[Limb], divisor: Limb, mut store: impl FnMut(usize, Limb)) -> Limb {
    let shift = divisor.leading_zeros() % Limb::BITS;
    let reciprocal = Reciprocal::new(divisor << shift);
    let mut remainder = 0;
    for (index, &limb) in limbs.iter().enumerate().rev() {
        let (high, low) = split((limb as Double) << shift);
        let quotient;
        (quotient, remainder) = reciprocal.divide(remainder | high, low);
        store(index, quotient);
    }
    remainder >> shift
}

/// The quotient, if the two leading limbs of `dividend` decide it. They nearly always do when the
/// operands are of about one size.
pub fn short_quotient(dividend: &[Limb], divisor: &[Limb]) -> Option<Double> {
    let position = dividend.len().checked_sub(2)?;
    let leading = join(dividend[position + 1], dividend[position]);
    let below = join(divisor.get(position + 1).copied().unwrap_or(0), *divisor.get(position)?);
    let at_most = leading / below;
    (leading / below.checked_add(1)? == at_most).then_some(at_most)
}

/// Long division (Knuth's algorithm D) by two limbs or more, with the divisor's top bit set.
///
/// `work` holds the dividend, shifted as the divisor was and with one limb for the overflow. It is
/// left with the remainder in its low `divisor.len()` limbs and the quotient above them.
pub fn divide(work: &mut [Limb], divisor: &[Limb]) {
    let length = divisor.len();
    let (top, second) = (divisor[length - 1], divisor[length - 2]);
    let reciprocal = Reciprocal::new(top);
    for position in (0..work.len() - length).rev() {
        let (window, above) = work[position..].split_at_mut(length);
        let mut digit = Limb::MAX;
        if above[0] < top {
            let remainder;
            (digit, remainder) = reciprocal.divide(above[0], window[length - 1]);
            if digit as Double * second as Double > join(remainder, window[length - 2]) {
                digit -= 1;
            }
        }
        let mut borrow = 0;
        for (limb, factor) in window.iter_mut().zip(divisor) {
            let (low, high) = factor.carrying_mul(digit, borrow);
            let borrowed;
            (*limb, borrowed) = limb.overflowing_sub(low);
            borrow = high + Limb::from(borrowed);
        }
        // The estimate is never too small, and at most two too large.
        let mut deficit = borrow - above[0];
        while deficit != 0 {
            let mut carry = false;
            for (limb, &addend) in window.iter_mut().zip(divisor) {
                (*limb, carry) = limb.carrying_add(addend, carry);
            }
            deficit -= Limb::from(carry);
            digit -= 1;
        }
        above[0] = digit;
    }
}

#[cfg(test)]
mod tests {
    use dashu_int::UBig;
    use proptest::prelude::*;

    use super::*;

    fn big(limbs: &[Limb]) -> UBig {
        limbs.iter().rev().fold(UBig::ZERO, |high, &limb| (high << Limb::BITS as usize) + limb)
    }

    /// Favours extreme limbs, since only they reach the correction steps of a division.
    fn magnitude() -> impl Strategy<Value = Vec<Limb>> {
        let half = 1 << (Limb::BITS - 1);
        let extremes = proptest::sample::select(vec![0, 1, half - 1, half, !1, Limb::MAX]);
        let limbs = proptest::collection::vec(prop_oneof![extremes, any::<Limb>()], 1..20);
        limbs.prop_map(|limbs| trim(&limbs).to_vec()).prop_filter("zero", |limbs| !limbs.is_empty())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: if cfg!(miri) { 8 } else { 2000 },
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn agrees_with_another_implementation(one in magnitude(), other in magnitude()) {
            let (a, b) = if compare(&one, &other).is_ge() { (one, other) } else { (other, one) };
            let mut out = vec![!0; a.len() + b.len()];
            multiply(&mut out, &a, &b);
            prop_assert_eq!(big(&out), big(&a) * big(&b));
            add(&mut out, &a, &b);
            prop_assert_eq!(big(&out[..=a.len()]), big(&a) + big(&b));
            subtract(&mut out, &a, &b);
            prop_assert_eq!(big(&out[..a.len()]), big(&a) - big(&b));

            let top = b[b.len() - 1];
            let remainder = divide_by_limb(&a, top, |index, limb| out[index] = limb);
            prop_assert_eq!(big(&out[..a.len()]), big(&a) / top);
            prop_assert_eq!(remainder, big(&a) % top);
            if let Some(quotient) = short_quotient(&a, &b) {
                prop_assert_eq!(UBig::from(quotient), big(&a) / big(&b));
            }
            if b.len() > 1 {
                let shift = top.leading_zeros();
                let (mut work, mut divisor) = (vec![0; a.len() + 1], vec![0; b.len()]);
                work[a.len()] = shift_left(&mut work, &a, shift);
                shift_left(&mut divisor, &b, shift);
                divide(&mut work, &divisor);
                prop_assert_eq!(big(&work[b.len()..]), big(&a) / big(&b));
                shift_right(&mut divisor, &work[..b.len()], shift);
                prop_assert_eq!(big(&divisor), big(&a) % big(&b));
            }
        }
    }
}
