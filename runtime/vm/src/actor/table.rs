//! The process table, which maps pids to processes. Readers take no lock.
//!
//! A pid's low bits are its index in the table; a [number](super::pid_numbers) whose index is in
//! use is skipped. Neither a `Slot` nor an outgrown table is ever freed, so a reader may find a
//! stale slot, whose gate then rejects the pid.
//!
//! Free slots are kept in stripes. A spawn locks its thread's, and an exit the one that the slot
//! came from. Only a stripe that has run out locks them all, to take slots or to make more.

use std::mem::ManuallyDrop;
use std::ops::RangeInclusive;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32, AtomicUsize};

use parking_lot::{Mutex, MutexGuard};

use super::gate::{Delivery, Gate};
use super::signal::Signal;
use super::{Pid, Priority, pid_numbers};
use crate::Env;
use crate::process::{Pinned, Process};
use crate::striped::{Padded, STRIPES, own_stripe};

const FIRST_PLACES: usize = 256;
/// Slots are never freed, so they are allocated in growing batches, to avoid pinning many pages.
const SLOTS_AT_ONCE: RangeInclusive<usize> = 32..=4096;

/// The shared part of a process. It fills a cache line, so that neighbours do not contend.
#[repr(align(64))]
pub(crate) struct Slot {
    pub(super) gate: Gate<Signal>,
    /// Only the owner, as the gate decides, may dereference this.
    process: AtomicPtr<Process>,
    number: AtomicU32,
    /// The [`registry`](super::registry)'s word for this process.
    pub(super) name: AtomicUsize,
    /// A bit for each queue that may have a timer for the process. Both sides read and write it at
    /// once, so either the exiting process sees the bit, or the thread that sets a timer sees that
    /// it has exited.
    timer_queues: AtomicU8,
    /// The stripe that gave the slot to its process, and gets it back.
    stripe: AtomicU8,
}

type Places = &'static [AtomicPtr<Slot>];
type Stripe = MutexGuard<'static, Vec<&'static Slot>>;

static PLACES: AtomicPtr<Places> = AtomicPtr::new(null_mut());
static FREE: [Padded<Mutex<Vec<&Slot>>>; STRIPES] =
    [const { Padded(Mutex::new(Vec::new())) }; STRIPES];
/// How many slots there are, which is never more than the limit of processes. It changes only
/// while all stripes are locked, as does the table.
static SLOTS: AtomicUsize = AtomicUsize::new(0);

#[inline(never)]
fn lock_all() -> [Stripe; STRIPES] {
    FREE.each_ref().map(|stripe| stripe.0.lock())
}

#[inline]
fn places() -> Places {
    // SAFETY: only leaked tables are stored.
    unsafe { PLACES.load(Acquire).as_ref() }.copied().unwrap_or_default()
}

#[inline]
fn place(places: Places, number: u32) -> Option<&'static AtomicPtr<Slot>> {
    places.get(number as usize & places.len().wrapping_sub(1))
}

#[inline]
fn occupant(place: &AtomicPtr<Slot>) -> Option<&'static Slot> {
    // SAFETY: only leaked slots are stored.
    unsafe { place.load(Acquire).as_ref() }
}

/// The slot at the pid's index. It may belong to another process, so check its gate.
#[inline]
pub(super) fn find(pid: Pid) -> Option<&'static Slot> {
    occupant(place(places(), pid.0)?)
}

/// Runs `action` on a live process's slot, which cannot be reused meanwhile.
pub(super) fn with_live_slot<R>(pid: Pid, action: impl FnOnce(&Slot) -> R) -> Option<R> {
    let _stripes = lock_all();
    find(pid).filter(|slot| slot.gate.is_open(pid.0)).map(action)
}

/// Marks the process so that its exit cancels its timers in a queue. `false` if it has exited.
pub(crate) fn mark_has_timers(pid: Pid, queue: usize) -> bool {
    find(pid).is_some_and(|slot| {
        slot.timer_queues.fetch_or(1 << queue, AcqRel);
        slot.gate.is_open(pid.0)
    })
}

pub fn count() -> usize {
    let stripes = lock_all();
    SLOTS.load(Relaxed) - stripes.iter().map(|free| free.len()).sum::<usize>()
}

/// The live processes, in order.
pub fn all() -> Vec<Pid> {
    // Synchronise with `insert`: a process that this scan misses sees the caller's earlier writes.
    drop(lock_all());
    let slots = places().iter().filter_map(occupant);
    let numbered = slots.map(|slot| (slot, slot.number.load(Relaxed)));
    let mut pids: Vec<_> =
        numbered.filter(|(slot, number)| slot.gate.is_open(*number)).map(|it| Pid(it.1)).collect();
    pids.sort_unstable();
    pids.dedup();
    pids
}

/// Doubles the table. Keeping it half empty means that few pid numbers are skipped.
#[cold]
fn grow() {
    let old = places();
    let new = (0..(2 * old.len()).max(FIRST_PLACES)).map(|_| AtomicPtr::new(null_mut()));
    let new: Places = Box::leak(new.collect());
    for slot in old.iter().filter_map(occupant) {
        new[slot.number.load(Relaxed) as usize & (new.len() - 1)].store(slot.address(), Relaxed);
    }
    PLACES.store(Box::leak(Box::new(new)), Release);
}

/// Gives a process a pid and a slot, unless there are too many.
#[inline]
pub(super) fn insert(process: Pinned) -> Option<Owned> {
    let stripe = own_stripe(STRIPES);
    let mut free = FREE[stripe].0.lock();
    if free.is_empty() {
        drop(free);
        free = restock(stripe);
    }
    let slot = free.pop()?;
    slot.stripe.store(stripe as u8, Relaxed);
    slot.process.store(process.as_ptr(), Relaxed);
    slot.name.store(super::registry::NAMELESS, Relaxed);
    let take = |place: &AtomicPtr<Slot>| {
        place.compare_exchange(null_mut(), slot.address(), Release, Relaxed).is_ok()
    };
    let number = loop {
        let number = pid_numbers::next();
        if place(places(), number).is_some_and(take) {
            break number;
        }
    };
    process.actor.pid.set(Pid(number));
    process.actor.slot.set(Some(slot));
    slot.number.store(number, Relaxed);
    slot.gate.open(number);
    Some(Owned(ManuallyDrop::new(process)))
}

/// Locks a stripe, and finds free slots for it unless the limit of processes is reached.
#[cold]
fn restock(own: usize) -> Stripe {
    let (mut stripes, slots) = (lock_all(), SLOTS.load(Relaxed));
    let count = slots.clamp(*SLOTS_AT_ONCE.start(), *SLOTS_AT_ONCE.end());
    let allowed = count.min(crate::flags::get().max_processes - slots);
    let richest = stripes.iter_mut().max_by_key(|free| free.len()).expect("there are stripes");
    if allowed == 0 || richest.len() >= count {
        let half = richest.len() / 2;
        let taken = richest.split_off(half);
        stripes[own].extend(taken);
    } else {
        while 2 * (slots + allowed) > places().len() {
            grow();
        }
        let made: &'static [Slot] = Box::leak((0..allowed).map(|_| Slot::new()).collect());
        stripes[own].extend(made.iter().rev());
        SLOTS.store(slots + allowed, Relaxed);
    }
    stripes.into_iter().nth(own).expect("it is one of them")
}

impl Slot {
    fn new() -> Self {
        Self {
            gate: Gate::closed(),
            process: AtomicPtr::default(),
            number: AtomicU32::default(),
            name: AtomicUsize::default(),
            timer_queues: AtomicU8::default(),
            stripe: AtomicU8::default(),
        }
    }

    fn address(&self) -> *mut Self {
        std::ptr::from_ref(self).cast_mut()
    }

    /// # Safety
    /// The gate has just made the caller the owner.
    #[inline]
    unsafe fn owned(&self) -> Owned {
        // SAFETY: behind an open gate there is a process.
        Owned(ManuallyDrop::new(unsafe { Pinned::from_ptr(self.process.load(Relaxed)) }))
    }

    /// Takes ownership of the process, if it is idle.
    #[inline]
    pub(super) fn claim(&self, pid: Pid) -> Option<Owned> {
        // SAFETY: the claim has succeeded.
        self.gate.claim(pid.0).then(|| unsafe { self.owned() })
    }

    /// Queues a signal and returns `None`. Otherwise returns the signal: with the process, now
    /// claimed, if that was idle, or alone if it has exited.
    #[inline]
    pub(super) fn deliver(&self, pid: Pid, signal: Signal) -> Option<(Option<Owned>, Signal)> {
        match self.gate.deliver(pid.0, signal) {
            Delivery::Queued => None,
            // SAFETY: the delivery has claimed the process.
            Delivery::Claimed(signal) => Some((Some(unsafe { self.owned() }), signal)),
            Delivery::Gone(signal) => Some((None, signal)),
        }
    }
}

/// Exclusive ownership of a process. It must be passed to a run queue, released by going idle, or
/// used to terminate the process. If it is dropped, the process never runs again.
#[must_use]
pub struct Owned(ManuallyDrop<Pinned>);

impl Owned {
    #[inline]
    pub fn pid(&self) -> Pid {
        self.0.actor.pid()
    }

    #[inline]
    pub(crate) fn priority(&self) -> Priority {
        self.0.actor.priority.get()
    }

    /// Gives `action` the process under a new brand.
    #[inline(always)]
    pub fn enter<R>(&self, action: impl for<'p> FnOnce(Env<'p>) -> R) -> R {
        self.0.enter(action)
    }

    #[inline(always)]
    pub(crate) fn process(&self) -> &Pinned {
        &self.0
    }

    #[inline(always)]
    pub(crate) fn process_mut(&mut self) -> &mut Pinned {
        &mut self.0
    }

    /// Makes the process idle, unless a signal has come.
    #[inline]
    pub(crate) fn go_idle(self) -> Result<(), Self> {
        let (slot, number) = (self.0.actor.slot(), self.pid().0);
        if slot.gate.go_idle(number) { Ok(()) } else { Err(self) }
    }

    /// Takes the process out of the table, and gives it with the signals that it has not taken.
    #[inline]
    pub(super) fn remove(self) -> (Pinned, Vec<Signal>) {
        let slot = self.0.actor.slot();
        let untaken = slot.gate.close();
        let timer_queues = slot.timer_queues.swap(0, AcqRel);
        if timer_queues != 0 {
            crate::time::timers::cancel_all_for(self.pid(), timer_queues);
        }
        let mut free = FREE[usize::from(slot.stripe.load(Relaxed))].0.lock();
        if let Some(place) = place(places(), self.pid().0) {
            // Whoever finds the place empty never reads the gate, and must see all the process did.
            place.store(null_mut(), Release);
        }
        free.push(slot);
        // Nobody can claim a process through a closed gate, so it may now be dropped.
        (ManuallyDrop::into_inner(self.0), untaken)
    }
}
