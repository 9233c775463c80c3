//! What the schedulers share: the queues that all of them serve, and the list of who sleeps.
//!
//! One lock covers both, so a job cannot arrive between a scheduler's last look and its sleep. A
//! scheduler's own queue needs no such care, since it never sleeps on one that holds anything.
//! One sleeper waits in the poller, if there is one, and one has the next timer for an alarm.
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
    Outside,
}

/// What is left for the caller to do so that one more scheduler looks for work.
#[must_use]
#[derive(Debug, PartialEq, Eq)]
pub enum Summons {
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
pub enum Rest {
    Over,
    /// The caller must wait in the poller, and then call [`Pool::end_poll`].
    InPoller,
}

struct Sleeper {
    seat: usize,
    alarm: Option<u64>,
}

struct State<Job> {
    lanes: [VecDeque<Job>; 3],
    sleepers: Vec<Sleeper>,
    /// Whether anyone is in the poller, asleep or only looking.
    polling: bool,
    /// Whoever sleeps there and has not been interrupted.
    in_poller: Option<Sleeper>,
    /// Seats without a thread.
    vacant: Vec<usize>,
}

pub struct Pool<Job> {
    state: Mutex<State<Job>>,
    bells: Box<[Condvar]>,
    /// Copies of two counts, for a look without the lock.
    jobs: AtomicUsize,
    spare: AtomicUsize,
}

impl<Job> Pool<Job> {
    pub fn new(seats: usize) -> Self {
        let state = State {
            lanes: Default::default(),
            sleepers: Vec::new(),
            polling: false,
            in_poller: None,
            vacant: (0..seats).rev().collect(),
        };
        Self {
            state: Mutex::new(state),
            bells: (0..seats).map(|_| Condvar::new()).collect(),
            jobs: AtomicUsize::new(0),
            spare: AtomicUsize::new(seats),
        }
    }

    /// Makes the calling thread a scheduler, if a seat is vacant.
    pub fn take_seat(&self) -> Option<usize> {
        self.change(|state| state.vacant.pop())
    }

    pub fn leave_seat(&self, seat: usize) {
        self.change(|state| state.vacant.push(seat));
    }

    #[inline]
    pub fn jobs(&self) -> usize {
        self.jobs.load(Ordering::Relaxed)
    }

    /// How many schedulers are asleep or not started.
    pub fn spare(&self) -> usize {
        self.spare.load(Ordering::Relaxed)
    }

    /// A caller that is no scheduler must [`summon`](Self::summon) one afterwards.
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

    pub fn summon(&self) -> Summons {
        self.change(|state| {
            if let Some(sleeper) = state.sleepers.pop() {
                self.bells[sleeper.seat].notify_one();
                Summons::Done
            } else if state.in_poller.take().is_some() {
                Summons::InterruptPoller
            } else {
                state.vacant.pop().map_or(Summons::Done, Summons::StartThread)
            }
        })
    }

    /// Wakes one particular scheduler, after something that its `stay_awake` tests has changed.
    pub fn rouse(&self, seat: usize) -> Summons {
        self.change(|state| {
            state.sleepers.retain(|sleeper| sleeper.seat != seat);
            self.bells[seat].notify_one();
            match state.in_poller.take_if(|sleeper| sleeper.seat == seat) {
                Some(_) => Summons::InterruptPoller,
                None => Summons::Done,
            }
        })
    }

    /// Sleeps until summoned or, unless another sleeper will wake by then, until the alarm.
    pub fn sleep(
        &self,
        seat: usize,
        alarm: Option<Alarm>,
        has_poller: bool,
        stay_awake: impl FnOnce() -> bool,
    ) -> Rest {
        let mut state = self.lock();
        if self.jobs() > 0 || stay_awake() {
            return Rest::Over;
        }
        if has_poller && !state.polling {
            state.polling = true;
            state.in_poller = Some(Sleeper { seat, alarm: alarm.map(|alarm| alarm.at) });
            self.publish(&state);
            return Rest::InPoller;
        }
        let others = state.sleepers.iter().chain(&state.in_poller);
        let earliest = others.filter_map(|sleeper| sleeper.alarm).min();
        let alarm = alarm.filter(|alarm| earliest.is_none_or(|earliest| alarm.at < earliest));
        state.sleepers.push(Sleeper { seat, alarm: alarm.map(|alarm| alarm.at) });
        self.publish(&state);
        let bell = &self.bells[seat];
        let mut state = match alarm {
            Some(Alarm { after, .. }) => {
                bell.wait_timeout(state, after).unwrap_or_else(PoisonError::into_inner).0
            }
            None => bell.wait(state).unwrap_or_else(PoisonError::into_inner),
        };
        state.sleepers.retain(|sleeper| sleeper.seat != seat);
        self.publish(&state);
        Rest::Over
    }

    /// Lets a busy scheduler look into the poller if nobody is there.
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
        self.spare.store(asleep + state.vacant.len(), Ordering::Relaxed);
    }

    fn lock(&self) -> MutexGuard<'_, State<Job>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
