//! The queue of timers, which whichever scheduler finds one due fires.
//!
//! One scheduler at a time does so, which keeps their messages in the order of their deadlines.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::clock;
use crate::actor::{self, Pid, Signal, monitor, registry};
use crate::prelude::*;

const NEVER: u64 = u64::MAX;
/// So many are fired at once. Then the scheduler runs what they have woken.
const BATCH: usize = 256;
const FIRST_SWEEP: usize = 1024;

/// A message's tie-breaker is the number of its reference; the others lie above all those.
const ALARM_KEYS: u64 = 1 << 63;
const CLOCK_KEY: u64 = u64::MAX;

enum Timer {
    /// For a pid or a registered name.
    Message(Term<'static>, OwnedTerm),
    Alarm(Pid),
    ClockCheck,
}

impl Timer {
    /// A timer ends with the process that it is for.
    fn is_void(&self) -> bool {
        let Self::Message(to, _) = self else { return false };
        Pid::from_term(*to).is_some_and(|pid| !actor::is_alive(pid))
    }
}

struct Queue {
    by_deadline: BTreeMap<(u64, u64), Timer>,
    /// The deadlines of the messages, by reference. In a tree, recent ones share cache lines.
    deadlines: BTreeMap<u64, u64>,
    /// When there are this many messages, the void ones are dropped.
    next_sweep: usize,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    by_deadline: BTreeMap::new(),
    deadlines: BTreeMap::new(),
    next_sweep: FIRST_SWEEP,
});
static NEXT_DEADLINE: AtomicU64 = AtomicU64::new(NEVER);
static FIRING: Mutex<()> = Mutex::new(());

/// Only a scheduler may add a timer: it sets its alarm by the queue before it sleeps.
fn change<R>(change: impl FnOnce(&mut Queue) -> R) -> R {
    let mut queue = QUEUE.lock();
    let result = change(&mut queue);
    let first = queue.by_deadline.first_key_value();
    NEXT_DEADLINE.store(first.map_or(NEVER, |((deadline, _), _)| *deadline), Relaxed);
    result
}

#[inline]
pub fn next_deadline() -> Option<u64> {
    Some(NEXT_DEADLINE.load(Relaxed)).filter(|deadline| *deadline != NEVER)
}

/// Sets, moves or cancels the alarm of a process's receive.
pub fn move_alarm(pid: Pid, old: Option<u64>, new: Option<u64>) {
    let key = ALARM_KEYS | u64::from(pid.number());
    change(|queue| {
        old.map(|deadline| queue.by_deadline.remove(&(deadline, key)));
        new.map(|deadline| queue.by_deadline.insert((deadline, key), Timer::Alarm(pid)));
    });
}

/// Has the time offset checked every second, for as long as it is monitored.
pub fn watch_clock() {
    let deadline = (clock::now() + 1).next_multiple_of(clock::SECOND);
    clock::time_offset();
    change(|queue| queue.by_deadline.insert((deadline, CLOCK_KEY), Timer::ClockCheck));
}

pub fn start(reference: u64, deadline: u64, to: Term<'static>, message: OwnedTerm) {
    let void = change(|queue| {
        queue.by_deadline.insert((deadline, reference), Timer::Message(to, message));
        queue.deadlines.insert(reference, deadline);
        if queue.deadlines.len() < queue.next_sweep { Vec::new() } else { queue.sweep() }
    });
    // A message may hold a resource, whose end could need the queue.
    drop(void);
}

impl Queue {
    #[cold]
    fn sweep(&mut self) -> Vec<((u64, u64), Timer)> {
        let void: Vec<_> = self.by_deadline.extract_if(.., |_, timer| timer.is_void()).collect();
        void.iter().for_each(|((_, reference), _)| _ = self.deadlines.remove(reference));
        self.next_sweep = FIRST_SWEEP.max(2 * self.deadlines.len());
        void
    }
}

/// The deadline of a timer that has not fired.
pub fn read(reference: u64) -> Option<u64> {
    let queue = QUEUE.lock();
    let deadline = *queue.deadlines.get(&reference)?;
    (!queue.by_deadline.get(&(deadline, reference))?.is_void()).then_some(deadline)
}

/// As [`read`], and the timer will not fire.
pub fn cancel(reference: u64) -> Option<u64> {
    let cancelled = change(|queue| {
        let deadline = queue.deadlines.remove(&reference)?;
        Some((deadline, queue.by_deadline.remove(&(deadline, reference))?))
    });
    if cancelled.is_none() {
        // Callers take it that the message of a timer that has fired is there already.
        drop(FIRING.lock());
    }
    cancelled.filter(|(_, timer)| !timer.is_void()).map(|(deadline, _)| deadline)
}

#[inline]
pub fn fire_due() {
    if let Some(deadline) = next_deadline() {
        let now = clock::now();
        if deadline <= now {
            fire(now);
        }
    }
}

#[inline(never)]
fn fire(now: u64) {
    let Some(_firing) = FIRING.try_lock() else { return };
    for _ in 0..BATCH {
        let due = change(|queue| {
            let first = queue.by_deadline.first_entry().filter(|first| first.key().0 <= now)?;
            let ((deadline, key), timer) = first.remove_entry();
            if key < ALARM_KEYS {
                queue.deadlines.remove(&key);
            }
            Some((deadline, timer))
        });
        match due {
            None => return,
            Some((deadline, Timer::Alarm(pid))) => Signal::Alarm(deadline).send_to(pid),
            Some((_, Timer::Message(to, message))) => {
                if let Some(pid) = registry::resolve(to) {
                    actor::send_owned(pid, message);
                }
            }
            Some((_, Timer::ClockCheck)) if monitor::has_clock_watchers() => watch_clock(),
            Some((_, Timer::ClockCheck)) => {}
        }
    }
}
