//! Resources that monitor processes. A monitor does not keep its resource alive.

use std::sync::Weak;

use joist_term::Reference;
use joist_vm::actor::monitor::RESOURCES_WATCHING;
use joist_vm::actor::{Pid, exit};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::deferred::defer;
use crate::prelude::*;
use crate::resource::{Object, Resource};

/// An `ErlNifMonitor`, which has room for four pointers and no alignment.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C)]
pub struct Monitor {
    id: [u8; 8],
    unused: [u8; 4 * size_of::<usize>() - 8],
}

impl Monitor {
    fn new(id: u64) -> Self {
        Self { id: id.to_be_bytes(), unused: [0; _] }
    }

    fn id(self) -> u64 {
        u64::from_be_bytes(self.id)
    }
}

/// The monitors of each process, and those of each resource, by their ids.
type Index<T> = FxHashMap<u64, FxHashMap<u64, T>>;

struct Monitors {
    by_process: Index<(u64, Weak<Resource>)>,
    by_resource: Index<Pid>,
}

static MONITORS: Mutex<Monitors> = Mutex::new(Monitors {
    by_process: Index::with_hasher(FxBuildHasher),
    by_resource: Index::with_hasher(FxBuildHasher),
});

fn take<T>(index: &mut Index<T>, key: u64, monitor: u64) -> Option<T> {
    let monitors = index.get_mut(&key)?;
    let taken = monitors.remove(&monitor);
    if monitors.is_empty() {
        index.remove(&key);
    }
    taken
}

/// Returns whether there was such a monitor.
fn remove(resource: u64, monitor: u64) -> bool {
    let Monitors { by_process, by_resource } = &mut *MONITORS.lock();
    take(by_resource, resource, monitor)
        .and_then(|it| take(by_process, it.into(), monitor))
        .is_some()
}

pub fn remove_all(object: Object) {
    let Monitors { by_process, by_resource } = &mut *MONITORS.lock();
    for (monitor, pid) in by_resource.remove(&object.header().id).unwrap_or_default() {
        take(by_process, pid.into(), monitor);
    }
}

fn resources_watching(heap: Heap<'_>, pid: Pid) -> Term<'_> {
    let monitors = MONITORS.lock();
    let watching = monitors.by_process.get(&pid.into()).into_iter().flat_map(FxHashMap::values);
    let resources: Vec<_> = watching.filter_map(|(_, resource)| resource.upgrade()).collect();
    // Dropping a resource may take the lock.
    drop(monitors);
    heap.list(resources.iter().map(|resource| resource.0.term(heap)))
}

fn process_ended(pid: Pid) {
    let mut monitors = MONITORS.lock();
    let ended = monitors.by_process.remove(&pid.into()).unwrap_or_default();
    // A library that fails to remove a monitor is owed its callback, so the resource must last.
    let ended = ended.into_iter().filter_map(|(id, (key, resource))| {
        take(&mut monitors.by_resource, key, id);
        Some((id, resource.upgrade()?))
    });
    let ended: Vec<_> = ended.collect();
    drop(monitors);
    for (id, resource) in ended {
        defer(move || {
            let owner = resource.0.header().kind.owner();
            if let Some(down) = owner.callbacks.down {
                down(&owner.environment(), resource.0, &pid.term().into(), &Monitor::new(id));
            }
        });
    }
}

api! {
    /// The result is negative if the type has no `down`, and positive if the process is dead.
    fn enif_monitor_process(_: NifEnv, object: Object, target: &Word, out: Out<Monitor>) -> c_int {
        if object.header().kind.callbacks().down.is_none() {
            return -1;
        }
        let Some(pid) = Pid::from_term(target.term()) else { return 1 };
        RESOURCES_WATCHING.get_or_init(|| resources_watching);
        let (resource, id) = (object.header().id, Reference::next_id());
        let mut monitors = MONITORS.lock();
        monitors.by_process.entry(pid.into()).or_default().insert(id, (resource, object.weak()));
        monitors.by_resource.entry(resource).or_default().insert(id, pid);
        // The callback may look for it as soon as the lock is free.
        out.set(Monitor::new(id));
        drop(monitors);
        let is_dead = !exit::add_hook_to(pid, process_ended);
        (is_dead && remove(resource, id)).into()
    }

    fn enif_demonitor_process(_: NifEnv, object: Object, monitor: &Monitor) -> c_int {
        (!remove(object.header().id, monitor.id())).into()
    }

    fn enif_compare_monitors(left: &Monitor, right: &Monitor) -> c_int {
        left.cmp(right) as c_int
    }

    fn enif_make_monitor_term(env: NifEnv, monitor: &Monitor) -> Word {
        env.heap().reference(Reference { id: monitor.id(), owner: Term::NIL }).into()
    }
}
