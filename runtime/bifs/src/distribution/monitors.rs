//! Monitors over a connection, in both directions.

use std::collections::HashMap;
use std::sync::Arc;

use joist_term::{Reference, foreign_reader};
use joist_vm::actor::monitor::MonitorOptions;
use joist_vm::actor::{Pid, remote};
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::connection::Connection;
use super::nodes;
use super::protocol::operation::{DEMONITOR, MONITOR, PAYLOAD_DOWN};
use crate::prelude::*;
use crate::support::identifier::Identifier;

#[derive(Default)]
pub(super) struct Monitors {
    /// Those of this node's processes, by their references.
    outward: FxHashMap<u64, Outward>,
    /// Those of the other node's, by their references, each with its number in [`INWARD`].
    inward: FxHashMap<Identifier, u64>,
}

pub(super) struct Outward {
    pub watcher: Pid,
    pub reference: Reference,
    /// A pid or a name.
    pub target: OwnedTerm,
}

struct Inward {
    connection: Arc<Connection>,
    watcher: Identifier,
    reference: Identifier,
    target: Pid,
    /// The pid or the name that the watcher gave.
    item: Term<'static>,
}

/// The monitors of other nodes' processes, by the numbers that their targets know them by.
static INWARD: Mutex<HashMap<u64, Inward, FxBuildHasher>> =
    Mutex::new(HashMap::with_hasher(FxBuildHasher));

/// Gives `false` if the connection has closed.
pub(super) fn add_outward(connection: &Connection, monitor: Outward) -> bool {
    connection.dependents(|it| it.monitors.outward.insert(monitor.reference.id, monitor)).is_some()
}

pub(super) fn monitor<'p>(env: Env<'p>, item: Term<'p>, options: MonitorOptions<'p>) -> Reference {
    let node = remote::node_of(item).unwrap_or(Term::NIL);
    let (watcher, target) = (env.pid(), item.as_array().map_or(item, |[name, _]| name));
    let reference = remote::add_monitor(env, env.new_id(), node, item, options);
    let monitor = Outward { watcher, reference, target: target.into() };
    match nodes::connect(node).filter(|connection| add_outward(connection, monitor)) {
        Some(connection) => {
            connection.post(&[MONITOR, watcher.term(), target, env.reference(reference)], None);
        }
        None => remote::fire(watcher, reference.id, atom!("noconnection").into()),
    }
    reference
}

fn take_outward(connection: &Connection, id: u64) -> Option<Outward> {
    connection.dependents(|it| it.monitors.outward.remove(&id))?
}

pub(super) fn demonitor(connection: &Connection, id: u64) {
    if let Some(Outward { watcher, reference, target }) = take_outward(connection, id) {
        scratch_heap!(heap);
        let control = [DEMONITOR, watcher.term(), target.copy_to(heap), heap.reference(reference)];
        connection.post(&control, None);
    }
}

pub(super) fn handle_down(connection: &Connection, id: u64, reason: Term<'_>) {
    if let Some(monitor) = take_outward(connection, id) {
        remote::fire(monitor.watcher, id, reason.into());
    }
}

/// Records a monitor of the other node's, and gives the number for its target to know it by.
pub(super) fn add_inward(
    connection: &Arc<Connection>,
    [watcher, reference]: [Identifier; 2],
    target: Pid,
    item: Term<'static>,
) -> Option<u64> {
    let (id, key) = (Reference::next_id(), reference.clone());
    let monitor = Inward { connection: connection.clone(), watcher, reference, target, item };
    let replaced = connection.dependents(|dependents| {
        INWARD.lock().insert(id, monitor);
        dependents.monitors.inward.insert(key, id)
    })?;
    replaced.into_iter().for_each(end_inward);
    Some(id)
}

/// `target` is absent if `item` leads to no process.
pub(super) fn handle_monitor(
    connection: &Arc<Connection>,
    [watcher, reference]: [Identifier; 2],
    target: Option<Pid>,
    item: Term<'_>,
) {
    let Some(target) = target else {
        return send_down(connection, item, &watcher, &reference, atom!("noproc").into());
    };
    let item = item.as_atom().unwrap_or(target.term());
    if let Some(id) = add_inward(connection, [watcher, reference], target, item) {
        remote::watch(target, id);
    }
}

pub(super) fn handle_demonitor(connection: &Connection, reference: &Identifier) {
    let id = connection.dependents(|it| it.monitors.inward.remove(reference));
    id.flatten().into_iter().for_each(end_inward);
}

fn end_inward(id: u64) {
    let monitor = INWARD.lock().remove(&id);
    monitor.inspect(|monitor| remote::unwatch(monitor.target, id));
}

/// The target of an inward monitor has ended.
pub(super) fn down(id: u64, reason: Foreign<'_>) {
    let Some(monitor) = INWARD.lock().remove(&id) else { return };
    monitor.connection.dependents(|it| it.monitors.inward.remove(&monitor.reference));
    send_down(&monitor.connection, monitor.item, &monitor.watcher, &monitor.reference, reason);
}

fn send_down(
    connection: &Connection,
    item: Term<'_>,
    watcher: &Identifier,
    reference: &Identifier,
    reason: Foreign<'_>,
) {
    foreign_reader!(reader);
    scratch_heap!(heap);
    let control = [PAYLOAD_DOWN, item, watcher.as_external(heap), reference.as_external(heap)];
    connection.post(&control, Some(reader.read(reason)));
}

pub(super) fn watcher(heap: Heap<'_>, id: u64) -> Option<Term<'_>> {
    Some(INWARD.lock().get(&id)?.watcher.as_external(heap))
}

/// The connection is lost.
pub(super) fn end_all(monitors: Monitors) {
    for (id, monitor) in monitors.outward {
        remote::fire(monitor.watcher, id, atom!("noconnection").into());
    }
    monitors.inward.into_values().for_each(end_inward);
}
