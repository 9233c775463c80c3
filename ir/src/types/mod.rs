//! What is known about each value: its possible types, and the range of an integer.
//!
//! The optimizer folds what this decides, and `lower_frames` leaves out the checks that it proves.

mod infer;
mod lattice;
mod narrow;
mod operations;
mod range;

pub(crate) use infer::{Facts, infer_unit};
pub(crate) use lattice::{Kinds, Type};
pub(crate) use narrow::decide;
pub(crate) use operations::{can_fail, has_effect};
pub(crate) use range::Range;
