//! Converts a number of bytes that were copied or scanned into work and reductions.

use super::{Break, Pace, WORK_PER_BREAK};
use crate::prelude::*;

/// How many bytes make one unit of work, which is about one step along a list.
const BYTES_PER_STEP: usize = 32;
const BYTES_PER_REDUCTION: usize = 16 * BYTES_PER_STEP;

/// How many bytes to process between two chances to yield.
pub const CHUNK_BYTES: usize = WORK_PER_BREAK * BYTES_PER_STEP;

impl Pace {
    #[inline(always)]
    pub fn spend_bytes(&self, bytes: usize) -> Break {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    /// Takes a break before a large allocation, so that a native's `attempt` form gives up first.
    #[inline(always)]
    pub fn before_allocating(&self, bytes: usize) -> Break {
        self.spend(if bytes > CHUNK_BYTES / 2 { WORK_PER_BREAK } else { 0 })
    }
}

impl<'p> Heap<'p> {
    /// Spends reductions for bytes that were copied or scanned in one go.
    #[inline(always)]
    pub fn charge_bytes(self, bytes: usize) {
        if bytes >= BYTES_PER_REDUCTION {
            self.charge(bytes / BYTES_PER_REDUCTION);
        }
    }
}
