//! What a process keeps of its links, node monitors and spawn requests over connections.
//!
//! The process keeps them itself, so that they change in the order of its signals. A connection
//! only counts them, to know whom its loss concerns.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use joist_vm::actor::{Pid, link, remote};
use joist_vm::trace::sequential::Token;
use rustc_hash::FxHashMap;

use super::connection::Connection;
use super::links::{self, Link};
use super::spawn::Request;
use crate::prelude::*;
use crate::support::identifier::Identifier;

#[derive(Default)]
pub(super) struct Ties {
    pub links: FxHashMap<Identifier, Link>,
    /// One for each call of `monitor_node`.
    node_monitors: Vec<Tie>,
    pub spawns: FxHashMap<u64, Arc<Request>>,
}

/// While it lasts, the process is told if the connection is lost.
pub(super) struct Tie {
    pub connection: Arc<Connection>,
    pid: Pid,
}

impl Tie {
    /// `None` if the connection has closed.
    pub fn new(connection: &Arc<Connection>, pid: Pid) -> Option<Self> {
        connection.dependents(|it| *it.tied.entry(pid).or_default() += 1)?;
        Some(Self { connection: connection.clone(), pid })
    }
}

impl Drop for Tie {
    fn drop(&mut self) {
        self.connection.dependents(|dependents| {
            if let Entry::Occupied(mut count) = dependents.tied.entry(self.pid) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        });
    }
}

pub(super) fn with<R>(env: Env<'_>, action: impl FnOnce(&mut Ties) -> R) -> R {
    remote::with_ties(env, action)
}

impl remote::Ties for Ties {
    fn cut(self: Box<Self>, this: Pid, reason: Foreign<'_>, token: Option<Token>) {
        for (other, link) in self.links.iter().filter(|(_, link)| link.priority().is_some()) {
            links::send_exit(&link.tie.connection, (this, token.as_ref()), other, reason);
        }
        self.spawns.values().for_each(|request| request.disown(reason));
    }

    fn has_priority(&self) -> bool {
        self.links.values().any(|link| link.priority() == Some(true))
            || self.spawns.values().any(|request| request.has_priority())
    }

    fn links<'h>(&self, heap: Heap<'h>, rest: Term<'h>) -> Term<'h> {
        let active = self.links.iter().filter(|(_, link)| link.priority().is_some());
        heap.list_with_tail(active.map(|(other, _)| other.as_external(heap)), rest)
    }
}

/// Tells a process that a connection is lost.
pub(super) fn lose(pid: Pid, connection: &Connection) {
    let (id, node) = (connection.id, connection.node);
    remote::signal(pid, move |process| {
        let Some(env) = process else { return };
        let (monitors, links): (_, Vec<_>) = with(env, |ties| {
            let monitors = ties.node_monitors.extract_if(.., |tie| tie.connection.id == id).count();
            (monitors, ties.links.extract_if(|_, link| link.tie.connection.id == id).collect())
        });
        (0..monitors).for_each(|_| node_is_down(env, node));
        for (other, priority) in links.iter().filter_map(|(it, link)| Some((it, link.priority()?)))
        {
            let other = other.as_external(env.heap());
            link::receive_broken_link(env, other, atom!("noconnection").into(), priority);
        }
    });
}

fn node_is_down(env: Env<'_>, node: Atom) {
    remote::deliver(env, env.tuple(&[atom!("nodedown"), node]));
}

pub(super) fn monitor_node(env: Env<'_>, node: Atom, connection: Option<Arc<Connection>>) {
    match connection.and_then(|connection| Tie::new(&connection, env.pid())) {
        Some(tie) => with(env, |ties| ties.node_monitors.push(tie)),
        None => node_is_down(env, node),
    }
}

pub(super) fn demonitor_node(env: Env<'_>, node: Atom) {
    with(env, |ties| {
        let last = ties.node_monitors.iter().rposition(|tie| tie.connection.node == node);
        last.map(|index| ties.node_monitors.remove(index))
    });
}
