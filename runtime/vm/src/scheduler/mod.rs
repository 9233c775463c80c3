//! Runs processes on threads.
//!
//! A process that is woken joins the queue of the scheduler that woke it, so processes that only
//! talk to each other stay on one thread. A scheduler wakes another, which then steals from it,
//! only once processes have been kept waiting for a while.

mod backlog;
mod blocking;
mod busy_wait;
mod computing;
mod crowding;
pub mod online;
mod pool;
mod worker;

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;

use crossbeam_deque::{Stealer, Worker};
use parking_lot::Mutex;

pub use self::blocking::MAX_THREADS as MAX_BLOCKING_THREADS;
pub use self::busy_wait::forbid_busy_wait;
pub use self::computing::{limit as computing_threads, set_limit as set_computing_threads};
use self::pool::{Lane, Pool, Wakeup};
pub use self::worker::{Scheduler, current_core};
use crate::actor::table::Owned;
use crate::actor::{Priority, request};
use crate::flags;
use crate::prelude::*;
use crate::testing::stress;

/// The source of I/O events. One scheduler at a time polls it: without a timeout or up to the
/// next timer when idle, and with a zero timeout now and then when busy.
pub trait Poller: Sync {
    /// Waits for events, and turns them into messages. Gives whether there were any, and an
    /// interrupt counts as one.
    fn poll(&self, timeout: Option<Duration>) -> bool;
    /// Makes the present or the next `poll` return at once.
    fn interrupt(&self);
}

/// The shared state of one scheduler. A thread becomes that scheduler by acquiring the core, and is
/// then the only writer of its counters.
#[repr(align(128))]
struct Core {
    stealer: Stealer<Owned>,
    /// The owner's end of the queue, while no thread has the core.
    queue: Mutex<Option<Worker<Owned>>>,
    slices: AtomicU64,
    reductions: AtomicU64,
    /// The nanoseconds of all finished busy periods, and when the current one began.
    busy_time: Mutex<(u64, Option<u64>)>,
}

/// How long a scheduler has been at work, and in how many slices.
#[derive(Clone, Copy, Default)]
struct Usage {
    nanoseconds: u64,
    slices: u64,
}

impl Usage {
    /// The nanoseconds of a turn that is worth moving to another core.
    const LONG_TURN: u64 = 2000;

    fn has_long_turns_since(self, earlier: Self) -> bool {
        self.nanoseconds - earlier.nanoseconds >= Self::LONG_TURN * (self.slices - earlier.slices)
    }
}

impl Core {
    fn usage(&self) -> Usage {
        let time = *self.busy_time.lock();
        let nanoseconds = busy_until(time, crate::time::clock::now());
        Usage { nanoseconds, slices: self.slices.load(Relaxed) }
    }

    fn new() -> &'static Self {
        let queue = Worker::new_fifo();
        Box::leak(Box::new(Self {
            stealer: queue.stealer(),
            queue: Mutex::new(Some(queue)),
            slices: AtomicU64::new(0),
            reductions: AtomicU64::new(0),
            busy_time: Mutex::default(),
        }))
    }
}

struct Shared {
    pool: Pool<Owned>,
    first_cores: Box<[&'static Core]>,
    /// The first ones and any more that [`set_count`] has added, with the number that it set.
    resized: OnceLock<(Box<[&'static Core]>, usize)>,
}

impl Shared {
    fn cores(&self) -> &[&'static Core] {
        self.resized.get().map_or(&self.first_cores, |(cores, _)| cores)
    }
}

static SHARED: LazyLock<Shared> = LazyLock::new(|| {
    let cpus = || std::thread::available_parallelism().map_or(1, usize::from);
    let count = flags::get().schedulers.unwrap_or_else(cpus);
    Shared {
        pool: Pool::with_room(count, flags::MAX_SCHEDULERS.max(count)),
        first_cores: (0..count).map(|_| Core::new()).collect(),
        resized: OnceLock::new(),
    }
});

static POLLER: OnceLock<&'static dyn Poller> = OnceLock::new();
/// How many values other threads have yet to drop. Whoever reads 0 sees their memory freed.
static DISPOSALS: AtomicUsize = AtomicUsize::new(0);
static IS_STOPPED: AtomicBool = AtomicBool::new(false);

/// Takes effect only once.
pub fn set_poller(poller: &'static dyn Poller) {
    POLLER.get_or_init(|| poller);
    // All schedulers may have gone to sleep outside the poller.
    if current_core().is_none() {
        wake_one();
    }
}

pub fn count() -> usize {
    SHARED.resized.get().map_or(SHARED.first_cores.len(), |(_, count)| *count)
}

/// Changes [`count`], to at most [`flags::MAX_SCHEDULERS`], as a `vm.args` file asks at the start.
/// Takes effect only once. Cores that are over stay offline.
pub fn set_count(schedulers: usize) {
    let first = &SHARED.first_cores;
    let added = first.len()..schedulers;
    let cores = first.iter().copied().chain(added.clone().map(|_| Core::new())).collect();
    if SHARED.resized.set((cores, schedulers)).is_ok() {
        added.rev().for_each(|core| SHARED.pool.release_core(core));
        online::set(schedulers);
    }
}

/// The reductions that a process starts each slice with.
#[inline]
pub(crate) fn slice_length() -> usize {
    if stress::yields() { 1 } else { flags::get().reductions }
}

/// Puts a process in a run queue. Any thread may call it.
#[inline]
pub fn enqueue(process: Owned) {
    worker::with_current(|scheduler| match (process.priority(), scheduler) {
        (Priority::Normal | Priority::Low, Some(scheduler)) => scheduler.push(process),
        _ => share(process, scheduler.is_none()),
    });
}

#[cold]
fn share(process: Owned, needs_scheduler: bool) {
    let lane = match process.priority() {
        Priority::Max => Lane::Max,
        Priority::High => Lane::High,
        Priority::Normal | Priority::Low => Lane::Injected,
    };
    SHARED.pool.push(process, lane);
    if needs_scheduler {
        wake_one();
    }
}

/// Wakes or starts one more scheduler.
fn wake_one() {
    perform(SHARED.pool.wake_one());
}

/// Wakes the scheduler of this core, so that it checks whether it is done.
pub fn wake(core: usize) {
    perform(SHARED.pool.wake(core));
    online::rouse();
}

fn perform(wakeup: Wakeup) {
    match wakeup {
        Wakeup::Done => {}
        Wakeup::InterruptPoller => POLLER.get().into_iter().for_each(|poller| poller.interrupt()),
        Wakeup::StartThread(core) => {
            let thread = std::thread::Builder::new().name(format!("scheduler {}", core + 1));
            // If no thread can be started, the running schedulers do the work.
            if thread.spawn(move || Scheduler::new(core).run_until(&|| false)).is_err() {
                SHARED.pool.release_core(core);
            }
        }
    }
}

/// Runs a job that may block on a thread of its own.
pub fn spawn_blocking(job: impl FnOnce() + Send + 'static) {
    blocking::submit(Box::new(job), false);
}

/// As [`spawn_blocking`], for a job that all the others may be waiting for.
pub fn spawn_urgent(job: impl FnOnce() + Send + 'static) {
    blocking::submit(Box::new(job), true);
}

/// Runs a job that may block on a thread of its own, while a task waits.
pub async fn run_blocking<T: Send + 'static>(
    env: Env<'_>,
    job: impl FnOnce() -> T + Send + 'static,
) -> T {
    let (reply, answer) = request::channel(env);
    spawn_blocking(move || reply.send(job()));
    answer.await.expect("a job that was submitted is run")
}

/// As [`spawn_blocking`], for a job that keeps a processor busy. Such jobs wait their turn.
pub fn spawn_computing(job: impl FnOnce() + Send + 'static) {
    computing::submit(Box::new(job));
}

/// As [`run_blocking`], for a job that keeps a processor busy. Such jobs wait their turn.
pub async fn run_computing<T: Send + 'static>(
    env: Env<'_>,
    job: impl FnOnce() -> T + Send + 'static,
) -> T {
    let (reply, answer) = request::channel(env);
    spawn_computing(move || reply.send(job()));
    answer.await.expect("a job that was submitted is run")
}

/// Drops a value that holds this many allocations: on another thread, if they are many.
#[inline]
pub fn dispose(value: impl Send + 'static, allocations: usize) {
    const MAX_ON_SCHEDULER: usize = 10_000;
    if allocations > MAX_ON_SCHEDULER {
        DISPOSALS.fetch_add(1, Relaxed);
        spawn_blocking(move || {
            drop(value);
            DISPOSALS.fetch_sub(1, Release);
            joist_sys::allocator::trim_soon();
        });
    } else {
        joist_term::reductions::charge_words(16 * allocations);
    }
}

/// Waits until all that was given to [`dispose`] has been dropped.
pub async fn await_disposals(env: Env<'_>) {
    while DISPOSALS.load(Acquire) > 0 {
        run_blocking(env, || std::thread::sleep(Duration::from_millis(1))).await;
    }
}

/// Stops every other scheduler for good at its next tick, so that no process runs while a halt
/// flushes its output.
pub fn stop_all() {
    IS_STOPPED.store(true, Relaxed);
}

/// The slices and the reductions of all processes so far.
pub fn totals() -> (u64, u64) {
    let sum = |count: fn(&Core) -> &AtomicU64| {
        SHARED.cores().iter().map(|core| count(core).load(Relaxed)).sum()
    };
    (sum(|core| &core.slices), sum(|core| &core.reductions))
}

/// For each scheduler: the processes in its queue, and whether it is at work. Those in the shared
/// queues count for the first.
pub fn loads() -> Vec<(usize, bool)> {
    let load = |core: &&Core| (core.stealer.len(), core.busy_time.lock().1.is_some());
    let mut loads: Vec<_> = SHARED.cores()[..count()].iter().map(load).collect();
    loads[0].0 += SHARED.pool.jobs();
    loads
}

/// The time, and for each scheduler the nanoseconds that it has been at work by then. All are of
/// one moment, so that none is busy for longer than the time between two readings.
pub fn busy_times() -> (u64, Vec<u64>) {
    let held: Vec<_> = SHARED.cores()[..count()].iter().map(|it| it.busy_time.lock()).collect();
    let now = crate::time::clock::now();
    (now, held.iter().map(|time| busy_until(**time, now)).collect())
}

fn busy_until((total, since): (u64, Option<u64>), now: u64) -> u64 {
    total + since.map_or(0, |since| now - since)
}
