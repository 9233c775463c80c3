//! The natives on lists and tuples, the type tests and the boolean operators.

pub mod lists;
mod subtract;
pub mod tuples;
pub mod types;
