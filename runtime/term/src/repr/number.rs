//! The layouts of floats and of integers of any size.

use joist_abi::term::Kind;

use super::Term;
use super::layout::WORD_BYTES;
use crate::heap::Heap;

const WIDE_LIMBS: usize = size_of::<u128>() / WORD_BYTES;

/// An integer that is not small.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Big<'p> {
    pub negative: bool,
    /// The magnitude, least significant word first, with no leading zero.
    pub limbs: &'p [usize],
}

/// A Rust integer that an `i128` holds.
pub trait MachineInteger: Copy {
    fn widen(self) -> i128;
}

macro_rules! machine_integers {
    ($($type:ty)*) => {$(
        impl MachineInteger for $type {
            #[inline(always)]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )*};
}
machine_integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize i128);

impl<'p> Term<'p> {
    #[inline(always)]
    pub fn as_float(self) -> Option<f64> {
        // SAFETY: a float's words are its eight bytes.
        Some(unsafe { self.payload(Kind::Float)?.as_ptr().cast::<f64>().read_unaligned() })
    }

    #[inline]
    pub fn as_big(self) -> Option<Big<'p>> {
        match self.payload(Kind::PositiveBig) {
            Some(limbs) => Some(Big { negative: false, limbs }),
            None => Some(Big { negative: true, limbs: self.payload(Kind::NegativeBig)? }),
        }
    }

    /// The value of an integer, small or big, if `T` holds it.
    #[inline]
    pub fn as_integer<T: TryFrom<i128>>(self) -> Option<T> {
        let value = match self.as_small() {
            Some(small) => small as i128,
            None => self.as_big()?.to_i128()?,
        };
        T::try_from(value).ok()
    }
}

impl Big<'_> {
    fn to_i128(self) -> Option<i128> {
        if self.limbs.len() > WIDE_LIMBS {
            return None;
        }
        let magnitude =
            self.limbs.iter().rev().fold(0, |high, limb| high << usize::BITS | *limb as u128);
        if self.negative {
            0i128.checked_sub_unsigned(magnitude)
        } else {
            magnitude.try_into().ok()
        }
    }
}

impl<'p> Heap<'p> {
    /// The value must be finite.
    #[inline(always)]
    pub fn float(self, value: f64) -> Term<'p> {
        debug_assert!(value.is_finite());
        // SAFETY: the words are written below.
        let (term, words) = unsafe { self.boxed(Kind::Float, size_of::<f64>() / WORD_BYTES) };
        // SAFETY: the object has eight bytes.
        unsafe { words.cast::<f64>().write_unaligned(value) };
        term
    }

    #[inline(always)]
    pub fn integer(self, value: impl MachineInteger) -> Term<'p> {
        let value = value.widen();
        if (Term::MIN_SMALL as i128..=Term::MAX_SMALL as i128).contains(&value) {
            return Term::small(value as isize);
        }
        let limb = |index| (value.unsigned_abs() >> (index as u32 * usize::BITS)) as usize;
        self.big(value < 0, &std::array::from_fn::<_, WIDE_LIMBS, _>(limb))
    }

    /// The integer with this sign and magnitude, which may be small or have leading zeros.
    pub fn big(self, negative: bool, limbs: &[usize]) -> Term<'p> {
        self.big_with(negative, limbs.len(), |copy| copy.copy_from_slice(limbs))
    }

    /// As [`Heap::big`], for a magnitude that `fill` computes in `length` zeroed words.
    #[inline]
    pub fn big_with(
        self,
        negative: bool,
        length: usize,
        fill: impl FnOnce(&mut [usize]),
    ) -> Term<'p> {
        let kind = if negative { Kind::NegativeBig } else { Kind::PositiveBig };
        // SAFETY: the words are written below.
        let (term, words) = unsafe { self.boxed(kind, length) };
        // SAFETY: the words are ours alone, and initialised before the slice is made.
        let limbs = unsafe {
            words.write_bytes(0, length);
            std::slice::from_raw_parts_mut(words, length)
        };
        fill(limbs);
        let used = limbs.iter().rposition(|limb| *limb != 0).map_or(0, |last| last + 1);
        let low = limbs.first().copied().unwrap_or(0);
        let header = words.wrapping_sub(1);
        if used <= 1 && low <= Term::MAX_SMALL as usize + usize::from(negative) {
            // SAFETY: nothing refers to the object.
            unsafe { self.raw().unallocate(header, length + 1) };
            return Term::small(if negative { -(low as isize) } else { low as isize });
        }
        // SAFETY: the header is the object's, and now leaves out the words that are given back.
        unsafe {
            header.write(super::layout::header(kind, used));
            self.raw().unallocate(words.add(used), length - used);
        }
        term
    }
}
