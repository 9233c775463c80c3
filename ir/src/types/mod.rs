//! Type inference: each value's possible types, and the range of an integer.
//!
//! The optimizer folds the tests that the types decide, and `lower_frames` omits the checks that
//! they make redundant.

mod infer;
mod lattice;
mod narrow;
mod natives;
mod operations;
mod range;

pub(crate) use infer::{TypeFacts, infer_unit};
pub(crate) use lattice::{Kinds, Type};
pub(crate) use narrow::fold_test;
pub(crate) use operations::{can_fail, has_effect};
pub(crate) use range::Range;
