//! `call_count`, `call_time` and `call_memory`.
//!
//! Time and words are charged to the innermost call in progress that has a meter, and only while
//! the process runs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use joist_vm::actor::Pid;
use joist_vm::prelude::*;
use joist_vm::time::clock;
use joist_vm::trace::{self, Event};
use parking_lot::{Mutex, RwLock};

use crate::tracee::Tracee;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    Count,
    Time,
    Memory,
}

impl Quantity {
    pub const ALL: [Self; 3] = [Self::Count, Self::Time, Self::Memory];

    pub fn name(self) -> Atom {
        [atom!("call_count"), atom!("call_time"), atom!("call_memory")][self as usize]
    }

    pub fn named(name: Term<'_>) -> Option<Self> {
        Self::ALL.into_iter().find(|quantity| quantity.name() == name)
    }

    fn reading(self, env: Env<'_>) -> u64 {
        if self == Self::Time { clock::now() } else { env.young_words() as u64 }
    }
}

/// Shared while a call is counted in several meters, and taken whole to read them as of one moment.
pub static COUNTING: RwLock<()> = RwLock::new(());

/// One quantity of one function.
#[derive(Default)]
pub struct Meter {
    pub is_paused: AtomicBool,
    calls: AtomicU64,
    /// Each process's calls, and its nanoseconds or words.
    by_process: Mutex<BTreeMap<Pid, (u64, u64)>>,
}

impl Meter {
    pub fn count(&self) {
        self.calls.fetch_add(1, Relaxed);
    }

    fn add(&self, pid: Pid, calls: u64, amount: u64) {
        let mut by_process = self.by_process.lock();
        let totals = by_process.entry(pid).or_default();
        *totals = (totals.0 + calls, totals.1 + amount);
    }

    /// As `trace_info` gives it.
    pub fn term<'h>(&self, heap: Heap<'h>, quantity: Quantity) -> Term<'h> {
        if quantity == Quantity::Count {
            return heap.integer(self.calls.load(Relaxed));
        }
        heap.list(self.by_process.lock().iter().map(|(pid, &(calls, amount))| {
            let amounts = match quantity {
                Quantity::Time => &[amount / clock::SECOND, amount % clock::SECOND / 1000][..],
                _ => &[amount],
            };
            let amounts: Vec<_> = amounts.iter().map(|&amount| heap.integer(amount)).collect();
            heap.tuple_concat(&[&[pid.term(), heap.integer(calls)], &amounts])
        }))
    }
}

/// A process's calls in progress that have a meter of one quantity in one session.
pub struct Metering {
    key: (Term<'static>, Quantity),
    meters: Vec<Arc<Meter>>,
    /// The reading up to which the innermost call has been charged.
    charged_to: u64,
}

impl Metering {
    fn charge(&mut self, env: Env<'_>) {
        let reading = self.key.1.reading(env);
        let amount = reading.saturating_sub(std::mem::replace(&mut self.charged_to, reading));
        let meter = self.meters.last().filter(|meter| !meter.is_paused.load(Relaxed));
        meter.inspect(|meter| meter.add(env.pid(), 0, amount));
    }
}

fn with_meterings(env: Env<'_>, action: impl FnMut(&mut Metering)) {
    if let Some(tracee) = trace::state::<Tracee>(env) {
        tracee.meterings.borrow_mut().iter_mut().for_each(action);
    }
}

/// Charges what has been used so far.
pub fn pause(env: Env<'_>) {
    with_meterings(env, |metering| metering.charge(env));
}

/// What has been used since the last charge is nobody's.
pub fn resume(env: Env<'_>) {
    with_meterings(env, |metering| metering.charged_to = metering.key.1.reading(env));
}

pub fn note(env: Env<'_>, event: Event<'_>) {
    match event {
        Event::ScheduledOut => pause(env),
        Event::Collection { is_over: false, .. } if trace::is_in_slice(env) => pause(env),
        Event::ScheduledIn | Event::Collection { is_over: true, .. } => resume(env),
        _ => {}
    }
}

/// Begins a call, and gives how many are in progress beneath it. A tail call is given that number
/// of the call that it replaces.
pub fn enter(
    env: Env<'_>,
    key: (Term<'static>, Quantity),
    meter: &Arc<Meter>,
    depth: Option<usize>,
) -> usize {
    let mut all = trace::state_or_default::<Tracee>(env).meterings.borrow_mut();
    let index = all.iter().position(|metering| metering.key == key).unwrap_or_else(|| {
        all.push(Metering { key, meters: Vec::new(), charged_to: 0 });
        all.len() - 1
    });
    let meters = &mut all[index].meters;
    meters.truncate(depth.unwrap_or(usize::MAX));
    meters.push(meter.clone());
    meter.add(env.pid(), 1, 0);
    meters.len() - 1
}

/// Ends the calls from this depth on.
pub fn leave(env: Env<'_>, key: (Term<'_>, Quantity), depth: usize) {
    trace::state_or_default::<Tracee>(env).meterings.borrow_mut().retain_mut(|metering| {
        if metering.key == key {
            metering.meters.truncate(depth);
        }
        !metering.meters.is_empty()
    });
}
