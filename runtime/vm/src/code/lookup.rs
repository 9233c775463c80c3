//! Finds functions by name.

use std::sync::atomic::{AtomicUsize, Ordering};

use joist_term::Atom;
use joist_term::code::Entry;

use super::{MAX_ARITY, registry};

const CACHE_PLACES: usize = 512;

/// A direct-mapped cache of entries' addresses. An entry holds its own key, so a slot is one word.
static CACHE: [AtomicUsize; CACHE_PLACES] = [const { AtomicUsize::new(0) }; CACHE_PLACES];

/// The entry that a remote call of the function goes to, whether or not it exists. The arity is at
/// most 255.
#[inline]
pub fn find_entry(module: Atom, name: Atom, arity: usize) -> &'static Entry {
    let place = &CACHE[((module.word() >> 4) + (name.word() >> 5) + arity) % CACHE_PLACES];
    let address = place.load(Ordering::Acquire);
    // SAFETY: the cache holds only entries that live for ever.
    let cached = (address != 0).then(|| unsafe { Entry::at(address) });
    if let Some(entry) = cached
        && (entry.module(), entry.name(), entry.arity()) == (module, name, arity)
    {
        return entry;
    }
    assert!(module.is_atom() && name.is_atom() && arity <= MAX_ARITY);
    let entry = registry().entry(module, name, arity);
    place.store(entry.address(), Ordering::Release);
    entry
}
