//! The thread pool for blocking calls. It grows when all threads are busy, and idle threads exit.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

pub const MAX_THREADS: usize = 128;
const LINGER: Duration = Duration::from_secs(10);

pub type Job = Box<dyn FnOnce() + Send>;

struct State {
    jobs: VecDeque<Job>,
    threads: usize,
    waiting: usize,
}

static STATE: Mutex<State> = Mutex::new(State { jobs: VecDeque::new(), threads: 0, waiting: 0 });
static JOB_ADDED: Condvar = Condvar::new();

/// Queues a job. An urgent one goes first, and gets a thread even beyond `MAX_THREADS`.
pub fn submit(job: Job, is_urgent: bool) {
    let mut state = STATE.lock();
    if is_urgent {
        state.jobs.push_front(job);
    } else {
        state.jobs.push_back(job);
    }
    if state.jobs.len() <= state.waiting || (state.threads >= MAX_THREADS && !is_urgent) {
        drop(state);
        JOB_ADDED.notify_one();
        return;
    }
    state.threads += 1;
    drop(state);
    if std::thread::Builder::new().name("blocking".into()).spawn(serve).is_err() {
        // No thread could be started, so run the job here: blocking a scheduler beats a hang.
        let mut state = STATE.lock();
        state.threads -= 1;
        let job = if is_urgent { state.jobs.pop_front() } else { state.jobs.pop_back() };
        drop(state);
        job.into_iter().for_each(|job| job());
    }
}

fn serve() {
    let mut state = STATE.lock();
    loop {
        while let Some(job) = state.jobs.pop_front() {
            parking_lot::MutexGuard::unlocked(&mut state, job);
        }
        state.waiting += 1;
        let timed_out = JOB_ADDED.wait_for(&mut state, LINGER).timed_out();
        state.waiting -= 1;
        if timed_out && state.jobs.is_empty() {
            state.threads -= 1;
            return;
        }
    }
}
