//! Registered names. A process's own name is a word in its slot, so that one without a name ends
//! without taking the lock; swapping that word settles a race between `register` and the exit.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use parking_lot::RwLock;
use rustc_hash::FxBuildHasher;

use super::{Peer, Pid, port, table};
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

pub(super) fn name_of(process: &Process) -> Option<Atom> {
    Term::immediate(process.actor.slot().name.load(Acquire)).as_atom()
}

/// Frees the name of a process that is ending, and refuses it another.
#[inline]
pub(super) fn release(process: &Process) {
    if let Some(name) = Term::immediate(process.actor.slot().name.swap(ENDING, AcqRel)).as_atom() {
        forget(name, process.pid().into());
    }
}

pub(super) fn forget(name: Atom, holder: Peer) {
    let mut names = NAMES.write();
    if names.get(&name) == Some(&holder) {
        names.remove(&name);
    }
}

/// Changes a holder's own record of its name from `old` to `new`, or gives what it is instead.
fn rename(holder: Peer, old: usize, new: usize) -> Result<(), usize> {
    let exchange = |name: &std::sync::atomic::AtomicUsize| {
        name.compare_exchange(old, new, AcqRel, Acquire).map(drop)
    };
    let outcome = match holder.split() {
        Ok(pid) => table::pin(pid, |slot| exchange(&slot.name)),
        Err(port) => port::with_name(port, exchange),
    };
    outcome.unwrap_or(Err(ENDING))
}

fn register<'p>(_: &'p Process, name: Term<'p>, holder: Term<'p>) -> NativeResult<'p> {
    let unexplained = Failure::BadargBecause(atom!("none"));
    let name = name.as_atom().filter(|name| *name != atom!("undefined"));
    let (name, holder) = name.zip(Peer::from_term(holder)).ok_or(unexplained)?;
    let mut names = NAMES.write();
    let is_taken = names.contains_key(&name);
    match rename(holder, NAMELESS, if is_taken { NAMELESS } else { name.word() }) {
        Ok(()) if is_taken => Err(unexplained),
        Ok(()) => {
            names.insert(name, holder);
            Ok(true.into())
        }
        Err(ENDING) => Err(Failure::BadargBecause(atom!("notalive"))),
        Err(_) => Err(Failure::BadargBecause(atom!("registered_name"))),
    }
}

fn unregister<'p>(_: &'p Process, name: Term<'p>) -> NativeResult<'p> {
    let mut names = NAMES.write();
    let holder = names.remove(&name.as_atom().or_badarg()?).or_badarg()?;
    rename(holder, name.word(), NAMELESS).ok().map(|()| true.into()).or_badarg()
}

natives! {
    leaf "erlang" "register" 2 => register;
    leaf "erlang" "unregister" 1 => unregister;
    leaf "erlang" "whereis" 1 => |_, name| {
        Ok(whereis(name.as_atom().or_badarg()?).map_or(atom!("undefined"), Peer::term))
    };
    leaf "erlang" "registered" 0 => |process| Ok(process.list(NAMES.read().keys().copied()));
}
