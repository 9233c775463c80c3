//! Integers of any size: their limbs, and their conversions to and from terms, bytes and floats.

pub mod integer;
pub mod limbs;

pub use self::integer::{Integer, from_le_bytes, largest};
use crate::repr::Term;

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
