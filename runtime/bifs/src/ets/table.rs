//! A table, its access rights, and finding it by name or by identifier.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::SystemTime;

use joist_vm::actor;
use joist_vm::actor::Pid;
use parking_lot::Mutex;

use super::options::{Heir, Options, Settings};
use super::registry;
use super::store::Store;
use super::store::index::Entry;
use crate::prelude::*;

const NAME_CACHE_SLOTS: usize = 64;

pub(super) const NO_SUCH_TABLE: Failure<'static> = Failure::BadargBecause(atom!("id"));
pub(super) const WRONG_TABLE_TYPE: Failure<'static> = Failure::BadargBecause(atom!("table_type"));

/// An immediate that can be read and set without a lock. A reader sees all that came before the
/// setting, such as the text of a new atom.
pub(super) struct SharedTerm(AtomicUsize);

impl SharedTerm {
    fn new(term: Term<'static>) -> Self {
        Self(AtomicUsize::new(term.word()))
    }

    #[inline(always)]
    pub(super) fn get(&self) -> Term<'static> {
        Term::immediate(self.0.load(Acquire))
    }

    pub(super) fn set(&self, term: Term<'static>) {
        self.0.store(term.word(), Release);
    }
}

/// The state of `safe_fixtable`: which processes have fixed the table, how often, and since when.
pub(super) struct Fixation {
    pub holders: Vec<(Pid, usize)>,
    pub monotonic_time: i64,
    pub system_time: SystemTime,
}

pub(super) struct Table {
    pub id: u64,
    pub options: Options,
    pub store: Store,
    /// The name and the owner change, and the table is deleted, only under the registry's lock.
    pub name: SharedTerm,
    pub owner: SharedTerm,
    pub is_deleted: AtomicBool,
    pub protection: SharedTerm,
    pub heir: Mutex<Option<Heir>>,
    fixation: Mutex<Option<Fixation>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Info,
    Read,
    Write,
}

impl Table {
    pub(super) fn new(id: u64, name: Atom, owner: Pid, options: Options) -> Self {
        Self {
            id,
            store: Store::new(&options),
            options,
            name: SharedTerm::new(name),
            owner: SharedTerm::new(owner.term()),
            is_deleted: AtomicBool::new(false),
            protection: SharedTerm::new(atom!("protected")),
            heir: Mutex::new(None),
            fixation: Mutex::new(None),
        }
    }

    pub(super) fn apply(&self, settings: Settings) {
        if let Some(protection) = settings.protection {
            self.protection.set(protection);
        }
        if let Some(heir) = settings.heir {
            *self.heir.lock() = heir;
        }
    }

    pub(super) fn reference<'p>(self: &Arc<Self>, heap: Heap<'p>) -> Term<'p> {
        // The objects are freed with the table, whoever still refers to it.
        heap.resource(self.id, self.clone(), 0)
    }

    /// The name of a named table, and otherwise its identifier: what `ets:new/2` returns.
    pub(super) fn name_or_id<'p>(self: &Arc<Self>, heap: Heap<'p>) -> Term<'p> {
        if self.options.named { self.name.get() } else { self.reference(heap) }
    }

    #[inline(always)]
    pub(super) fn check_exists(&self) -> Result<(), Failure<'static>> {
        if self.is_deleted.load(Acquire) { Err(NO_SUCH_TABLE) } else { Ok(()) }
    }

    /// Returns a result from the store, unless another process has deleted the table meanwhile. A
    /// deleted table's store is empty, which must not pass for a missing key.
    #[inline(always)]
    pub(super) fn unless_deleted<R>(&self, found: R) -> Result<R, Failure<'static>> {
        self.check_exists().map(|()| found)
    }

    #[inline(always)]
    pub(super) fn read<R>(
        &self,
        key: Term<'_>,
        reader: impl FnOnce(&[OwnedTerm]) -> R,
    ) -> Result<R, Failure<'static>> {
        self.unless_deleted(self.store.read(key, reader))
    }

    #[inline(always)]
    pub(super) fn read_stored<R>(
        &self,
        key: Term<'_>,
        reader: impl FnOnce(&[OwnedTerm]) -> R,
    ) -> Result<R, Failure<'static>> {
        self.unless_deleted(self.store.read_stored(key, reader))
    }

    #[inline(always)]
    pub(super) fn write<R>(
        &self,
        key: Term<'_>,
        writer: impl FnOnce(Entry<'_>) -> R,
    ) -> Result<R, Failure<'static>> {
        self.unless_deleted(self.store.write(key, writer))
    }

    #[inline(always)]
    pub(super) fn is_owned_by(&self, env: Env<'_>) -> bool {
        self.owner.get() == env.pid().term()
    }

    /// The key of an object. `None` if the term is not a tuple or is too short.
    #[inline(always)]
    pub(super) fn key_of<'p>(&self, object: Term<'p>) -> Option<Term<'p>> {
        object.as_tuple()?.get(self.options.key_index).copied()
    }

    /// Runs `action` on the fixation, after removing the processes that have exited.
    pub(super) fn with_fixation<R>(&self, action: impl FnOnce(&mut Option<Fixation>) -> R) -> R {
        let mut fixation = self.fixation.lock();
        fixation.take_if(|fixation| {
            fixation.holders.retain(|(pid, count)| *count > 0 && actor::is_alive(*pid));
            fixation.holders.is_empty()
        });
        action(&mut fixation)
    }
}

/// A table in one thread's name cache. Natives clone the `Arc` of this wrapper, not of the table,
/// so threads do not contend for one reference count.
pub(super) struct Cached(Arc<Table>);

/// A table that a native has found.
pub(super) enum Found<'p> {
    ByReference(&'p Table, Term<'p>),
    ByName(Arc<Cached>),
}

impl Found<'_> {
    pub(super) fn share(&self) -> Arc<Table> {
        match self {
            Self::ByReference(_, reference) => reference.share_resource().expect("it is a table"),
            Self::ByName(cached) => cached.0.clone(),
        }
    }
}

impl Deref for Found<'_> {
    type Target = Table;

    #[inline(always)]
    fn deref(&self) -> &Table {
        match self {
            Self::ByReference(table, _) => table,
            Self::ByName(cached) => &cached.0,
        }
    }
}

#[inline(always)]
pub(super) fn find<'p>(
    env: Env<'_>,
    name_or_id: Term<'p>,
    access: Access,
) -> Result<Found<'p>, Failure<'static>> {
    let table = match name_or_id.as_atom() {
        Some(name) => Found::ByName(by_name(name).ok_or(NO_SUCH_TABLE)?),
        None => match name_or_id.as_resource() {
            Some(table) => Found::ByReference(table, name_or_id),
            None => return Err(Failure::BadargBecause(atom!("type"))),
        },
    };
    table.check_exists()?;
    let is_open = match table.protection.get() {
        atom!("public") => true,
        atom!("protected") => access != Access::Write,
        _ => access == Access::Info,
    };
    if !is_open && !table.is_owned_by(env) {
        return Err(Failure::BadargBecause(atom!("access")));
    }
    Ok(table)
}

/// The cache needs no invalidation: a hit is checked against the table's current name.
fn by_name(name: Atom) -> Option<Arc<Cached>> {
    thread_local! {
        static CACHE: RefCell<[Option<Arc<Cached>>; NAME_CACHE_SLOTS]> =
            const { RefCell::new([const { None }; NAME_CACHE_SLOTS]) };
    }
    CACHE.with_borrow_mut(|cache| {
        let place = &mut cache[(name.word() >> joist_abi::term::ATOM_TAG_BITS) % NAME_CACHE_SLOTS];
        let is_current = |table: &Table| table.name.get() == name && table.check_exists().is_ok();
        if !place.as_ref().is_some_and(|cached| is_current(&cached.0)) {
            *place = Some(Arc::new(Cached(registry::lock().named(name)?)));
        }
        place.clone()
    })
}
