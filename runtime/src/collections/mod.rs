//! The natives on lists and tuples, the type tests and the boolean operators.

pub mod lists;
mod subtract;
pub mod tuples;
pub mod types;

use std::hash::{Hash, Hasher};

use crate::prelude::*;

/// A term as the key of a Rust hash table, where `=:=` decides.
pub struct Exact<'p>(pub Term<'p>);

impl PartialEq for Exact<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.identical(other.0)
    }
}

impl Eq for Exact<'_> {}

impl Hash for Exact<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash_exact());
    }
}
