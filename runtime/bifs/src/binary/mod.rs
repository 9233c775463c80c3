//! The natives of the `binary` module.

mod copy;
mod parts;
mod search;
mod unsigned;
