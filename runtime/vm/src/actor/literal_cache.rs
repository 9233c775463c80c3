//! Each thread's memory of which literal a constant key led to, so that reading a persistent term
//! takes no lock and hashes nothing. Dropping any [`CollectedLiteral`] outdates all of it.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use joist_term::WeakLiteral;

use super::literal_collector::CollectedLiteral;
use crate::prelude::*;
use crate::striped::Padded;

const SLOTS: usize = 64;

/// Sequentially consistent, as `atomics` are: if one process writes an atomic and then reads a
/// persistent term, and another does the reverse, at least one of them must see the other's write.
static VERSION: Padded<AtomicU64> = Padded(AtomicU64::new(0));

#[derive(Clone, Copy)]
struct Entry {
    key: usize,
    version: u64,
    value: WeakLiteral,
}

#[inline(always)]
fn with_slot<R>(key: Term<'_>, action: impl FnOnce(&Cell<Option<Entry>>) -> R) -> R {
    thread_local! {
        static CACHE: [Cell<Option<Entry>>; SLOTS] = const { [const { Cell::new(None) }; SLOTS] };
    }
    CACHE.with(|cache| action(&cache[(key.word() >> 3 ^ key.word() >> 9) % SLOTS]))
}

/// What was [noted](note) for a key, unless that is outdated. Only for a process that is running.
#[inline(always)]
pub fn get<'p>(env: Env<'p>, key: Term<'_>) -> Option<Term<'p>> {
    let is_current = |it: &Entry| it.key == key.word() && it.version == VERSION.0.load(SeqCst);
    let entry = with_slot(key, Cell::get).filter(is_current)?;
    // SAFETY: the literal had not been dropped when the version was read. So if its area is being
    // retired, the collector has yet to visit this process, which it does between slices.
    unsafe { entry.value.share_with(env.heap()) }
}

#[inline]
pub fn note(key: Term<'_>, value: &CollectedLiteral) {
    if key.is_constant() {
        let entry = Entry { key: key.word(), version: VERSION.0.load(SeqCst), value: value.weak() };
        with_slot(key, |slot| slot.set(Some(entry)));
    }
}

/// Outdates every thread's entries.
pub fn clear() {
    VERSION.0.fetch_add(1, SeqCst);
}
