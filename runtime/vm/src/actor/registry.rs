//! Registered names. A process's own name is a word in its slot, so that one without a name ends
//! without taking the lock; swapping that word settles a race between `register` and the exit.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use parking_lot::RwLock;
use rustc_hash::FxBuildHasher;

use super::{Actor, Peer, Pid, port, table};
use crate::prelude::*;

pub(super) const NAMELESS: usize = Term::NIL.word();
const ENDING: usize = Term::small(0).word();

static NAMES: RwLock<HashMap<Atom, Peer, FxBuildHasher>> =
    RwLock::new(HashMap::with_hasher(FxBuildHasher));

pub fn whereis(name: Atom) -> Option<Peer> {
    NAMES.read().get(&name).copied()
}

/// The process that a pid or a name stands for.
pub fn resolve(pid_or_name: Term<'_>) -> Option<Pid> {
    Pid::from_term(pid_or_name.as_atom().and_then(whereis).map_or(pid_or_name, |peer| peer.term()))
}

pub fn name_of(env: Env<'_>) -> Option<Atom> {
    Term::immediate(env.actor().slot().name.load(Acquire)).as_atom()
}

/// Unregisters an exiting process, and prevents it from being registered again.
#[inline]
pub(super) fn release(actor: &Actor) {
    if let Some(name) = Term::immediate(actor.slot().name.swap(ENDING, AcqRel)).as_atom() {
        remove_name(name, actor.pid().into());
    }
}

pub(super) fn remove_name(name: Atom, holder: Peer) {
    let mut names = NAMES.write();
    if names.get(&name) == Some(&holder) {
        names.remove(&name);
    }
}

/// Compare-and-swaps the name word of a process or port. The error is the word's actual value.
fn swap_name(holder: Peer, old: usize, new: usize) -> Result<(), usize> {
    let exchange = |name: &std::sync::atomic::AtomicUsize| {
        name.compare_exchange(old, new, AcqRel, Acquire).map(drop)
    };
    let outcome = match holder.split() {
        Ok(pid) => table::with_live_slot(pid, |slot| exchange(&slot.name)),
        Err(port) => port::with_name(port, exchange),
    };
    outcome.unwrap_or(Err(ENDING))
}

/// Why a name could not be registered.
pub enum RegisterError {
    NameTaken,
    HolderDead,
    HolderHasName,
}

pub fn register(name: Atom, holder: Peer) -> Result<(), RegisterError> {
    assert!(name.is_atom());
    let mut names = NAMES.write();
    let is_taken = names.contains_key(&name);
    match swap_name(holder, NAMELESS, if is_taken { NAMELESS } else { name.word() }) {
        Ok(()) if is_taken => Err(RegisterError::NameTaken),
        Ok(()) => {
            names.insert(name, holder);
            Ok(())
        }
        Err(ENDING) => Err(RegisterError::HolderDead),
        Err(_) => Err(RegisterError::HolderHasName),
    }
}

/// Gives the live process or port that had the name.
pub fn unregister(name: Atom) -> Option<Peer> {
    let mut names = NAMES.write();
    names.remove(&name).filter(|&holder| swap_name(holder, name.word(), NAMELESS).is_ok())
}

pub fn all() -> Vec<Atom> {
    NAMES.read().keys().copied().collect()
}
