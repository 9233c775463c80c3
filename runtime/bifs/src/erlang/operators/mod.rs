//! The arithmetic, bitwise and boolean operators.

pub mod arithmetic;
mod bitwise;
pub mod boolean;
mod exact;
