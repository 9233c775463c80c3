//! One load of a library, by one version of a module.

use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

use joist_sys::c::library::Library as Handle;
use parking_lot::Mutex;

use crate::call::Target;
use crate::deferred::defer;
use crate::prelude::*;
use crate::resource_type::Opened;

/// Held while any library loads or unloads, since those callbacks expect to run alone.
pub static LOADING: Mutex<()> = Mutex::new(());

pub struct Nif {
    pub name: Atom,
    pub arity: usize,
    pub target: Target,
}

/// Its module's version holds it, and so do calls that have paused and resource types that have
/// callbacks. It is unloaded after the last of them.
pub struct Library {
    this: Weak<Self>,
    handle: Option<Handle>,
    pub module: Atom,
    /// For each function of the module, what replaces it.
    pub nifs: Box<[Option<Nif>]>,
    pub private: AtomicPtr<c_void>,
    /// The types that `load` or `upgrade` has opened, while that runs.
    pub opened: Mutex<Option<Vec<Opened>>>,
    /// Set once the load has succeeded.
    pub unload: OnceLock<extern "C" fn(&Environment, Pointer)>,
    pub on_halt: OnceLock<extern "C" fn(Pointer)>,
    pub delays_halt: AtomicBool,
}

impl Library {
    pub fn new(handle: Handle, module: Atom, nifs: Box<[Option<Nif>]>) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            this: this.clone(),
            handle: Some(handle),
            module,
            nifs,
            private: AtomicPtr::default(),
            opened: Mutex::new(Some(Vec::new())),
            unload: OnceLock::new(),
            on_halt: OnceLock::new(),
            delays_halt: AtomicBool::new(false),
        })
    }

    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("a library is borrowed from an owner")
    }

    pub fn private_data(&self) -> Pointer {
        Pointer(self.private.load(Relaxed))
    }
}

impl Drop for Library {
    fn drop(&mut self) {
        let (handle, unload, data) = (self.handle.take(), self.unload.take(), self.private_data());
        defer(move || {
            let _alone = LOADING.lock();
            unload.inspect(|unload| unload(&Environment::new(Caller::Unload(data), None), data));
            drop(handle);
        });
    }
}
