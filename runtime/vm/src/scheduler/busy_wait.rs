//! How an idle scheduler waits. To fall asleep and be woken takes longer than a near peer takes to
//! answer, so a scheduler that expects work soon first looks for it without sleeping.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::Poller;
use crate::time::clock;

/// The nanoseconds of a short wait.
const SHORT: u64 = 100_000;
/// Polling in vain may have kept the peer from this very processor. A pause after it keeps such
/// waste to a twentieth of the time.
const PAUSE: u64 = 20 * SHORT;

/// The nanoseconds between two looks at other schedulers' queues, which each look slows.
const LOOK: u64 = 1000;

static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);

/// From now on, a scheduler with nothing to do always sleeps at once.
pub fn forbid_busy_wait() {
    IS_FORBIDDEN.store(true, Relaxed);
}

#[derive(Default)]
pub(super) struct BusyWait {
    last_was_short: Cell<bool>,
    paused_until: Cell<u64>,
    spinning_paused_until: Cell<u64>,
}

impl BusyWait {
    /// Calls `look` until it gives an answer, for a short time at most.
    pub fn spin(&self, look: impl Fn() -> Option<bool>) -> bool {
        let start = clock::now();
        if start < self.spinning_paused_until.get() || IS_FORBIDDEN.load(Relaxed) {
            return false;
        }
        let mut now = start;
        while now < start + SHORT / 2 {
            let next = now + LOOK;
            while now < next {
                std::hint::spin_loop();
                now = clock::now();
            }
            if let Some(answer) = look() {
                return answer;
            }
        }
        self.spinning_paused_until.set(now + PAUSE / 2);
        false
    }

    /// Returns at the first event, at an interrupt, or at the deadline.
    pub fn wait(&self, poller: &dyn Poller, deadline: Option<u64>) {
        let start = clock::now();
        let mut now = start;
        if self.last_was_short.get()
            && now >= self.paused_until.get()
            && !IS_FORBIDDEN.load(Relaxed)
        {
            // `sched_yield` here would lose a whole time slice to any busy neighbour.
            while now < deadline.unwrap_or(u64::MAX).min(start + SHORT) {
                if poller.poll(Some(Duration::ZERO)) {
                    return;
                }
                now = clock::now();
            }
            self.paused_until.set(now + PAUSE);
        }
        let timeout = deadline.map(|at| Duration::from_nanos(at.saturating_sub(now)));
        self.last_was_short.set(poller.poll(timeout) && clock::now() - start < SHORT);
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;

    /// Has no events, and notes each timeout.
    #[derive(Default)]
    struct Silent(Mutex<Vec<Option<Duration>>>);

    impl Poller for Silent {
        fn poll(&self, timeout: Option<Duration>) -> bool {
            self.0.lock().push(timeout);
            false
        }

        fn interrupt(&self) {}
    }

    #[test]
    fn polling_in_vain_ends_in_sleep_and_is_not_repeated() {
        let (busy_wait, poller) = (BusyWait::default(), Silent::default());
        busy_wait.last_was_short.set(true);
        busy_wait.wait(&poller, None);
        busy_wait.wait(&poller, None);
        let mut timeouts = poller.0.into_inner();
        timeouts.dedup_by(|one, other| one.is_some() && one == other);
        assert_eq!(timeouts, [Some(Duration::ZERO), None, None]);
    }
}
