//! How often code runs, as a profile measured it.

use std::hash::{Hash, Hasher};

/// A finite number that is not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frequency(pub f32);

impl Eq for Frequency {}

impl Hash for Frequency {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}
