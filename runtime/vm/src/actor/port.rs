//! What ports have in common with processes: links, monitors, a name and an owner.
//!
//! A port's [`Driver`] implements its behaviour. A port has no queue: a signal takes effect in the
//! sender's thread. No driver is called with the port table locked.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use parking_lot::RwLock;
use rustc_hash::FxBuildHasher;

use super::signal::Signal;
use super::small_map::SmallMap;
use super::{Peer, Pid, link, registry};
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Port(usize);

impl Port {
    #[inline]
    pub fn from_term(term: Term<'_>) -> Option<Self> {
        term.as_port().map(Self)
    }

    #[inline]
    pub fn term(self) -> Term<'static> {
        Term::port(self.0)
    }

    fn peer(self) -> Peer {
        Peer(self.term().word())
    }
}

pub trait Driver: Any + Send + Sync {
    /// `Port ! Message`.
    fn message(&self, sender: Env<'_>, port: Port, message: Term<'_>);
    /// Called once, when the port has left the table and before its links are told.
    fn closed(&self, reason: Foreign<'_>, is_killed: bool);
}

struct Entry {
    driver: Arc<dyn Driver>,
    owner: Pid,
    links: SmallMap<Pid, ()>,
    monitored_by: SmallMap<u64, Pid>,
    name: AtomicUsize,
}

static PORTS: RwLock<HashMap<Port, Entry, FxBuildHasher>> =
    RwLock::new(HashMap::with_hasher(FxBuildHasher));

fn read<R>(port: Port, read: impl FnOnce(&Entry) -> R) -> Option<R> {
    PORTS.read().get(&port).map(read)
}

fn change<R>(port: Port, change: impl FnOnce(&mut Entry) -> R) -> Option<R> {
    PORTS.write().get_mut(&port).map(change)
}

/// Opens a port, from any thread, and links it to its owner. If the owner has exited, closes the
/// port and returns `None`.
pub fn open(owner: Pid, make: impl FnOnce(Port) -> Arc<dyn Driver>) -> Option<Port> {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let port = loop {
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let port = Port::from_term(Term::port(number as usize)).expect("it was made as a port");
        if read(port, |_| ()).is_none() {
            break port;
        }
    };
    let entry = Entry {
        driver: make(port),
        owner,
        links: SmallMap::One(owner, ()),
        monitored_by: SmallMap::Empty,
        name: AtomicUsize::new(registry::NAMELESS),
    };
    PORTS.write().insert(port, entry);
    let is_linked = Signal::Link(port.peer()).try_send_to(owner).is_ok();
    if !is_linked {
        close(port, atom!("noproc"));
    }
    is_linked.then_some(port)
}

/// Closes a port, from any thread. Gives `false` if it was not open.
pub fn close<'a>(port: Port, reason: impl Into<Foreign<'a>>) -> bool {
    close_with(port, reason.into())
}

fn close_with(port: Port, reason: Foreign<'_>) -> bool {
    let Some(mut entry) = PORTS.write().remove(&port) else { return false };
    if let Some(name) = Term::immediate(*entry.name.get_mut()).as_atom() {
        registry::remove_name(name, port.peer());
    }
    let is_killed = reason == atom!("kill");
    let reason = if is_killed { atom!("killed").into() } else { reason };
    entry.driver.closed(reason, is_killed);
    entry.links.drain(|pid, ()| link::break_link(port.peer(), pid.into(), reason));
    entry.monitored_by.drain(|reference, watcher| {
        Signal::Down { reference, reason: reason.into() }.send_to(watcher);
    });
    true
}

/// Closes a port without an exit signal to its owner, for a driver that has notified it already.
pub fn close_quietly(port: Port) {
    detach(port);
    close(port, atom!("normal"));
}

/// Removes the link between a port and its owner.
pub fn detach(port: Port) {
    if let Some(owner) = owner(port) {
        unlink(port, owner);
        Signal::PortUnlink(port.peer()).send_to(owner);
    }
}

/// Gives a port a new owner, and links the two. Gives `false` if the port is not open.
pub fn connect(port: Port, owner: Pid) -> bool {
    let is_open = link(port, owner) && change(port, |entry| entry.owner = owner).is_some();
    if is_open {
        Signal::Link(port.peer()).send_to(owner);
    }
    is_open
}

/// As [`connect`], without the link.
pub fn set_owner(port: Port, owner: Pid) {
    change(port, |entry| entry.owner = owner);
}

pub fn driver(port: Port) -> Option<Arc<dyn Driver>> {
    read(port, |entry| entry.driver.clone())
}

pub fn owner(port: Port) -> Option<Pid> {
    read(port, |entry| entry.owner)
}

pub fn links(port: Port) -> Vec<Pid> {
    read(port, |entry| entry.links.entries().iter().map(|it| it.0).collect()).unwrap_or_default()
}

pub fn monitored_by(port: Port) -> Vec<Pid> {
    read(port, |entry| entry.monitored_by.entries().iter().map(|it| *it.1).collect())
        .unwrap_or_default()
}

pub fn name(port: Port) -> Option<Atom> {
    with_name(port, |name| Term::immediate(name.load(Ordering::Acquire)).as_atom())?
}

/// The open ports, in order.
pub fn all() -> Vec<Port> {
    let mut ports: Vec<_> = PORTS.read().keys().copied().collect();
    ports.sort_unstable();
    ports
}

pub(super) fn with_name<R>(port: Port, action: impl FnOnce(&AtomicUsize) -> R) -> Option<R> {
    read(port, |entry| action(&entry.name))
}

pub(super) fn link(port: Port, pid: Pid) -> bool {
    let add = |entry: &mut Entry| {
        if entry.links.get_mut(pid).is_none() {
            entry.links.add(pid, ());
        }
    };
    change(port, add).is_some()
}

pub(super) fn unlink(port: Port, pid: Pid) {
    change(port, |entry| entry.links.remove(pid));
}

pub(super) fn monitor(port: Port, reference: u64, watcher: Pid) -> bool {
    change(port, |entry| entry.monitored_by.add(reference, watcher)).is_some()
}

pub(super) fn demonitor(port: Port, reference: u64) {
    change(port, |entry| entry.monitored_by.remove(reference));
}

/// Handles the exit of a linked process. The port closes if that was its owner, or if the reason is
/// not `normal`.
pub(super) fn break_link(port: Port, ended: Peer, reason: Foreign<'_>) {
    let Ok(pid) = ended.split() else { return };
    let closes = change(port, |entry| {
        entry.links.remove(pid).is_some() && (entry.owner == pid || reason != atom!("normal"))
    });
    if closes == Some(true) {
        close(port, reason);
    }
}
