//! Notices that other programs want the same processors. Another thread, or one that waits without
//! sleeping, would then only take time from them, and they are often this program's clients.

use std::cell::Cell;

use joist_sys::system::preemptions;

use crate::time::clock::{self, MILLISECOND};

/// How long each preemption counts, and all of them together.
const PAUSE: u64 = 8 * MILLISECOND;
const MAX_PAUSE: u64 = 100 * MILLISECOND;

#[derive(Default)]
pub(super) struct Crowding {
    preemptions: Cell<u64>,
    until: Cell<u64>,
}

impl Crowding {
    /// Whether the system has lately taken this thread off its processor.
    pub fn is_crowded(&self) -> bool {
        let now = clock::now();
        if now >= self.until.get() {
            let total = preemptions();
            let new = total.saturating_sub(self.preemptions.replace(total));
            self.until.set(now + MAX_PAUSE.min(new.saturating_mul(PAUSE)));
        }
        now < self.until.get()
    }
}
