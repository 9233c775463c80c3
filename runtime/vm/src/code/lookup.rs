//! Finds functions by name.

use std::sync::atomic::{AtomicUsize, Ordering};

use joist_term::Atom;
use joist_term::code::Entry;

use super::{MAX_ARITY, registry};

const CACHE_PLACES: usize = 2048;
const ODD_FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;

/// A direct-mapped cache of entries' addresses. An entry holds its own key, so a slot is one word.
static CACHE: [AtomicUsize; CACHE_PLACES] = [const { AtomicUsize::new(0) }; CACHE_PLACES];

/// The entry that a remote call of the function goes to, whether or not it exists. The arity is at
/// most 255.
#[inline]
pub fn find_entry(module: Atom, name: Atom, arity: usize) -> &'static Entry {
    let key = (module.word() as u64).rotate_left(23) ^ (name.word() + arity) as u64;
    let place =
        &CACHE[(key.wrapping_mul(ODD_FACTOR) >> (u64::BITS - CACHE_PLACES.ilog2())) as usize];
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
