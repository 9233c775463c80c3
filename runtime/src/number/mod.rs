//! Arithmetic and conversions of numbers.

mod bitwise;
mod conversions;
mod exact;
pub mod float_text;
mod integer;
mod integer_text;
mod limbs;
mod math;
pub mod operators;

pub use self::integer::{Integer, from_le_bytes, largest};
pub use self::operators::to_float;
