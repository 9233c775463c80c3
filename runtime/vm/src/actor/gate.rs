//! The one part of a process that other threads touch: its ownership state and its signal inbox.
//!
//! A process is either *owned*, by the thread that runs it or the run queue that holds it, or
//! *idle*. A signal for an owned process is queued in its inbox. A signal for an idle one makes the
//! sender its owner, and the sender handles the signal at once. The inbox of an idle process is
//! empty, so signals stay in order and no wake-up is lost.
//!
//! A gate outlives its process and is reused for later ones, so operations take the pid's number.
//! `tests/wake_up_model.rs` checks this file with loom, so it imports only from `sync`.

use crate::sync::{AtomicU64, Ordering, UnsafeCell, back_off};

/// The gate has a process, whose number is the upper half of the state.
const OPEN: u64 = 1;
const IDLE: u64 = 2;
/// A thread has locked the inbox. Only that thread may change the state.
const LOCKED: u64 = 4;
/// The inbox is not empty.
const PENDING: u64 = 8;
const NUMBER_SHIFT: u32 = 32;

pub struct Gate<Signal> {
    state: AtomicU64,
    inbox: UnsafeCell<Vec<Signal>>,
}

// SAFETY: the inbox is used only under `LOCKED`, and signals only move between threads.
unsafe impl<Signal: Send> Sync for Gate<Signal> {}

pub enum Delivery<Signal> {
    Queued,
    /// The process was idle. The sender owns it now, and must handle the signal.
    Claimed(Signal),
    Gone(Signal),
}

const fn owned(number: u32) -> u64 {
    ((number as u64) << NUMBER_SHIFT) | OPEN
}

const fn holds(state: u64, number: u32) -> bool {
    state & !(IDLE | LOCKED | PENDING) == owned(number)
}

impl<Signal> Gate<Signal> {
    pub fn closed() -> Self {
        Self { state: AtomicU64::new(0), inbox: UnsafeCell::new(Vec::new()) }
    }

    /// Opens a closed gate for a new process, which the caller owns.
    pub fn open(&self, number: u32) {
        self.state.store(owned(number), Ordering::Release);
    }

    pub fn is_open(&self, number: u32) -> bool {
        holds(self.state.load(Ordering::Acquire), number)
    }

    pub fn is_idle(&self, number: u32) -> bool {
        self.state.load(Ordering::Acquire) == owned(number) | IDLE
    }

    /// Takes ownership if the process is idle.
    #[inline]
    pub fn claim(&self, number: u32) -> bool {
        let idle = owned(number) | IDLE;
        self.state.load(Ordering::Relaxed) == idle && self.replace(idle, owned(number))
    }

    pub fn deliver(&self, number: u32, signal: Signal) -> Delivery<Signal> {
        let mut attempts = 0;
        loop {
            let state = self.state.load(Ordering::Acquire);
            if !holds(state, number) {
                return Delivery::Gone(signal);
            }
            if state & IDLE != 0 {
                if self.replace(state, owned(number)) {
                    return Delivery::Claimed(signal);
                }
            } else if state & LOCKED == 0 && self.replace(state, state | LOCKED) {
                // SAFETY: this thread has just set `LOCKED`.
                self.inbox.with_mut(|inbox| unsafe { (*inbox).push(signal) });
                self.state.store(state | PENDING, Ordering::Release);
                return Delivery::Queued;
            }
            back_off(&mut attempts);
        }
    }

    /// Whether the owner should [`take`](Self::take).
    #[inline]
    pub fn has_signals(&self) -> bool {
        self.state.load(Ordering::Relaxed) & (PENDING | LOCKED) != 0
    }

    /// For the owner: exchanges the inbox for `empty`, so that both keep their capacity.
    pub fn take(&self, empty: &mut Vec<Signal>) {
        let state = self.lock_and_swap(empty);
        self.state.store(state & !PENDING, Ordering::Release);
    }

    /// For the owner: makes the process idle. Returns `false` if there are signals to take first.
    #[inline]
    pub fn go_idle(&self, number: u32) -> bool {
        self.replace(owned(number), owned(number) | IDLE)
    }

    /// For the owner: refuses all further signals, and gives those not yet taken.
    pub fn close(&self) -> Vec<Signal> {
        let mut left = Vec::new();
        self.lock_and_swap(&mut left);
        self.state.store(0, Ordering::Release);
        left
    }

    fn lock_and_swap(&self, other: &mut Vec<Signal>) -> u64 {
        let mut attempts = 0;
        loop {
            let state = self.state.load(Ordering::Relaxed);
            if state & LOCKED == 0 && self.replace(state, state | LOCKED) {
                // SAFETY: this thread has just set `LOCKED`.
                self.inbox.with_mut(|inbox| std::mem::swap(unsafe { &mut *inbox }, other));
                return state;
            }
            back_off(&mut attempts);
        }
    }

    #[inline]
    fn replace(&self, old: u64, new: u64) -> bool {
        self.state.compare_exchange(old, new, Ordering::AcqRel, Ordering::Relaxed).is_ok()
    }
}
