//! The numbers of new pids, which count upwards and wrap around.
//!
//! Programs tend to expect later processes to have greater pids, so numbers come from one counter.
//! But a scheduler that spawns without pause takes several at a time, and gives up those that are
//! left as soon as it ticks or runs out of work.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::striped::Padded;

/// Numbers wrap around after this one, and 0 is used only once.
pub(super) const LAST: u32 = if usize::BITS == 64 { u32::MAX - 2 } else { (1 << 24) - 3 };
/// A thread takes one number at a time until it has spawned this often between two ticks.
const BUSY_SPAWNS: u64 = 16;
const NUMBERS_AT_ONCE: u64 = 32;

static NEXT: Padded<AtomicU64> = Padded(AtomicU64::new(0));

/// The numbers that a thread has taken and not used.
struct Lease {
    next: Cell<u64>,
    end: Cell<u64>,
    size: Cell<u64>,
    spawns: Cell<u64>,
}

thread_local! {
    static LEASE: Lease = const {
        Lease { next: Cell::new(0), end: Cell::new(0), size: Cell::new(1), spawns: Cell::new(0) }
    };
}

#[inline]
pub(super) fn next() -> u32 {
    let count = LEASE.with(|lease| {
        if lease.next == lease.end {
            lease.next.set(NEXT.0.fetch_add(lease.size.get(), Relaxed));
            lease.end.set(lease.next.get() + lease.size.get());
        }
        lease.spawns.update(|spawns| spawns + 1);
        lease.next.replace(lease.next.get() + 1)
    });
    count.checked_sub(1).map_or(0, |later| (later % u64::from(LAST)) as u32 + 1)
}

/// Ends this thread's lease, and sizes the next by how busy the thread has been.
#[inline]
pub(crate) fn end_lease() {
    LEASE.with(|lease| {
        lease.size.set(if lease.spawns.take() >= BUSY_SPAWNS { NUMBERS_AT_ONCE } else { 1 });
        let (next, end) = (lease.next.get(), lease.end.replace(lease.next.get()));
        if next != end {
            // If no other thread has taken any meanwhile, no number is skipped.
            let _ = NEXT.0.compare_exchange(end, next, Relaxed, Relaxed);
        }
    });
}

#[test]
fn numbers_rise_on_each_thread_and_none_is_given_twice() {
    let spawn = || {
        let burst = |size| {
            end_lease();
            (0..size % 50).map(|_| next()).collect::<Vec<_>>()
        };
        (0..400).flat_map(burst).collect::<Vec<_>>()
    };
    let (other, ours) = (std::thread::spawn(spawn), spawn());
    let theirs = other.join().unwrap();
    assert!(ours.is_sorted() && theirs.is_sorted());
    let all: std::collections::BTreeSet<_> = ours.iter().chain(&theirs).collect();
    assert_eq!(all.len(), ours.len() + theirs.len());
    end_lease();
    assert!(Some(&&next()) > all.last());
}
