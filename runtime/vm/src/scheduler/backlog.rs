//! Decides when processes have waited enough for another scheduler to help.
//!
//! Handing a process to another core costs some cache misses. Where turns are hardly longer than
//! that, it pays only if the queue is never empty. With long turns it pays as soon as a good part of
//! the work keeps others waiting, as in a pipeline, whose stages wake the next as they begin.

use std::cell::Cell;

use super::Usage;

/// The reductions of waiting that justify a wake-up, which costs about a tenth of them.
const WAKE_WORK: usize = 16_000;
/// With long turns, one part in this many of the work must keep others waiting.
const WAITING_SHARE: usize = 3;

#[derive(Default)]
pub(super) struct Backlog {
    /// The work since a turn last began with an empty queue.
    unbroken: Cell<usize>,
    /// By how much the waiting exceeds its share of the recent work.
    excess: Cell<usize>,
    /// The scheduler's usage when `excess` was last judged.
    judged: Cell<Usage>,
}

impl Backlog {
    /// Notes a turn, during `waited` of whose `work` another process was ready to run.
    #[inline(always)]
    pub fn note_turn(&self, work: usize, waited: usize) {
        self.unbroken.set(if waited == work { self.unbroken.get() + work } else { 0 });
        self.excess.update(|excess| (excess + waited).saturating_sub(work / WAITING_SHARE));
    }

    /// Whether to wake another scheduler now, while this many processes are queued. `usage` gives
    /// nothing if no processor seems to be free.
    pub fn needs_help(&self, queued: usize, usage: impl FnOnce() -> Option<Usage>) -> bool {
        if self.unbroken.get() >= WAKE_WORK {
            self.unbroken.set(0);
            if queued > 1 {
                self.excess.set(0);
                return true;
            }
        }
        if self.excess.get() < WAKE_WORK / 2 || queued == 0 {
            return false;
        }
        self.excess.set(0);
        usage().is_some_and(|usage| usage.has_long_turns_since(self.judged.replace(usage)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The wake-ups in 1,000 turns of 400 reductions, each with one process queued at its end.
    fn wake_ups(nanoseconds: u64, waited: usize) -> usize {
        let backlog = Backlog::default();
        let wakes = |&slices: &u64| {
            backlog.note_turn(400, waited);
            backlog.needs_help(1, || Some(Usage { nanoseconds: slices * nanoseconds, slices }))
        };
        (1..=1000).filter(wakes).count()
    }

    #[test]
    fn only_long_turns_that_keep_another_waiting_get_help() {
        assert!(wake_ups(10_000, 380) > 10);
        assert_eq!(wake_ups(10_000, 20), 0);
        assert_eq!(wake_ups(500, 380), 0);
    }
}
