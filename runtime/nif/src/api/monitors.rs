//! Resources that monitor processes. A monitor does not keep its resource alive.

use std::collections::BTreeMap;
use std::sync::Weak;

use joist_term::Reference;
use joist_vm::actor::monitor::RESOURCES_WATCHING;
use joist_vm::actor::{Pid, exit};
use parking_lot::Mutex;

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

/// The second half of each key is the monitor's id.
struct Monitors {
    by_process: BTreeMap<(Pid, u64), (u64, Weak<Resource>)>,
    by_resource: BTreeMap<(u64, u64), Pid>,
}

static MONITORS: Mutex<Monitors> =
    Mutex::new(Monitors { by_process: BTreeMap::new(), by_resource: BTreeMap::new() });

impl Monitors {
    fn remove(&mut self, resource: u64, monitor: u64) -> Option<Weak<Resource>> {
        let pid = self.by_resource.remove(&(resource, monitor))?;
        self.by_process.remove(&(pid, monitor)).map(|(_, resource)| resource)
    }
}

pub fn remove_all(object: Object) {
    let (resource, mut monitors) = (object.header().id, MONITORS.lock());
    while let Some((&(_, monitor), _)) =
        monitors.by_resource.range((resource, 0)..(resource + 1, 0)).next()
    {
        monitors.remove(resource, monitor);
    }
}

fn resources_watching(heap: Heap<'_>, pid: Pid) -> Term<'_> {
    let monitors = MONITORS.lock();
    let watching = monitors.by_process.range((pid, 0)..(pid, u64::MAX));
    let resources: Vec<_> = watching.filter_map(|(_, (_, resource))| resource.upgrade()).collect();
    // Dropping a resource may take the lock.
    drop(monitors);
    heap.list(resources.iter().map(|resource| resource.0.term(heap)))
}

fn process_ended(pid: Pid) {
    let take_next = || {
        let mut monitors = MONITORS.lock();
        let (&(_, id), &(resource, _)) =
            monitors.by_process.range((pid, 0)..(pid, u64::MAX)).next()?;
        Some((id, monitors.remove(resource, id)?))
    };
    for (id, resource) in std::iter::from_fn(take_next) {
        let Some(resource) = resource.upgrade() else { continue };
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
        monitors.by_process.insert((pid, id), (resource, object.weak()));
        monitors.by_resource.insert((resource, id), pid);
        // The callback may look for it as soon as the lock is free.
        out.set(Monitor::new(id));
        drop(monitors);
        let is_dead = !exit::add_hook_to(pid, process_ended);
        (is_dead && MONITORS.lock().remove(resource, id).is_some()).into()
    }

    fn enif_demonitor_process(_: NifEnv, object: Object, monitor: &Monitor) -> c_int {
        MONITORS.lock().remove(object.header().id, monitor.id()).is_none().into()
    }

    fn enif_compare_monitors(left: &Monitor, right: &Monitor) -> c_int {
        left.cmp(right) as c_int
    }

    fn enif_make_monitor_term(env: NifEnv, monitor: &Monitor) -> Word {
        env.heap().reference(Reference { id: monitor.id(), owner: Term::NIL }).into()
    }
}
