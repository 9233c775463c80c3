//! What the schedulers share: the global run queues, and the list of sleeping schedulers.
//!
//! One lock covers both, so a job cannot arrive between a scheduler's last check and its sleep. A
//! scheduler's own queue needs no such care, since it sleeps only when that is empty. One sleeper
//! waits in the poller, if there is one, and one sets an alarm for the next timer.
//!
//! `tests/wake_up_model.rs` checks this file with loom, so it imports only from `sync`.

use std::collections::VecDeque;
use std::sync::PoisonError;
use std::time::Duration;

use crate::sync::{AtomicUsize, Condvar, Mutex, MutexGuard, Ordering};

/// A shared queue. They are served in this order, and before any scheduler's own.
#[derive(Clone, Copy)]
pub enum Lane {
    Max,
    High,
    /// Jobs from threads that have no queue.
    Injected,
}

/// What the caller must still do to finish waking a scheduler.
#[must_use]
#[derive(Debug, PartialEq, Eq)]
pub enum Wakeup {
    Done,
    InterruptPoller,
    StartThread(usize),
}

/// A time to wake at, and how far off it is.
#[derive(Clone, Copy)]
pub struct Alarm {
    pub at: u64,
    pub after: Duration,
}

#[must_use]
#[derive(Debug, PartialEq, Eq)]
pub enum Sleep {
    Woken,
    /// The caller must wait in the poller, and then call [`Pool::end_poll`].
    InPoller,
}

struct Sleeper {
    core: usize,
    alarm: Option<u64>,
}

struct State<Job> {
    lanes: [VecDeque<Job>; 3],
    sleepers: Vec<Sleeper>,
    /// Whether a scheduler is in the poller, either asleep or for a non-blocking poll.
    polling: bool,
    /// The scheduler that sleeps in the poller, until it is interrupted.
    in_poller: Option<Sleeper>,
    /// Cores without a thread.
    vacant: Vec<usize>,
}

pub struct Pool<Job> {
    state: Mutex<State<Job>>,
    condvars: Box<[Condvar]>,
    /// Copies of two counts, to be read without the lock.
    jobs: AtomicUsize,
    idle_cores: AtomicUsize,
}

impl<Job> Pool<Job> {
    /// [`release_core`](Self::release_core) can add cores later, up to `most` in all.
    pub fn with_room(cores: usize, most: usize) -> Self {
        let state = State {
            lanes: Default::default(),
            sleepers: Vec::new(),
            polling: false,
            in_poller: None,
            vacant: (0..cores).rev().collect(),
        };
        Self {
            state: Mutex::new(state),
            condvars: (0..most).map(|_| Condvar::new()).collect(),
            jobs: AtomicUsize::new(0),
            idle_cores: AtomicUsize::new(cores),
        }
    }

    /// Makes the calling thread a scheduler, if a core is vacant.
    pub fn acquire_core(&self) -> Option<usize> {
        self.change(|state| state.vacant.pop())
    }

    pub fn release_core(&self, core: usize) {
        self.change(|state| state.vacant.push(core));
    }

    #[inline]
    pub fn jobs(&self) -> usize {
        self.jobs.load(Ordering::Relaxed)
    }

    /// How many schedulers are asleep or not started.
    pub fn idle_cores(&self) -> usize {
        self.idle_cores.load(Ordering::Relaxed)
    }

    /// A caller that is no scheduler must [`wake_one`](Self::wake_one) afterwards.
    pub fn push(&self, job: Job, lane: Lane) {
        self.change(|state| state.lanes[lane as usize].push_back(job));
    }

    pub fn pop(&self) -> Option<Job> {
        self.change(|state| state.lanes.iter_mut().find_map(VecDeque::pop_front))
    }

    /// Empties a lane.
    pub fn take(&self, lane: Lane) -> VecDeque<Job> {
        self.change(|state| std::mem::take(&mut state.lanes[lane as usize]))
    }

    pub fn wake_one(&self) -> Wakeup {
        self.change(|state| {
            if let Some(sleeper) = state.sleepers.pop() {
                self.condvars[sleeper.core].notify_one();
                Wakeup::Done
            } else if state.in_poller.take().is_some() {
                Wakeup::InterruptPoller
            } else {
                state.vacant.pop().map_or(Wakeup::Done, Wakeup::StartThread)
            }
        })
    }

    /// Wakes one particular scheduler. Call it after changing what its `stay_awake` tests.
    pub fn wake(&self, core: usize) -> Wakeup {
        self.change(|state| {
            state.sleepers.retain(|sleeper| sleeper.core != core);
            self.condvars[core].notify_one();
            match state.in_poller.take_if(|sleeper| sleeper.core == core) {
                Some(_) => Wakeup::InterruptPoller,
                None => Wakeup::Done,
            }
        })
    }

    /// Sleeps until woken or, unless another sleeper will wake by then, until the alarm.
    pub fn sleep(
        &self,
        core: usize,
        alarm: Option<Alarm>,
        has_poller: bool,
        stay_awake: impl FnOnce() -> bool,
    ) -> Sleep {
        let mut state = self.lock();
        if self.jobs() > 0 || stay_awake() {
            return Sleep::Woken;
        }
        if has_poller && !state.polling {
            state.polling = true;
            state.in_poller = Some(Sleeper { core, alarm: alarm.map(|alarm| alarm.at) });
            self.publish(&state);
            return Sleep::InPoller;
        }
        let others = state.sleepers.iter().chain(&state.in_poller);
        let earliest = others.filter_map(|sleeper| sleeper.alarm).min();
        let alarm = alarm.filter(|alarm| earliest.is_none_or(|earliest| alarm.at < earliest));
        state.sleepers.push(Sleeper { core, alarm: alarm.map(|alarm| alarm.at) });
        self.publish(&state);
        let condvar = &self.condvars[core];
        let mut state = match alarm {
            Some(Alarm { after, .. }) => {
                condvar.wait_timeout(state, after).unwrap_or_else(PoisonError::into_inner).0
            }
            None => condvar.wait(state).unwrap_or_else(PoisonError::into_inner),
        };
        state.sleepers.retain(|sleeper| sleeper.core != core);
        self.publish(&state);
        Sleep::Woken
    }

    /// Claims the poller for a busy scheduler. Returns `false` if another has it.
    pub fn begin_poll(&self) -> bool {
        !std::mem::replace(&mut self.lock().polling, true)
    }

    pub fn end_poll(&self) {
        self.change(|state| {
            state.polling = false;
            state.in_poller = None;
        });
    }

    fn change<Outcome>(&self, change: impl FnOnce(&mut State<Job>) -> Outcome) -> Outcome {
        let mut state = self.lock();
        let outcome = change(&mut state);
        self.publish(&state);
        outcome
    }

    fn publish(&self, state: &State<Job>) {
        self.jobs.store(state.lanes.iter().map(VecDeque::len).sum(), Ordering::Relaxed);
        let asleep = state.sleepers.len() + usize::from(state.in_poller.is_some());
        self.idle_cores.store(asleep + state.vacant.len(), Ordering::Relaxed);
    }

    fn lock(&self) -> MutexGuard<'_, State<Job>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
