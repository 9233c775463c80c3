//! The registry of all tables, by name and by owner. A table exists for as long as it is
//! registered.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use joist_term::foreign_reader;
use joist_vm::actor;
use joist_vm::actor::Pid;
use parking_lot::{Mutex, MutexGuard};

use super::table::Table;
use crate::prelude::*;

pub(super) struct Registry {
    /// By the word of the owner's pid, then by number.
    tables: BTreeMap<(usize, u64), Arc<Table>>,
    names: BTreeMap<usize, Arc<Table>>,
}

pub(super) fn lock() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> =
        Mutex::new(Registry { tables: BTreeMap::new(), names: BTreeMap::new() });
    REGISTRY.lock()
}

/// How many tables there are, and the bytes that they take.
pub fn usage() -> (usize, usize) {
    let tables: Vec<_> = lock().all().cloned().collect();
    let words: usize = tables.iter().map(|table| table.store.totals().words).sum();
    (tables.len(), tables.len() * size_of::<Table>() + words * size_of::<usize>())
}

fn key_of(table: &Table) -> (usize, u64) {
    (table.owner.get().word(), table.id)
}

impl Registry {
    pub(super) fn named(&self, name: Atom) -> Option<Arc<Table>> {
        self.names.get(&name.word()).cloned()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Table>> {
        self.tables.values()
    }

    /// Adds a table that the running process has made, unless its name is taken.
    pub(super) fn add(&mut self, env: Env<'_>, table: &Arc<Table>) -> Option<()> {
        self.claim_name(table, table.name.get())?;
        self.tables.insert(key_of(table), table.clone());
        joist_vm::actor::exit::add_hook(env, release_tables);
        Some(())
    }

    fn claim_name(&mut self, table: &Arc<Table>, name: Atom) -> Option<()> {
        if table.options.named {
            self.named(name).is_none().then(|| self.names.insert(name.word(), table.clone()))?;
        }
        Some(())
    }

    fn release_name(&mut self, table: &Table) {
        if table.options.named {
            self.names.remove(&table.name.get().word());
        }
    }

    /// Fails if the name is taken.
    pub(super) fn rename(&mut self, table: &Arc<Table>, name: Atom) -> Option<()> {
        self.claim_name(table, name)?;
        self.release_name(table);
        table.name.set(name);
        Some(())
    }

    /// The caller empties the store, after unlocking the registry.
    pub(super) fn remove(&mut self, table: &Table) {
        // A process that finds the table gone takes no lock, and must see what came before.
        table.is_deleted.store(true, Release);
        self.release_name(table);
        self.tables.remove(&key_of(table));
    }

    /// Changes the owner. Fails if the new one has exited.
    pub(super) fn transfer(&mut self, table: &Arc<Table>, to: Pid) -> Option<()> {
        actor::exit::add_hook_to(to, release_tables).then_some(())?;
        self.tables.remove(&key_of(table));
        table.owner.set(to.term());
        self.tables.insert(key_of(table), table.clone());
        Some(())
    }
}

/// Sends `'ETS-TRANSFER'` to a table's new owner.
pub(super) fn send_transfer_message(from: Pid, table: &Arc<Table>, to: Pid, data: Foreign<'_>) {
    foreign_reader!(reader);
    scratch_heap!(heap);
    let message = [atom!("ETS-TRANSFER"), table.name_or_id(heap), from.term(), reader.read(data)];
    actor::send(to, heap.tuple(&message));
}

/// When a process exits, transfers its tables that have heirs and deletes the rest.
fn release_tables(exited: Pid) {
    let owner = exited.term().word();
    loop {
        let mut registry = lock();
        let first = registry.tables.range((owner, 0)..=(owner, u64::MAX)).next();
        let Some(table) = first.map(|(_, table)| table.clone()) else { return };
        let heir = table.heir.lock().as_ref().map(|heir| (heir.pid, heir.data.clone()));
        match heir {
            Some((pid, data)) if pid != exited && registry.transfer(&table, pid).is_some() => {
                drop(registry);
                data.inspect(|data| send_transfer_message(exited, &table, pid, data.term()));
            }
            _ => {
                registry.remove(&table);
                drop(registry);
                table.heir.lock().take();
                drop(table.store.take());
            }
        }
    }
}
