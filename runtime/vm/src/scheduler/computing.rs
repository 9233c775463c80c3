//! Long computations that cannot yield. No more run at once than there are schedulers, so that a
//! burst of them neither starves processes nor takes every thread from the calls that block.

use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::blocking::{self, Job};

struct State {
    jobs: VecDeque<Job>,
    threads: usize,
}

static STATE: Mutex<State> = Mutex::new(State { jobs: VecDeque::new(), threads: 0 });

/// What the program has set `dirty_cpu_schedulers_online` to.
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);

pub fn limit() -> usize {
    LIMIT.load(Relaxed).min(super::online::count())
}

pub fn set_limit(threads: usize) {
    LIMIT.store(threads, Relaxed);
}

pub fn submit(job: Job) {
    let mut state = STATE.lock();
    state.jobs.push_back(job);
    if state.threads < limit() {
        state.threads += 1;
        drop(state);
        blocking::submit(Box::new(serve), true);
    }
}

fn serve() {
    let mut state = STATE.lock();
    while let Some(job) = state.jobs.pop_front() {
        parking_lot::MutexGuard::unlocked(&mut state, job);
    }
    state.threads -= 1;
}
