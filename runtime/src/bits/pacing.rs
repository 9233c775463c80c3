//! What work on bytes costs, next to steps along a list.

use crate::paced::{Break, Pace, STRETCH};
use crate::prelude::*;

/// How many bytes are copied or scanned in the time of one step.
const BYTES_PER_STEP: usize = 32;
const BYTES_PER_REDUCTION: usize = 16 * BYTES_PER_STEP;

/// How many bytes to work on between two chances of a break.
pub const CHUNK_BYTES: usize = STRETCH * BYTES_PER_STEP;

impl Pace {
    #[inline(always)]
    pub(crate) fn spend_bytes(&self, bytes: usize) -> Break {
        self.spend(1 + bytes / BYTES_PER_STEP)
    }

    /// Takes a break before a large allocation, which an attempt would only throw away.
    #[inline(always)]
    pub(crate) fn before_allocating(&self, bytes: usize) -> Break {
        self.spend(if bytes > CHUNK_BYTES / 2 { STRETCH } else { 0 })
    }
}

impl Heap {
    /// Spends reductions for bytes that were copied or scanned in one go.
    #[inline(always)]
    pub(crate) fn charge_bytes(&self, bytes: usize) {
        if bytes >= BYTES_PER_REDUCTION {
            self.charge(bytes / BYTES_PER_REDUCTION);
        }
    }
}
