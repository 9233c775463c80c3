//! A process as other processes see it.

use crate::prelude::*;

/// What the scheduler and the signal code keep in each process.
#[derive(Default)]
pub struct Actor {}

impl Actor {
    /// Shows the collector every term of the process's heap that is held here.
    pub fn visit_roots(&mut self, _visit: &mut impl FnMut(&Root)) {}
}
