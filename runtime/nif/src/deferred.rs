//! Callbacks whose cause lies where no library may run, such as in the collector.
//!
//! They run before the next NIF does. That keeps them in step with the code that causes them, and
//! wakes no thread. If no NIF is called soon, a thread runs them.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use joist_vm::scheduler;
use parking_lot::Mutex;

use crate::api::threads::Role;

const PATIENCE: Duration = Duration::from_millis(1);

struct Queue {
    jobs: VecDeque<Box<dyn FnOnce() + Send>>,
    has_thread: bool,
}

static QUEUE: Mutex<Queue> = Mutex::new(Queue { jobs: VecDeque::new(), has_thread: false });
/// The queue's length, to be read without the lock.
static LENGTH: AtomicUsize = AtomicUsize::new(0);

pub fn defer(job: impl FnOnce() + Send + 'static) {
    let mut queue = QUEUE.lock();
    queue.jobs.push_back(Box::new(job));
    LENGTH.store(queue.jobs.len(), Relaxed);
    if !std::mem::replace(&mut queue.has_thread, true) {
        drop(queue);
        scheduler::spawn_urgent(|| Role::Scheduler.play(serve));
    }
}

#[inline]
pub fn run_pending() {
    if LENGTH.load(Relaxed) > 0 {
        run_some();
    }
}

/// A job often causes another, as a destructor does an `unload`. The bound keeps other threads
/// from holding this one for ever.
#[cold]
fn run_some() {
    let next = || {
        let mut queue = QUEUE.lock();
        queue.jobs.pop_front().inspect(|_| LENGTH.store(queue.jobs.len(), Relaxed))
    };
    std::iter::from_fn(next).take(2 * LENGTH.load(Relaxed) + 16).for_each(|job| job());
}

fn serve() {
    loop {
        std::thread::sleep(PATIENCE);
        run_pending();
        let mut queue = QUEUE.lock();
        if queue.jobs.is_empty() {
            queue.has_thread = false;
            return;
        }
    }
}
