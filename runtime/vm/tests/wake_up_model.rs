//! Checks every interleaving of the wake-up protocol with loom: the runtime's own `gate.rs` and
//! `pool.rs`, compiled here against loom's primitives. A lost wake-up shows as a deadlock or a
//! missing signal, and two owners at once as a race on a cell.

#[path = "../src/actor/gate.rs"]
mod gate;
#[path = "../src/scheduler/pool.rs"]
mod pool;

mod sync {
    pub use loom::cell::UnsafeCell;
    pub use loom::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
    pub use loom::sync::{Condvar, Mutex, MutexGuard};

    pub fn back_off(_: &mut u32) {
        loom::thread::yield_now();
    }
}

use std::time::Duration;

use gate::{Delivery, Gate};
use loom::cell::UnsafeCell;
use loom::sync::Arc;
use loom::sync::atomic::{AtomicBool, Ordering};
use loom::thread;
use pool::{Alarm, Lane, Pool, Sleep, Wakeup};

const NUMBER: u32 = 7;

struct Process {
    gate: Gate<u8>,
    /// Only the owner may touch this.
    handled: UnsafeCell<Vec<u8>>,
}

impl Process {
    fn new() -> Arc<Self> {
        let process = Self { gate: Gate::closed(), handled: UnsafeCell::new(Vec::new()) };
        process.gate.open(NUMBER);
        Arc::new(process)
    }

    fn handle(&self, signals: &[u8]) {
        // SAFETY: loom fails the test if another thread can be here too.
        self.handled.with_mut(|handled| unsafe { (*handled).extend(signals) });
    }

    fn handled(&self) -> Vec<u8> {
        // SAFETY: as in `handle`.
        self.handled.with(|handled| unsafe { (*handled).clone() })
    }

    fn settle(&self) {
        while self.gate.has_signals() || !self.gate.go_idle(NUMBER) {
            let mut signals = Vec::new();
            self.gate.take(&mut signals);
            self.handle(&signals);
        }
    }

    /// Whether the signal was accepted.
    fn send(&self, signal: u8) -> bool {
        let delivery = match self.gate.claim(NUMBER) {
            true => Delivery::Claimed(signal),
            false => self.gate.deliver(NUMBER, signal),
        };
        match delivery {
            Delivery::Queued => {}
            Delivery::Claimed(signal) => {
                self.handle(&[signal]);
                self.settle();
            }
            Delivery::Gone(returned) => return returned != signal,
        }
        true
    }
}

fn start<Shared: 'static, Outcome: 'static>(
    shared: &Arc<Shared>,
    body: fn(&Shared) -> Outcome,
) -> thread::JoinHandle<Outcome> {
    let shared = shared.clone();
    thread::spawn(move || body(&shared))
}

#[test]
fn signals_keep_their_order_while_the_receiver_goes_idle() {
    loom::model(|| {
        let process = Process::new();
        let sender = start(&process, |process| process.send(1) && process.send(2));
        process.settle();
        assert!(sender.join().unwrap());
        assert!(process.gate.is_idle(NUMBER));
        assert_eq!(process.handled(), [1, 2]);
    });
}

#[test]
fn an_idle_process_gets_one_owner_at_a_time() {
    loom::model(|| {
        let process = Process::new();
        process.settle();
        let sender = start(&process, |process| process.send(1));
        assert!(process.send(2) && process.send(3) && sender.join().unwrap());
        assert!(process.gate.is_idle(NUMBER));
        assert!(matches!(process.handled()[..], [1, 2, 3] | [2, 1, 3] | [2, 3, 1]));
    });
}

#[test]
fn a_signal_to_a_dying_process_is_refused_or_left_to_it_and_never_reaches_its_successor() {
    loom::model(|| {
        let process = Process::new();
        let sender = start(&process, |process| process.send(1));
        let left = process.gate.close();
        process.gate.open(NUMBER + 1);
        assert_eq!(sender.join().unwrap(), left == [1]);
        assert!(!process.gate.is_open(NUMBER));
        assert!(process.gate.close().is_empty());
    });
}

#[test]
fn a_job_from_outside_wakes_a_scheduler() {
    loom::model(|| {
        let pool = Arc::new(Pool::with_room(1, 1));
        assert_eq!(pool.acquire_core(), Some(0));
        let outsider = start(&pool, |pool| {
            pool.push(1, Lane::Injected);
            pool.wake_one()
        });
        while pool.pop().is_none() {
            assert_eq!(pool.sleep(0, None, false, || false), Sleep::Woken);
        }
        assert_eq!(outsider.join().unwrap(), Wakeup::Done);
    });
}

#[test]
fn a_scheduler_in_the_poller_is_interrupted_for_a_job() {
    loom::model(|| {
        let pool = Arc::new(Pool::with_room(1, 1));
        assert_eq!(pool.acquire_core(), Some(0));
        let outsider = start(&pool, |pool| {
            pool.push(1, Lane::Injected);
            pool.wake_one()
        });
        let alarm = Alarm { at: 1, after: Duration::from_secs(1) };
        let polls = pool.sleep(0, Some(alarm), true, || false) == Sleep::InPoller;
        assert_eq!(outsider.join().unwrap() == Wakeup::InterruptPoller, polls);
        assert_eq!(pool.begin_poll(), !polls);
        pool.end_poll();
    });
}

#[test]
fn a_host_wakes_when_its_call_ends_on_another_thread() {
    loom::model(|| {
        let shared = Arc::new((Pool::<u8>::with_room(1, 1), AtomicBool::new(false)));
        let (pool, done) = &*shared;
        assert_eq!(pool.acquire_core(), Some(0));
        let other = start(&shared, |(pool, done)| {
            done.store(true, Ordering::Release);
            pool.wake(0)
        });
        while !done.load(Ordering::Acquire) {
            assert_eq!(pool.sleep(0, None, false, || done.load(Ordering::Acquire)), Sleep::Woken);
        }
        assert_eq!(other.join().unwrap(), Wakeup::Done);
        pool.release_core(0);
        assert_eq!((pool.idle_cores(), pool.wake_one()), (1, Wakeup::StartThread(0)));
    });
}

#[test]
fn lanes_are_served_by_priority() {
    loom::model(|| {
        let pool = Pool::with_room(1, 1);
        pool.push(3, Lane::Injected);
        pool.push(2, Lane::High);
        pool.push(1, Lane::Max);
        assert_eq!(pool.take(Lane::High), [2]);
        pool.push(2, Lane::High);
        assert_eq!(pool.jobs(), 3);
        assert_eq!(std::iter::from_fn(|| pool.pop()).collect::<Vec<_>>(), [1, 2, 3]);
    });
}
