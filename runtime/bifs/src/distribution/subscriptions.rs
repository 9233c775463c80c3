//! `net_kernel:monitor_nodes/1,2`: who hears of nodes that come and go, and in which form.

use joist_term::map;
use joist_vm::actor::{self, Pid, exit, info};
use parking_lot::Mutex;

use crate::prelude::*;

/// A process is here once for each of its calls.
static SUBSCRIPTIONS: Mutex<Vec<(Pid, Options)>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
pub enum Event<'a> {
    Up,
    Down(Foreign<'a>),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Options {
    /// The details come as a map, and not as a list.
    as_map: bool,
    node_type: Option<Atom>,
    connection_id: bool,
    reason: bool,
}

impl Options {
    fn parse(term: Term<'_>) -> Option<Self> {
        let mut options = Self { as_map: term.is_map(), ..Self::default() };
        if term.is_nil() {
            return Some(options);
        }
        term.map_size()?;
        for (key, value) in map::pairs(term) {
            match (key, value) {
                (atom!("list"), atom!("true")) => options.as_map = false,
                (atom!("connection_id"), _) => options.connection_id = value.as_boolean()?,
                (atom!("nodedown_reason"), _) => options.reason = value.as_boolean()?,
                (atom!("node_type"), atom!("visible") | atom!("hidden") | atom!("all")) => {
                    options.node_type = value.as_atom();
                }
                _ => return None,
            }
        }
        Some(options)
    }
}

/// Adds a subscription, or ends all that have these options. Gives how many there were.
pub fn change(env: Env<'_>, options: Term<'_>, is_on: Term<'_>) -> Option<Term<'static>> {
    let (entry, is_on) = ((env.pid(), Options::parse(options)?), is_on.as_boolean()?);
    let mut subscriptions = SUBSCRIPTIONS.lock();
    let count = subscriptions.iter().filter(|known| **known == entry).count();
    if is_on {
        subscriptions.push(entry);
        exit::add_hook(env, |pid| SUBSCRIPTIONS.lock().retain(|entry| entry.0 != pid));
    } else {
        subscriptions.retain(|known| *known != entry);
    }
    Some(Term::count(count))
}

/// Each subscriber, with the kind of nodes that it hears of.
pub fn list(heap: Heap<'_>) -> Term<'_> {
    let entry = |(pid, options): &(Pid, Options)| {
        let kind = options.node_type.map(|kind| heap.tuple(&[atom!("node_type"), kind]));
        heap.tuple(&[pid.term(), heap.list(kind)])
    };
    heap.list(SUBSCRIPTIONS.lock().iter().map(entry))
}

/// `connection` is absent for this node itself.
pub(super) fn announce(node: Atom, node_type: Atom, connection: Option<u32>, event: Event<'_>) {
    let subscriptions = SUBSCRIPTIONS.lock().clone();
    for (pid, options) in subscriptions {
        if ![node_type, atom!("all")].contains(&options.node_type.unwrap_or(atom!("visible"))) {
            continue;
        }
        scratch_heap!(heap);
        let (tag, reason) = match event {
            Event::Up => (atom!("nodeup"), None),
            Event::Down(reason) => (atom!("nodedown"), options.reason.then(|| heap.copy(reason))),
        };
        let id = connection.map_or(atom!("undefined"), |id| heap.integer(id));
        let details = [
            options.connection_id.then_some((atom!("connection_id"), id)),
            reason.map(|reason| (atom!("nodedown_reason"), reason)),
            options.node_type.map(|_| (atom!("node_type"), node_type)),
        ];
        let details: Vec<_> = details.into_iter().flatten().collect();
        let message = match options {
            _ if options == Options::default() => heap.tuple(&[tag, node]),
            Options { as_map: true, .. } => heap.tuple(&[tag, node, heap.map_of(&details)]),
            _ => heap.tuple(&[tag, node, info::properties(heap, &details)]),
        };
        actor::send(pid, message);
    }
}
