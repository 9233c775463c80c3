//! One scheduler's loop: choose a process, give it a turn, and sleep when there is none.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crossbeam_deque::{Steal, Worker};
use joist_sys::allocator;
use joist_term::reductions;

use super::backlog::Backlog;
use super::busy_wait::BusyWait;
use super::crowding::Crowding;
use super::pool::{Alarm, Lane, Sleep};
use super::{
    Core, IS_STOPPED, POLLER, SHARED, Shared, Usage, enqueue, online, share, slice_length, wake_one,
};
use crate::actor::table::Owned;
use crate::actor::{Priority, exit, pid_numbers, report, signal, system_monitor};
use crate::prelude::*;
use crate::process::{Pinned, Stop};
use crate::testing::migration::SecondThread;
use crate::testing::stress;
use crate::time::{clock, timers};
use crate::trace::{self, Event};

/// Work is measured in reductions. This is the overhead of one turn.
const TURN_WORK: usize = 20;
/// The work between two checks of the timers and, for `POLL_WORK`, between two rounds of I/O
/// polling and load balancing.
const TICK_WORK: usize = 2000;
const POLL_WORK: usize = 96_000;
/// After this much work by `high` and `max` processes alone, starved ones handle their signals.
const STARVATION_WORK: usize = 64_000;
/// A low-priority process runs on one in this many of its turns.
const LOW_PRIORITY_SHARE: u8 = 8;
/// Alarms are rounded up to this many nanoseconds, so that neighbouring timers fire together.
const ALARM_GRAIN: u64 = 1 << 17;

thread_local! {
    static CURRENT: Cell<*const Scheduler> = const { Cell::new(std::ptr::null()) };
}

#[inline(always)]
#[allow(unsafe_code)]
pub(super) fn with_current<R>(action: impl FnOnce(Option<&Scheduler>) -> R) -> R {
    // SAFETY: the pointer is set only while `Scheduler::enter` borrows the scheduler.
    action(unsafe { CURRENT.get().as_ref() })
}

/// The number, from 0, of the scheduler that the calling thread is.
pub fn current_core() -> Option<usize> {
    with_current(|scheduler| scheduler.map(|scheduler| scheduler.number))
}

pub struct Scheduler {
    number: usize,
    shared: &'static Shared,
    core: &'static Core,
    queue: Worker<Owned>,
    slice: usize,
    backlog: Backlog,
    crowding: Crowding,
    /// What was left of the running slice when it first woke a process.
    left_at_wake: Cell<isize>,
    /// The usage when the scheduler last ran out of work.
    usage_when_idle: Cell<Usage>,
    /// The work done since the last tick and the last poll, and since a process of the queue last
    /// had a turn.
    since_tick: Cell<usize>,
    since_poll: Cell<usize>,
    starvation: Cell<usize>,
    polls: Cell<usize>,
    busy_wait: BusyWait,
    migrates: bool,
    second_thread: OnceCell<SecondThread>,
}

impl Scheduler {
    /// Makes the calling thread a scheduler, if a core is free.
    pub fn acquire() -> Option<Self> {
        SHARED.pool.acquire_core().map(Self::new)
    }

    pub(super) fn new(number: usize) -> Self {
        let core = SHARED.cores()[number];
        Self {
            number,
            shared: &SHARED,
            core,
            queue: core.queue.lock().take().expect("the pool gives a core to one thread at a time"),
            slice: slice_length(),
            backlog: Backlog::default(),
            crowding: Crowding::default(),
            left_at_wake: Cell::new(0),
            usage_when_idle: Cell::default(),
            since_tick: Cell::new(0),
            since_poll: Cell::new(0),
            starvation: Cell::new(0),
            polls: Cell::new(0),
            busy_wait: BusyWait::default(),
            migrates: stress::migrates(),
            second_thread: OnceCell::new(),
        }
    }

    pub fn number(&self) -> usize {
        self.number
    }

    /// Gives the core up, and leaves what remains to be done to another thread.
    pub fn release(self) {
        self.share_queue();
        *self.core.queue.lock() = Some(self.queue);
        self.shared.pool.release_core(self.number);
        let is_needed = timers::next_deadline().is_some() || POLLER.get().is_some();
        if self.shared.pool.jobs() > 0 || is_needed {
            wake_one();
        }
    }

    fn share_queue(&self) {
        std::iter::from_fn(|| self.queue.pop()).for_each(|process| share(process, false));
    }

    /// Runs `action` as this scheduler, so that the processes that it wakes join this queue.
    pub fn enter<R>(&self, action: impl FnOnce() -> R) -> R {
        let outer = CURRENT.replace(self);
        let result = action();
        CURRENT.set(outer);
        result
    }

    #[inline]
    pub fn push(&self, process: Owned) {
        self.left_at_wake.update(|earlier| earlier.max(reductions::left()));
        self.queue.push(process);
    }

    /// Whoever makes `is_done` true from another thread must [`wake`](super::wake) this one.
    pub fn run_until(&self, is_done: &dyn Fn() -> bool) {
        self.enter(|| {
            self.note_busy(true);
            while !is_done() {
                match self.next() {
                    Some(process) => self.run_turn(process),
                    None => self.find_work(is_done),
                }
            }
            self.note_busy(false);
        });
    }

    #[inline(always)]
    fn next(&self) -> Option<Owned> {
        if self.shared.pool.jobs() > 0
            && let Some(urgent) = self.next_shared()
        {
            return Some(urgent);
        }
        self.starvation.set(0);
        loop {
            let process = self.queue.pop()?;
            let actor = &process.process().actor;
            if actor.priority.get() != Priority::Low || self.queue.is_empty() {
                return Some(process);
            }
            actor.turns_passed.set((actor.turns_passed.get() + 1) % LOW_PRIORITY_SHARE);
            if actor.turns_passed.get() == 0 {
                return Some(process);
            }
            self.queue.push(process);
        }
    }

    /// Pops from the shared queues. A `high` or `max` process is returned to run next, and any
    /// other joins the back of this scheduler's queue.
    #[cold]
    fn next_shared(&self) -> Option<Owned> {
        online::is_active(self.number).then_some(())?;
        let process = self.shared.pool.pop()?;
        let priority = process.priority();
        if !matches!(priority, Priority::High | Priority::Max) {
            self.queue.push(process);
            return None;
        }
        if self.starvation.get() > STARVATION_WORK + TURN_WORK * self.queue.len() {
            self.serve_starved(priority);
        }
        Some(process)
    }

    /// Handles the signals of processes below this priority, without running them. Otherwise a
    /// high-priority process that inspects or kills one of them would wait for ever.
    #[cold]
    fn serve_starved(&self, running: Priority) {
        self.starvation.set(0);
        let pool = &self.shared.pool;
        let mut starved: Vec<_> = std::iter::from_fn(|| self.queue.pop()).collect();
        starved.extend(pool.take(Lane::Injected));
        if running == Priority::Max {
            starved.extend(pool.take(Lane::High));
        }
        for mut process in starved {
            process.process().enter(signal::handle_inbox);
            signal::run_system_tasks(process.process_mut());
            end_turn(process, Stop::Suspended);
        }
    }

    #[inline(always)]
    fn run_turn(&self, mut owned: Owned) {
        let process = owned.process_mut();
        let keeps_others_waiting = !self.queue.is_empty() || self.shared.pool.jobs() > 0;
        if process.actor.has_signals() {
            process.enter(signal::handle_inbox);
        }
        signal::run_system_tasks(process);
        let (mut stop, mut spent) = (Stop::Suspended, 0);
        if process.actor.can_run() && !process.actor.is_exiting() {
            (stop, spent) = self.run_slice(process);
        }
        match stop {
            Stop::HeapLimit => process.enter(report::heap_limit_passed),
            Stop::StackLimit => process.actor.mark_exiting(atom!("resource_limit").into()),
            _ => {}
        }
        end_turn(owned, stop);
        let work = spent + TURN_WORK + reductions::take_unclaimed();
        let before_wake = self.slice - (self.left_at_wake.take() as usize).min(self.slice);
        let waited = if keeps_others_waiting { work } else { spent.saturating_sub(before_wake) };
        self.account(work, waited);
    }

    #[inline(always)]
    fn run_slice(&self, process: &mut Pinned) -> (Stop, usize) {
        process.enter(|env| trace::note(env, || Event::ScheduledIn));
        let stop = match system_monitor::start_of_work() {
            None if !self.migrates => process.run(self.slice),
            None => self.run_elsewhere(process),
            Some(start) => system_monitor::watch_slice(process, start, &|it| self.run_apart(it)),
        };
        if !matches!(stop, Stop::Returned | Stop::Raised) {
            process.enter(|env| trace::note(env, || Event::ScheduledOut));
        }
        let spent = (self.slice as isize - process.heap.reductions_left()).max(0) as usize;
        process.actor.reductions.update(|reductions| reductions + spent as u64);
        let Core { slices, reductions, .. } = self.core;
        slices.store(slices.load(Relaxed) + 1, Relaxed);
        reductions.store(reductions.load(Relaxed) + spent as u64, Relaxed);
        (stop, spent)
    }

    /// Runs a slice outside the usual path, which then stays small.
    #[cold]
    fn run_apart(&self, process: &mut Pinned) -> Stop {
        if self.migrates { self.run_elsewhere(process) } else { process.run(self.slice) }
    }

    /// For `JOIST_STRESS=migrate`: runs a slice on a different thread from the process's last.
    #[cold]
    fn run_elsewhere(&self, process: &mut Pinned) -> Stop {
        if process.actor.is_on_second_thread.replace(!process.actor.is_on_second_thread.get()) {
            self.second_thread.get_or_init(SecondThread::start).run(self, process, self.slice)
        } else {
            process.run(self.slice)
        }
    }

    #[inline(always)]
    fn account(&self, work: usize, waited: usize) {
        self.backlog.note_turn(work, waited);
        self.since_tick.update(|since| since + work);
        if self.since_tick.get() >= TICK_WORK {
            self.tick();
        }
    }

    #[inline(never)]
    fn tick(&self) {
        let pool = &self.shared.pool;
        let work = self.since_tick.take();
        self.starvation.update(|earlier| earlier + work);
        self.since_poll.update(|earlier| earlier + work);
        park_if_stopped();
        pid_numbers::end_lease();
        if !online::is_active(self.number) {
            return self.share_queue();
        }
        timers::fire_due();
        let usage = || (!self.crowding.is_crowded()).then(|| self.core.usage());
        if self.backlog.needs_help(self.queue.len() + pool.jobs(), usage)
            && pool.idle_cores() > online::idle_for_good()
        {
            wake_one();
        }
        if self.since_poll.get() >= POLL_WORK {
            self.since_poll.set(0);
            self.polls.update(|polls| polls.wrapping_add(1));
            allocator::trim_soon();
            self.poll();
            self.balance();
        }
    }

    /// Takes processes from a busier scheduler, so that all get a similar share of time.
    fn balance(&self) {
        let cores = self.shared.cores();
        let other = &cores[self.polls.get() % cores.len()].stealer;
        let surplus = other.len().saturating_sub(self.queue.len()) / 2;
        if surplus > 0 {
            // Losing a race only puts this off until the next time.
            let _ = other.steal_batch_with_limit(&self.queue, surplus);
        }
    }

    fn steal(&self) -> bool {
        let (before, after) = self.shared.cores().split_at(self.number);
        after[1..].iter().chain(before).any(|core| {
            loop {
                match core.stealer.steal_batch(&self.queue) {
                    Steal::Retry => {}
                    outcome => return outcome.is_success(),
                }
            }
        })
    }

    #[inline(never)]
    fn find_work(&self, is_done: &dyn Fn() -> bool) {
        pid_numbers::end_lease();
        if !online::is_active(self.number) {
            return self.park(is_done);
        }
        timers::fire_due();
        if !self.queue.is_empty() || self.steal() {
            return;
        }
        self.note_busy(false);
        if self.await_handover(is_done) {
            return self.note_busy(true);
        }
        allocator::trim_soon();
        let alarm = timers::next_deadline().map(|deadline| {
            let at = deadline.next_multiple_of(ALARM_GRAIN);
            Alarm { at, after: Duration::from_nanos(at.saturating_sub(clock::now())) }
        });
        let (pool, poller) = (&self.shared.pool, POLLER.get());
        if pool.sleep(self.number, alarm, poller.is_some(), is_done) == Sleep::InPoller {
            poller.inspect(|poller| self.busy_wait.wait(**poller, alarm.map(|alarm| alarm.at)));
            pool.end_poll();
        }
        park_if_stopped();
        self.note_busy(true);
    }

    #[cold]
    fn park(&self, is_done: &dyn Fn() -> bool) {
        self.note_busy(false);
        // Another must see to the processes, timers and polling that this one leaves.
        wake_one();
        online::park(self.number, is_done);
        self.note_busy(true);
    }

    /// While long turns run elsewhere, another process is likely to be queued there soon, and
    /// sooner than a sleeper would be woken for it. Gives whether there is something to do.
    fn await_handover(&self, is_done: &dyn Fn() -> bool) -> bool {
        let (pool, usage) = (&self.shared.pool, self.core.usage());
        let is_alone = || pool.idle_cores() + online::parked() + 1 >= self.shared.cores().len();
        if !usage.has_long_turns_since(self.usage_when_idle.replace(usage))
            || is_alone()
            || self.crowding.is_crowded()
        {
            return false;
        }
        let has_work = || !self.queue.is_empty() || pool.jobs() > 0 || is_done() || self.steal();
        self.busy_wait.spin(|| {
            self.poll();
            if has_work() { Some(true) } else { is_alone().then_some(false) }
        })
    }

    fn poll(&self) {
        if let Some(poller) = POLLER.get().filter(|_| self.shared.pool.begin_poll()) {
            poller.poll(Some(Duration::ZERO));
            self.shared.pool.end_poll();
        }
    }

    fn note_busy(&self, is_busy: bool) {
        let (mut time, now) = (self.core.busy_time.lock(), clock::now());
        *time = (super::busy_until(*time, now), is_busy.then_some(now));
    }
}

/// Ends a process after its turn, queues it again, or lets it be idle.
#[inline(always)]
fn end_turn(mut owned: Owned, stop: Stop) {
    let actor = &owned.process().actor;
    if matches!(stop, Stop::Returned | Stop::Raised) || actor.is_exiting() {
        exit::terminate(owned, stop);
    } else if actor.needs_turn() {
        enqueue(owned);
    } else {
        owned.process_mut().shrink_for_wait();
        owned.go_idle().unwrap_or_else(enqueue);
    }
}

#[inline]
fn park_if_stopped() {
    while IS_STOPPED.load(Relaxed) {
        std::thread::park();
    }
}
