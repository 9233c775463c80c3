//! Bounds the time and memory that reading and translating one file can take.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::BeamError;

/// The unit is about a word written.
const MAX_WORK: usize = 1 << 28;
const BASE_WORK: usize = 1 << 23;
const WORK_PER_STORED_BYTE: usize = 1024;

/// What one decoded thing takes: an operand, a row, or a part of a term.
pub(super) const ITEM_WORK: usize = 8;

pub(super) struct Budget {
    /// On all threads.
    spent: AtomicUsize,
    most: usize,
}

impl Budget {
    pub fn largest() -> Self {
        Self { spent: 0.into(), most: MAX_WORK }
    }

    /// In proportion to a file's size before it is inflated.
    pub fn for_file(bytes: usize) -> Self {
        let most = bytes.saturating_mul(WORK_PER_STORED_BYTE).saturating_add(BASE_WORK);
        Self { spent: 0.into(), most: most.min(MAX_WORK) }
    }

    pub fn left(&self) -> usize {
        self.most.saturating_sub(self.spent.load(Relaxed))
    }

    /// Fails as `spend` would, but takes nothing.
    pub fn check(&self, work: usize) -> Result<(), BeamError> {
        self.admit(self.spent.load(Relaxed), work)
    }

    pub fn spend(&self, work: usize) -> Result<(), BeamError> {
        self.admit(self.spent.fetch_add(work, Relaxed), work)
    }

    fn admit(&self, spent: usize, work: usize) -> Result<(), BeamError> {
        if spent.saturating_add(work) > self.most {
            return Err(BeamError::Limit("its code is too large to translate".into()));
        }
        Ok(())
    }
}
