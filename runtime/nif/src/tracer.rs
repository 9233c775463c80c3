//! Libraries that implement `erl_tracer`, whose NIFs the runtime calls by name.

use std::sync::{Arc, Weak};

use joist_bifs::for_nifs::TRACER_CALLBACK;
use joist_vm::actor::Pid;
use joist_vm::code::registry;
use parking_lot::Mutex;

use crate::call::Target;
use crate::library::Library;
use crate::prelude::*;

/// With their modules' versions. A process may be traced while it holds the lock of all libraries.
static TRACERS: Mutex<Vec<(Atom, u32, Weak<Library>)>> = Mutex::new(Vec::new());

/// Notes a library that has loaded, if it can be a tracer.
pub fn admit(library: &Arc<Library>, version: u32) {
    let has = |name, arity| find(library, name, arity).is_some();
    if has(atom!("enabled"), 3) && has(atom!("trace"), 5) {
        let mut tracers = TRACERS.lock();
        tracers.retain(|tracer| tracer.2.strong_count() > 0);
        tracers.push((library.module, version, Arc::downgrade(library)));
        TRACER_CALLBACK.get_or_init(|| call);
    }
}

fn find(library: &Library, name: Atom, arity: usize) -> Option<Target> {
    let mut nifs = library.nifs.iter().flatten();
    Some(nifs.find(|nif| (nif.name, nif.arity) == (name, arity))?.target)
}

fn call(module: Atom, names: &[Atom], arguments: &[Term<'_>]) -> Option<Atom> {
    let [_, current, _] = registry().versions(module);
    let is_current = |it: &&(Atom, u32, _)| (it.0, Some(it.1)) == (module, current);
    let library = TRACERS.lock().iter().rfind(is_current)?.2.upgrade()?;
    let target = names.iter().find_map(|name| find(&library, *name, arguments.len()))?;
    let environment = Environment::new(caller(arguments), Some(&library));
    let heap = environment.heap();
    let copies: Vec<_> = arguments.iter().map(|argument| heap.copy(*argument)).collect();
    Some(target.invoke(&environment, heap.tuple(&copies)).1.as_atom().unwrap_or(atom!("discard")))
}

/// `enif_self` gives the tracee for the events that it causes itself, as it runs.
fn caller(arguments: &[Term<'_>]) -> Caller {
    match *arguments {
        [
            atom!("call")
            | atom!("return_from")
            | atom!("return_to")
            | atom!("exception_from")
            | atom!("send"),
            _,
            tracee,
            ..,
        ] => Pid::from_term(tracee).map_or(Caller::Callback, Caller::Tracee),
        _ => Caller::Callback,
    }
}
