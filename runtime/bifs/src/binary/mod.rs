//! The natives of the `binary` module.

mod copy;
mod few_patterns;
mod parts;
mod search;
mod unsigned;
