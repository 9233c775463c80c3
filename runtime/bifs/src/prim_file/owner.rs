//! Closes a process's files when it ends, whoever else still has their terms.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::{Arc, Weak};

use joist_vm::actor::Pid;
use parking_lot::Mutex;

use crate::prelude::*;

/// An operation in progress holds the file, so that its number is not reused under it.
type Slot = Mutex<Option<Arc<File>>>;

/// By owner, and then by address.
static OPEN: Mutex<BTreeMap<(Pid, usize), Weak<Slot>>> = Mutex::new(BTreeMap::new());

pub struct OwnedFile {
    owner: Pid,
    slot: Arc<Slot>,
}

impl OwnedFile {
    pub fn new(owner: Env<'_>, file: File) -> Self {
        let this = Self { owner: owner.pid(), slot: Arc::new(Mutex::new(Some(Arc::new(file)))) };
        OPEN.lock().insert(this.key(), Arc::downgrade(&this.slot));
        joist_vm::actor::exit::add_hook(owner, close_files);
        this
    }

    fn key(&self) -> (Pid, usize) {
        (self.owner, Arc::as_ptr(&self.slot) as usize)
    }

    /// `None` once it is closed.
    pub fn get(&self) -> Option<Arc<File>> {
        self.slot.lock().clone()
    }

    pub fn take(&self) -> Option<Arc<File>> {
        OPEN.lock().remove(&self.key());
        self.slot.lock().take()
    }
}

impl Drop for OwnedFile {
    fn drop(&mut self) {
        self.take();
    }
}

fn close_files(owner: Pid) {
    let own = (owner, 0)..=(owner, usize::MAX);
    let slots: Vec<_> = OPEN.lock().extract_if(own, |_, _| true).collect();
    for slot in slots.iter().filter_map(|(_, slot)| slot.upgrade()) {
        slot.lock().take();
    }
}
