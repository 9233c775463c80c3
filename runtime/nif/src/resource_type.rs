//! The types of resources. A new version of a library may take one over, with its resources.

use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock};

use crate::api::monitors::Monitor;
use crate::library::Library;
use crate::prelude::*;
use crate::resource::Object;

const CREATE: c_int = 1;
const TAKE_OVER: c_int = 2;

/// The types that a library can take over: those whose owner has not been purged.
static TYPES: Mutex<Vec<Arc<ResourceType>>> = Mutex::new(Vec::new());

pub type Destructor = extern "C" fn(&Environment, Object);
pub type Stop = extern "C" fn(&Environment, Object, c_int, Flag);
pub type Down = extern "C" fn(&Environment, Object, &Word, &Monitor);
pub type DynamicCall = extern "C" fn(NifEnv, Object, Pointer);

#[derive(Clone, Copy, Default)]
pub struct Callbacks {
    pub destructor: Option<Destructor>,
    pub stop: Option<Stop>,
    pub down: Option<Down>,
    pub dynamic_call: Option<DynamicCall>,
}

#[derive(Clone)]
pub struct Owner {
    pub callbacks: Callbacks,
    identity: Weak<Library>,
    /// It stays loaded only if there is a callback in it.
    library: Option<Arc<Library>>,
}

pub struct ResourceType {
    this: Weak<Self>,
    pub module: Atom,
    pub name: Atom,
    owner: RwLock<Owner>,
}

/// A type that becomes a library's if its load succeeds.
pub struct Opened(Arc<ResourceType>, Callbacks);

impl Owner {
    fn new(library: &Library, callbacks: Callbacks) -> Self {
        let Callbacks { destructor, stop, down, dynamic_call } = callbacks;
        let is_needed =
            destructor.is_some() || stop.is_some() || down.is_some() || dynamic_call.is_some();
        let library = library.share();
        let identity = Arc::downgrade(&library);
        Self { callbacks, identity, library: is_needed.then_some(library) }
    }

    pub fn environment(&self) -> Environment<'_> {
        Environment::new(Caller::Callback, self.library.as_deref())
    }
}

impl ResourceType {
    pub fn share(&self) -> Arc<Self> {
        self.this.upgrade().expect("a resource type is borrowed from an owner")
    }

    pub fn callbacks(&self) -> Callbacks {
        self.owner.read().callbacks
    }

    /// Its callbacks stay loaded while the result lives.
    pub fn owner(&self) -> Owner {
        self.owner.read().clone()
    }
}

/// Gives the type and the one of `flags` that was done. Only `load` and `upgrade` may call it.
pub fn open(
    library: &Library,
    name: Atom,
    callbacks: Callbacks,
    flags: c_int,
) -> Option<(*const ResourceType, c_int)> {
    let module = library.module;
    let known = TYPES.lock().iter().find(|it| (it.module, it.name) == (module, name)).cloned();
    let done =
        Some(if known.is_some() { TAKE_OVER } else { CREATE }).filter(|it| flags & it != 0)?;
    let mut opened = library.opened.lock();
    let opened = opened.as_mut()?;
    let owner = || RwLock::new(Owner::new(library, callbacks));
    let new = |this: &Weak<_>| ResourceType { this: this.clone(), module, name, owner: owner() };
    let kind = known.unwrap_or_else(|| Arc::new_cyclic(new));
    let address = Arc::as_ptr(&kind);
    opened.push(Opened(kind, callbacks));
    Some((address, done))
}

pub fn commit(library: &Library, opened: Vec<Opened>) {
    let mut types = TYPES.lock();
    for Opened(kind, callbacks) in opened {
        *kind.owner.write() = Owner::new(library, callbacks);
        if !types.iter().any(|known| Arc::ptr_eq(known, &kind)) {
            types.push(kind);
        }
    }
}

/// Each then lives only as long as its resources.
pub fn forget_those_of(library: &Library) {
    TYPES.lock().retain(|kind| !std::ptr::eq(kind.owner.read().identity.as_ptr(), library));
}
