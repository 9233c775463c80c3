//! The library of each version of a module. Every call of a NIF looks here, so readers take no
//! lock: a slot is never freed, and only emptied once no process is in its version's code.

use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use joist_abi::atom::first_place;
use parking_lot::MutexGuard;

use crate::library::Library;
use crate::prelude::*;

const CHAINS: usize = 64;

struct Slot {
    module: Atom,
    version: u32,
    library: AtomicPtr<Library>,
    next: Option<&'static Slot>,
}

static FIRST: [AtomicPtr<Slot>; CHAINS] = [const { AtomicPtr::new(null_mut()) }; CHAINS];

/// Shows that the caller holds [`LOADING`](crate::library::LOADING).
type Alone<'a> = &'a MutexGuard<'a, ()>;

#[inline]
fn chain(module: Atom) -> (&'static AtomicPtr<Slot>, Option<&'static Slot>) {
    let place = &FIRST[first_place(module.word() as u64, CHAINS)];
    // SAFETY: only leaked slots are stored.
    (place, unsafe { place.load(Acquire).as_ref() })
}

#[inline]
fn slot(module: Atom, version: u32) -> Option<&'static Slot> {
    let mut slots = std::iter::successors(chain(module).1, |slot| slot.next);
    slots.find(|slot| (slot.module, slot.version) == (module, version))
}

/// For the code of that version, which may use the result until it next pauses.
#[inline]
pub fn of_caller<'p>(_: Heap<'p>, module: Atom, version: u32) -> Option<&'p Library> {
    // SAFETY: the slot keeps its library while a process is in the version's code.
    unsafe { slot(module, version)?.library.load(Acquire).as_ref() }
}

pub fn get(_: Alone<'_>, module: Atom, version: u32) -> Option<Arc<Library>> {
    // SAFETY: nothing empties the slot while the lock is held.
    unsafe { slot(module, version)?.library.load(Acquire).as_ref() }.map(Library::share)
}

/// Returns the library that was there.
pub fn replace(
    _: Alone<'_>,
    module: Atom,
    version: u32,
    library: Option<Arc<Library>>,
) -> Option<Arc<Library>> {
    let new = library.map_or(null_mut(), |library| Arc::into_raw(library).cast_mut());
    if let Some(slot) = slot(module, version) {
        let old = slot.library.swap(new, AcqRel);
        // SAFETY: the slot owned what `into_raw` gave.
        return (!old.is_null()).then(|| unsafe { Arc::from_raw(old) });
    }
    if !new.is_null() {
        let (place, next) = chain(module);
        let slot = Slot { module, version, library: new.into(), next };
        place.store(Box::into_raw(Box::new(slot)), Release);
    }
    None
}
