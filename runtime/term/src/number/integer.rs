//! Integers of any size as a sign and a magnitude, and their conversions to bytes and floats.

use dashu_int::UBig;
use smallvec::SmallVec;

use super::limbs::{self, Double, Limb};
use crate::heap::Heap;
use crate::repr::Term;

/// Holds any sum of two integers of one limb.
#[cfg(target_pointer_width = "64")]
pub type Signed = i128;
#[cfg(target_pointer_width = "32")]
pub type Signed = i64;

pub const LIMB_BITS: usize = Limb::BITS as usize;
const LIMB_BYTES: usize = size_of::<Limb>();

/// OTP's limit on a magnitude.
pub const MAX_BITS: usize = 65535 * 64;
pub const MAX_LIMBS: usize = MAX_BITS / LIMB_BITS;

/// How many operations on limbs count as one reduction.
const WORK_PER_REDUCTION: usize = 16;

/// Room for intermediate limbs. Cryptographic sizes need no allocation.
pub type Scratch = SmallVec<[Limb; 128]>;

#[derive(Clone, Copy)]
pub struct Integer<'p> {
    pub negative: bool,
    small: Limb,
    /// Empty for a small integer.
    big: &'p [Limb],
}

impl<'p> Integer<'p> {
    #[inline(always)]
    pub fn new(term: Term<'p>) -> Option<Self> {
        Some(match term.as_small() {
            Some(value) => Self { negative: value < 0, small: value.unsigned_abs(), big: &[] },
            None => {
                let big = term.as_big()?;
                Self { negative: big.negative, small: 0, big: big.limbs }
            }
        })
    }

    /// Empty for zero.
    #[inline(always)]
    pub fn magnitude(&self) -> &[Limb] {
        if self.small == 0 { self.big } else { std::slice::from_ref(&self.small) }
    }

    /// The magnitude, if it has at most two limbs.
    #[inline(always)]
    pub fn double(self) -> Option<Double> {
        match *self.big {
            [] => Some(self.small as Double),
            [low] => Some(low as Double),
            [low, high] => Some(limbs::join(high, low)),
            _ => None,
        }
    }

    /// The magnitude, if it has at most one limb.
    #[inline(always)]
    pub fn limb(self) -> Option<Limb> {
        (self.big.len() <= 1).then(|| self.low_limb())
    }

    #[inline(always)]
    fn low_limb(self) -> Limb {
        self.big.first().copied().unwrap_or(self.small)
    }

    /// The value, if the magnitude has at most one limb.
    #[inline(always)]
    pub fn signed(self) -> Option<Signed> {
        self.limb().map(|limb| if self.negative { -(limb as Signed) } else { limb as Signed })
    }

    /// The lowest limb of the two's complement.
    #[inline(always)]
    pub fn wrapped(self) -> Limb {
        if self.negative { self.low_limb().wrapping_neg() } else { self.low_limb() }
    }

    /// The limbs of the two's complement, sign-extended for ever.
    #[inline]
    pub fn twos_complement(&self) -> impl Iterator<Item = Limb> {
        let (flip, mut carry) = (if self.negative { Limb::MAX } else { 0 }, self.negative);
        self.magnitude().iter().copied().chain(std::iter::repeat(0)).map(move |limb| {
            let complement;
            (complement, carry) = (limb ^ flip).overflowing_add(carry.into());
            complement
        })
    }

    /// The position of the magnitude's highest set bit, counted from one.
    pub fn bit_length(self) -> usize {
        limbs::bit_length(self.magnitude())
    }

    /// The magnitude's bytes, least significant first, with no leading zero.
    pub fn to_le_bytes(self) -> Vec<u8> {
        let bytes = self.magnitude().iter().flat_map(|limb| limb.to_le_bytes());
        bytes.take(self.bit_length().div_ceil(8)).collect()
    }

    /// Rounds after each limb, as OTP does. The result may be infinite.
    pub fn to_float(self) -> f64 {
        let base = Limb::MAX as f64 + 1.0;
        let size = self.magnitude().iter().rfold(0.0, |high, &limb| high * base + limb as f64);
        if self.negative { -size } else { size }
    }
}

/// The result may be a negative zero, which serves as an operand.
impl std::ops::Neg for Integer<'_> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { negative: !self.negative, ..self }
    }
}

#[inline(always)]
pub fn from_double(heap: Heap<'_>, negative: bool, magnitude: Double) -> Term<'_> {
    match limbs::split(magnitude) {
        (0, low) if low <= Term::MAX_SMALL as Limb => {
            Term::small(if negative { -(low as isize) } else { low as isize })
        }
        (0, low) => heap.big_with(negative, 1, |out| out[0] = low),
        (high, low) => heap.big_with(negative, 2, |out| out.copy_from_slice(&[low, high])),
    }
}

#[inline(always)]
pub fn from_signed(heap: Heap<'_>, value: Signed) -> Term<'_> {
    from_double(heap, value < 0, value.unsigned_abs())
}

pub fn largest(heap: Heap<'_>) -> Option<Term<'_>> {
    compute(heap, false, MAX_LIMBS, |limbs| limbs.fill(Limb::MAX))
}

/// The integer whose magnitude `fill` computes in `length` limbs, unless it is too large.
#[inline]
pub fn compute(
    heap: Heap<'_>,
    negative: bool,
    length: usize,
    fill: impl FnOnce(&mut [Limb]),
) -> Option<Term<'_>> {
    // Callers overestimate the length by at most one limb.
    if length > MAX_LIMBS + 1 {
        return None;
    }
    charge(heap, length);
    let term = heap.big_with(negative, length, fill);
    (length <= MAX_LIMBS || term.as_big().is_none_or(|big| big.limbs.len() <= MAX_LIMBS))
        .then_some(term)
}

#[inline]
pub fn charge(heap: Heap<'_>, limb_operations: usize) {
    heap.charge(limb_operations / WORK_PER_REDUCTION);
}

/// The integer with these bytes as its magnitude, least significant first, unless it is too large.
pub fn from_le_bytes<'p>(heap: Heap<'p>, negative: bool, bytes: &[u8]) -> Option<Term<'p>> {
    let bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    compute(heap, negative, bytes.len().div_ceil(LIMB_BYTES), |out| {
        for (limb, bytes) in out.iter_mut().zip(bytes.chunks(LIMB_BYTES)) {
            *limb = bytes.iter().rfold(0, |high, &byte| high << 8 | Limb::from(byte));
        }
    })
}

/// The integer part of a finite float.
#[inline]
pub fn from_float(heap: Heap<'_>, value: f64) -> Term<'_> {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    if value.abs() < i64::MAX as f64 {
        return heap.integer(value as i64);
    }
    let bits = value.abs().to_bits();
    let mantissa = bits & ((1 << FRACTION_BITS) - 1) | 1 << FRACTION_BITS;
    let shift =
        (bits >> FRACTION_BITS) as usize - (f64::MAX_EXP as usize - 1) - FRACTION_BITS as usize;
    heap.big(value < 0.0, &from_dashu(&(UBig::from(mantissa) << shift)))
}

/// `dashu-int` chooses its word by the processor, which need not give the size of a limb.
pub fn to_dashu(magnitude: &[Limb]) -> UBig {
    if size_of::<dashu_int::Word>() == LIMB_BYTES {
        return UBig::from_words(&magnitude.iter().map(|&limb| limb as _).collect::<Vec<_>>());
    }
    UBig::from_le_bytes(&magnitude.iter().flat_map(|limb| limb.to_le_bytes()).collect::<Vec<_>>())
}

pub fn from_dashu(value: &UBig) -> Vec<Limb> {
    let parts = size_of::<dashu_int::Word>() / LIMB_BYTES;
    let split = |&word| (0..parts).map(move |part| (word >> (part * LIMB_BITS)) as Limb);
    value.as_words().iter().flat_map(split).collect()
}

/// The integer with this magnitude, unless it is too large.
pub fn from_magnitude<'p>(heap: Heap<'p>, negative: bool, magnitude: &[Limb]) -> Option<Term<'p>> {
    let magnitude = limbs::trim(magnitude);
    compute(heap, negative, magnitude.len(), |out| out.copy_from_slice(magnitude))
}
