//! The queue of timers. Any scheduler that finds one due fires it.
//!
//! One scheduler at a time does so, which keeps their messages in the order of their deadlines.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::clock;
use crate::actor::signal::Signal;
use crate::actor::{self, Pid, monitor, registry, table};
use crate::prelude::*;

const NEVER: u64 = u64::MAX;
/// The most timers that a scheduler fires before it runs the processes that they woke.
const BATCH: usize = 256;

/// Timers are keyed by deadline and a tie-breaker. A message's is its reference's id, and those of
/// alarms and of the clock check lie above all ids.
const ALARM_KEYS: u64 = 1 << 63;
const CLOCK_KEY: u64 = u64::MAX;

enum Timer {
    /// For a pid or a registered name.
    Message(Term<'static>, OwnedTerm),
    Alarm(Pid),
    ClockCheck,
}

struct Queue {
    by_deadline: BTreeMap<(u64, u64), Timer>,
    /// The deadlines of the messages, by reference. In a tree, recent ones share cache lines.
    deadlines: BTreeMap<u64, u64>,
    /// The references of the messages for each pid, since a timer ends with its process.
    by_receiver: BTreeSet<(Pid, u64)>,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue {
    by_deadline: BTreeMap::new(),
    deadlines: BTreeMap::new(),
    by_receiver: BTreeSet::new(),
});
static NEXT_DEADLINE: AtomicU64 = AtomicU64::new(NEVER);
static FIRING: Mutex<()> = Mutex::new(());

/// Only a scheduler may add a timer, since it reads the next deadline before it sleeps.
fn change<R>(change: impl FnOnce(&mut Queue) -> R) -> R {
    let mut queue = QUEUE.lock();
    let result = change(&mut queue);
    let first = queue.by_deadline.first_key_value();
    NEXT_DEADLINE.store(first.map_or(NEVER, |((deadline, _), _)| *deadline), Relaxed);
    result
}

#[inline]
pub(crate) fn next_deadline() -> Option<u64> {
    Some(NEXT_DEADLINE.load(Relaxed)).filter(|deadline| *deadline != NEVER)
}

/// Sets, moves or cancels the alarm of a process's receive.
pub(crate) fn move_alarm(pid: Pid, old: Option<u64>, new: Option<u64>) {
    let key = ALARM_KEYS | u64::from(pid.number());
    change(|queue| {
        old.map(|deadline| queue.by_deadline.remove(&(deadline, key)));
        new.map(|deadline| queue.by_deadline.insert((deadline, key), Timer::Alarm(pid)));
    });
}

/// Schedules a check of the time offset, which repeats every second while that is monitored.
pub(crate) fn schedule_clock_check() {
    let deadline = (clock::now() + 1).next_multiple_of(clock::SECOND);
    clock::time_offset();
    change(|queue| queue.by_deadline.insert((deadline, CLOCK_KEY), Timer::ClockCheck));
}

pub fn start(reference: u64, deadline: u64, to: Term<'static>, message: OwnedTerm) {
    // Drop an unsent message outside the lock: it may hold a resource whose destructor takes it.
    let _unwanted = change(|queue| {
        if let Some(pid) = Pid::from_term(to) {
            if !table::mark_has_timers(pid) {
                return Some(message);
            }
            queue.by_receiver.insert((pid, reference));
        }
        queue.by_deadline.insert((deadline, reference), Timer::Message(to, message));
        queue.deadlines.insert(reference, deadline);
        None
    });
}

impl Queue {
    /// Gives the timer with its deadline.
    fn remove_message(&mut self, reference: u64) -> Option<(u64, Timer)> {
        let deadline = self.deadlines.remove(&reference)?;
        let timer = self.by_deadline.remove(&(deadline, reference))?;
        if let Timer::Message(to, _) = timer
            && let Some(pid) = Pid::from_term(to)
        {
            self.by_receiver.remove(&(pid, reference));
        }
        Some((deadline, timer))
    }
}

/// The deadline of a timer that has not fired.
pub fn read(reference: u64) -> Option<u64> {
    QUEUE.lock().deadlines.get(&reference).copied()
}

/// Cancels a timer, and returns its deadline if it had not fired.
pub fn cancel(reference: u64) -> Option<u64> {
    let cancelled = change(|queue| queue.remove_message(reference));
    if cancelled.is_none() {
        // The timer may be firing now. Wait, since callers expect its message to have been sent.
        drop(FIRING.lock());
    }
    cancelled.map(|(deadline, _)| deadline)
}

#[cold]
pub(crate) fn cancel_all_for(pid: Pid) {
    let remove_one = |queue: &mut Queue| {
        let (_, reference) = *queue.by_receiver.range((pid, 0)..(pid, ALARM_KEYS)).next()?;
        queue.remove_message(reference)
    };
    while change(remove_one).is_some() {}
}

#[inline]
pub(crate) fn fire_due() {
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
            match *first.key() {
                (_, reference @ ..ALARM_KEYS) => queue.remove_message(reference),
                (deadline, _) => Some((deadline, first.remove())),
            }
        });
        match due {
            None => return,
            Some((deadline, Timer::Alarm(pid))) => Signal::Alarm(deadline).send_to(pid),
            Some((_, Timer::Message(to, message))) => {
                if let Some(pid) = registry::resolve(to) {
                    actor::send_owned(pid, message);
                }
            }
            Some((_, Timer::ClockCheck)) if monitor::has_clock_monitors() => schedule_clock_check(),
            Some((_, Timer::ClockCheck)) => {}
        }
    }
}
