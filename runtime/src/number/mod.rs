//! Arithmetic and conversions of numbers.
