//! This node's name, and the table of its connections.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use joist_term::Node;
use joist_vm::actor::remote::DISTRIBUTION;
use joist_vm::actor::{self, Pid, exit, registry};
use parking_lot::RwLock;
use rustc_hash::FxBuildHasher;

use super::connection::Connection;
use super::outgoing::Outgoing;
use super::protocol::Flags;
use super::subscriptions::{self, Event};
use crate::prelude::*;

static CONNECTIONS: RwLock<HashMap<Atom, Arc<Connection>, FxBuildHasher>> =
    RwLock::new(HashMap::with_hasher(FxBuildHasher));

/// `net_kernel` runs, and the first node that it connects to will name this one.
static AWAITS_NAME: AtomicBool = AtomicBool::new(false);

/// That of this node's last name, from which `net_kernel` counts on, or 0.
static LAST_CREATION: AtomicU32 = AtomicU32::new(0);

natives! {
    leaf "erts_internal" "get_creation" 0 => |env| match LAST_CREATION.load(Relaxed) {
        0 => Ok(atom!("undefined")),
        creation => Ok(env.integer(creation)),
    };
    leaf "erlang" "setnode" 2 => |_, name, creation| take_name(name, creation).or_badarg();
    leaf "erts_internal" "dynamic_node_name" 0 => |_| Ok(AWAITS_NAME.load(Relaxed).into());
    leaf "erts_internal" "dynamic_node_name" 1 => |_, flag| {
        let awaits_name = flag.as_boolean().or_badarg()?;
        if awaits_name {
            follow_net_kernel();
        }
        AWAITS_NAME.store(awaits_name, Relaxed);
        Ok(atom!("ok"))
    };
    leaf "erts_internal" "new_connection" 1 => |env, node| {
        let node = node.as_atom().filter(|node| *node != Node::this().name).or_badarg()?;
        Ok(find_or_add(node).0.handle(env.heap()))
    };
    leaf "erts_internal" "abort_pending_connection" 2 => |_, _, handle| {
        Ok(by_handle(handle).is_none_or(|connection| connection.abort()).into())
    };
    leaf "net_kernel" "dflag_unicode_io" 1 => |_, pid| {
        let flags = pid.as_external().and_then(|pid| CONNECTIONS.read().get(&pid.node)?.flags());
        pid.is_pid().then(|| flags.is_none_or(|it| it.has(Flags::UNICODE_IO)).into()).or_badarg()
    };
}

pub fn is_alive() -> bool {
    Node::this() != Node::UNNAMED || AWAITS_NAME.load(Relaxed)
}

pub(super) fn net_kernel() -> Option<Pid> {
    registry::resolve(atom!("net_kernel"))
}

/// Makes this a node for as long as `net_kernel` runs.
fn follow_net_kernel() -> bool {
    DISTRIBUTION.get_or_init(|| &Outgoing);
    net_kernel().is_some_and(|pid| exit::add_hook_to(pid, |_| leave()))
}

fn take_name(name: Term<'_>, creation: Term<'_>) -> Option<Term<'static>> {
    let node = Node { name: name.as_atom()?, creation: creation.as_integer()? };
    let is_valid = name.atom_text()?.split_once('@').is_some_and(|it| !it.1.contains('@'));
    if !(is_valid && Node::this() == Node::UNNAMED && follow_net_kernel()) {
        return None;
    }
    node.assume();
    LAST_CREATION.store(node.creation, Relaxed);
    subscriptions::announce(node.name, atom!("visible"), None, Event::Up);
    Some(true.into())
}

fn leave() {
    const REASON: Atom = atom!("net_kernel_terminated");
    all().iter().for_each(|connection| connection.cut(REASON));
    let node = Node::this();
    Node::UNNAMED.assume();
    if node != Node::UNNAMED {
        subscriptions::announce(node.name, atom!("visible"), None, Event::Down(REASON.into()));
    }
}

pub fn find(node: Atom) -> Option<Arc<Connection>> {
    CONNECTIONS.read().get(&node).cloned()
}

/// `None` once that connection has closed.
pub(super) fn by_handle(handle: Term<'_>) -> Option<Arc<Connection>> {
    let [id, node] = handle.as_array()?;
    find(node.as_atom()?).filter(|connection| id.as_integer() == Some(connection.id))
}

/// Also gives whether it is new.
fn find_or_add(node: Atom) -> (Arc<Connection>, bool) {
    let (mut connections, mut is_new) = (CONNECTIONS.write(), false);
    let connection = connections.entry(node).or_insert_with(|| {
        is_new = true;
        Arc::new(Connection::pending(node))
    });
    (connection.clone(), is_new)
}

/// The connection to another node, which `net_kernel` is asked to make if there is none.
pub(super) fn connect(node: Atom) -> Option<Arc<Connection>> {
    find(node).or_else(|| start_connecting(node))
}

#[cold]
fn start_connecting(node: Atom) -> Option<Arc<Connection>> {
    // A node that awaits its name connects only when it is told to.
    let are_named = ![Node::this().name, node].contains(&Node::UNNAMED.name);
    let kernel = net_kernel().filter(|_| are_named)?;
    let (connection, is_new) = find_or_add(node);
    // One that has ended meanwhile has not seen this connection as it left.
    if is_new && net_kernel() != Some(kernel) {
        connection.abort();
    } else if is_new {
        scratch_heap!(heap);
        actor::send(kernel, heap.tuple(&[atom!("auto_connect"), node, connection.handle(heap)]));
    }
    Some(connection)
}

pub(super) fn remove(connection: &Connection) {
    let mut connections = CONNECTIONS.write();
    if connections.get(&connection.node).is_some_and(|known| known.id == connection.id) {
        connections.remove(&connection.node);
    }
}

pub(super) fn all() -> Vec<Arc<Connection>> {
    CONNECTIONS.read().values().cloned().collect()
}

/// What `read` gets from each connection, oldest first, before `rest`.
pub fn list<'h>(
    heap: Heap<'h>,
    rest: Term<'h>,
    read: &dyn Fn(&Connection) -> Option<Term<'h>>,
) -> Term<'h> {
    let connections = CONNECTIONS.read();
    let found: Vec<_> = connections.values().filter_map(|it| Some((it.id, read(it)?))).collect();
    // Sorting pairs of numbers takes no more code, since other natives do so too.
    let mut order: Vec<(u64, usize)> = found.iter().map(|it| it.0.into()).zip(0..).collect();
    order.sort_unstable();
    heap.list_with_tail(order.into_iter().map(|(_, index)| found[index].1), rest)
}

/// The connected node whose identifiers are printed with this number first.
pub fn by_printed_number(number: u64) -> Option<Node> {
    let connections = CONNECTIONS.read();
    let found = connections.values().find(|it| Node::printed_number(it.node) == number)?;
    Some(Node { name: found.node, creation: found.channel()?.creation })
}
