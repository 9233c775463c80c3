//! The timers. They are spread over several queues, so that schedulers seldom meet at a lock.
//!
//! Any scheduler that finds one due fires it. One at a time does so, always from the queue with the
//! earliest, which keeps their messages in the order of their deadlines.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use joist_term::IDS_AT_ONCE;
use parking_lot::Mutex;

use super::clock;
use crate::actor::signal::Signal;
use crate::actor::{self, Pid, monitor, registry, table};
use crate::prelude::*;
use crate::striped::Padded;

/// A process has a bit for each.
const QUEUES: usize = u8::BITS as usize;
/// Neighbouring pids, which mostly belong to one scheduler, have their alarms in one queue.
const NEIGHBOURS: usize = 32;
const NEVER: u64 = u64::MAX;
/// The deadline of a timer that stands still is this, plus the time that it has left.
const PAUSED: u64 = 1 << 63;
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
    /// The receivers whose timers stand still.
    paused: BTreeSet<Pid>,
}

struct Shard {
    queue: Padded<Mutex<Queue>>,
    /// Every scheduler reads it at each tick, so it is apart from the lock.
    next_deadline: Padded<AtomicU64>,
}

static SHARDS: [Shard; QUEUES] = [const {
    let queue = Queue {
        by_deadline: BTreeMap::new(),
        deadlines: BTreeMap::new(),
        by_receiver: BTreeSet::new(),
        paused: BTreeSet::new(),
    };
    Shard { queue: Padded(Mutex::new(queue)), next_deadline: Padded(AtomicU64::new(NEVER)) }
}; QUEUES];
static FIRING: Mutex<()> = Mutex::new(());

/// A thread takes its ids in runs, so it keeps to one queue for a while.
fn queue_of(reference: u64) -> usize {
    (reference / IDS_AT_ONCE) as usize % QUEUES
}

/// Only a scheduler may add a timer, since it reads the next deadline before it sleeps.
fn change<R>(number: usize, change: impl FnOnce(&mut Queue) -> R) -> R {
    let Shard { queue, next_deadline } = &SHARDS[number];
    let mut queue = queue.0.lock();
    let result = change(&mut queue);
    let first = queue.first_key().map_or(NEVER, |(deadline, _)| deadline);
    if next_deadline.0.load(Relaxed) != first {
        next_deadline.0.store(first, Relaxed);
    }
    result
}

#[inline(never)]
pub(crate) fn next_deadline() -> Option<u64> {
    let deadlines = SHARDS.iter().map(|shard| shard.next_deadline.0.load(Relaxed));
    deadlines.min().filter(|deadline| *deadline < PAUSED)
}

/// Sets, moves or cancels the alarm of a process's receive.
pub(crate) fn move_alarm(pid: Pid, old: Option<u64>, new: Option<u64>) {
    let key = ALARM_KEYS | u64::from(pid.number());
    change(pid.number() as usize / NEIGHBOURS % QUEUES, |queue| {
        old.map(|deadline| queue.by_deadline.remove(&(deadline, key)));
        new.map(|deadline| queue.by_deadline.insert((deadline, key), Timer::Alarm(pid)));
    });
}

/// Schedules a check of the time offset, which repeats every second while that is monitored.
pub(crate) fn schedule_clock_check() {
    let deadline = (clock::now() + 1).next_multiple_of(clock::SECOND);
    clock::time_offset();
    change(0, |queue| queue.by_deadline.insert((deadline, CLOCK_KEY), Timer::ClockCheck));
}

pub fn start(reference: u64, mut deadline: u64, to: Term<'static>, message: OwnedTerm) {
    // Drop an unsent message outside the lock: it may hold a resource whose destructor takes it.
    let _unwanted = change(queue_of(reference), |queue| {
        if let Some(pid) = Pid::from_term(to) {
            if !table::mark_has_timers(pid, queue_of(reference)) {
                return Some(message);
            }
            queue.by_receiver.insert((pid, reference));
            if queue.paused.contains(&pid) {
                deadline = pause(deadline);
            }
        }
        queue.by_deadline.insert((deadline, reference), Timer::Message(to, message));
        queue.deadlines.insert(reference, deadline);
        None
    });
}

fn pause(deadline: u64) -> u64 {
    PAUSED + deadline.saturating_sub(clock::now())
}

/// The deadline that a timer has, or would have if it went on now.
fn unpause(deadline: u64) -> u64 {
    deadline.checked_sub(PAUSED).map_or(deadline, |left| clock::END.min(clock::now() + left))
}

pub(crate) fn pause_for(pid: Pid) {
    for number in 0..QUEUES {
        // So that its end reaches this queue.
        table::mark_has_timers(pid, number);
        change(number, |queue| {
            queue.paused.insert(pid);
            queue.move_all_for(pid, pause);
        });
    }
}

pub(crate) fn resume_for(pid: Pid) {
    for number in 0..QUEUES {
        change(number, |queue| {
            queue.paused.remove(&pid);
            queue.move_all_for(pid, unpause);
        });
    }
}

impl Queue {
    fn move_all_for(&mut self, pid: Pid, moved: fn(u64) -> u64) {
        for &(_, reference) in self.by_receiver.range((pid, 0)..(pid, ALARM_KEYS)) {
            let deadline = self.deadlines.get_mut(&reference).expect("each message has one");
            let timer = self.by_deadline.remove(&(*deadline, reference));
            *deadline = moved(*deadline);
            self.by_deadline.extend(timer.map(|timer| ((*deadline, reference), timer)));
        }
    }

    fn first_key(&self) -> Option<(u64, u64)> {
        self.by_deadline.first_key_value().map(|(key, _)| *key)
    }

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
    SHARDS[queue_of(reference)].queue.0.lock().deadlines.get(&reference).copied().map(unpause)
}

/// Cancels a timer, and returns its deadline if it had not fired.
pub fn cancel(reference: u64) -> Option<u64> {
    let cancelled = change(queue_of(reference), |queue| queue.remove_message(reference));
    if cancelled.is_none() {
        // The timer may be firing now. Wait, since callers expect its message to have been sent.
        drop(FIRING.lock());
    }
    cancelled.map(|(deadline, _)| unpause(deadline))
}

/// Cancels a process's timers in the queues whose bits are set.
#[cold]
pub(crate) fn cancel_all_for(pid: Pid, queues: u8) {
    let remove_one = |queue: &mut Queue| {
        queue.paused.remove(&pid);
        let (_, reference) = *queue.by_receiver.range((pid, 0)..(pid, ALARM_KEYS)).next()?;
        queue.remove_message(reference)
    };
    for number in (0..QUEUES).filter(|number| queues >> number & 1 != 0) {
        while change(number, remove_one).is_some() {}
    }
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
        match take_due(now) {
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

/// Removes the earliest timer, if that is due, and gives it with its deadline.
fn take_due(now: u64) -> Option<(u64, Timer)> {
    let earliest = next_deadline().filter(|deadline| *deadline <= now)?;
    let ties = (0..QUEUES).filter(|at| SHARDS[*at].next_deadline.0.load(Relaxed) == earliest);
    let number = ties.min_by_key(|at| SHARDS[*at].queue.0.lock().first_key())?;
    change(number, |queue| {
        match queue.first_key().filter(|(deadline, _)| *deadline == earliest)? {
            (_, reference @ ..ALARM_KEYS) => queue.remove_message(reference),
            key => Some((earliest, queue.by_deadline.remove(&key)?)),
        }
    })
}

#[test]
fn timers_come_due_by_deadline_and_then_by_reference_whatever_their_queues() {
    let mut timers: Vec<_> = (1..200).map(|it| (it * 7 % 10, it * 389)).collect();
    for (deadline, reference) in &timers {
        start(*reference, *deadline, atom!("init"), Term::count(*reference as usize).into());
    }
    let (deadline, reference) = timers.swap_remove(50);
    assert_eq!([read(reference), cancel(reference)], [Some(deadline); 2]);
    timers.sort_unstable();
    for (deadline, reference) in timers.into_iter().filter(|(deadline, _)| *deadline <= 8) {
        let Some((at, Timer::Message(_, message))) = take_due(8) else { panic!("one is due") };
        assert!(at == deadline && message.term() == Term::count(reference as usize));
    }
    assert!(take_due(8).is_none() && next_deadline() == Some(9));
}
