//! A connection to another node, from the first signal for that node until it is lost.
//!
//! It is *pending* during the handshake, and takes signals all the same. It knows all that depends
//! on it, and ends that with `noconnection` when it closes. A node that comes back gets a new one.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use joist_vm::actor::{Peer, Pid, port, remote};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::controller::Settings;
use super::input::Input;
use super::monitors::{self, Monitors};
use super::output::Output;
use super::protocol::Flags;
use super::spawn::{self, Request};
use super::subscriptions::{self, Event};
use super::{nodes, ties};
use crate::prelude::*;

/// Held while a node comes or goes, so that subscribers hear of it in order.
static LIFE_CYCLE: Mutex<()> = Mutex::new(());

pub struct Connection {
    pub node: Atom,
    pub id: u32,
    channel: OnceLock<Channel>,
    pub(super) output: Mutex<Output>,
    pub(super) input: Mutex<Input>,
    pub(super) settings: Mutex<Settings>,
    pub(super) packets_received: AtomicU64,
    /// Absent once the connection has closed.
    dependents: Mutex<Option<Dependents>>,
}

/// What the handshake has settled.
#[derive(Clone, Copy)]
pub struct Channel {
    pub flags: Flags,
    pub creation: u32,
    pub controller: Peer,
}

#[derive(Default)]
pub(super) struct Dependents {
    /// The processes that have [`ties`] over it, with how many.
    pub tied: FxHashMap<Pid, usize>,
    pub monitors: Monitors,
    pub spawns: FxHashMap<u64, Arc<Request>>,
}

impl Connection {
    pub(super) fn pending(node: Atom) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        Self {
            node,
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            channel: OnceLock::new(),
            output: Mutex::default(),
            input: Mutex::default(),
            settings: Mutex::default(),
            packets_received: AtomicU64::new(0),
            dependents: Mutex::new(Some(Dependents::default())),
        }
    }

    /// Absent while the connection is pending.
    pub fn channel(&self) -> Option<Channel> {
        self.channel.get().copied()
    }

    pub(super) fn flags(&self) -> Option<Flags> {
        Some(self.channel.get()?.flags)
    }

    /// `visible` or `hidden`, unless it is pending.
    pub fn node_type(&self) -> Option<Atom> {
        Some(if self.flags()?.has(Flags::PUBLISHED) { atom!("visible") } else { atom!("hidden") })
    }

    /// The term by which `net_kernel` and the controller know it.
    pub(super) fn handle<'h>(&self, heap: Heap<'h>) -> Term<'h> {
        heap.tuple(&[heap.integer(self.id), self.node])
    }

    /// `None` once the connection has closed.
    pub(super) fn dependents<R>(&self, action: impl FnOnce(&mut Dependents) -> R) -> Option<R> {
        self.dependents.lock().as_mut().map(action)
    }

    /// Ends the handshake. Gives `false` unless the connection was pending.
    pub(super) fn establish(self: &Arc<Self>, channel: Channel) -> bool {
        let _in_order = LIFE_CYCLE.lock();
        if self.channel.get().is_some() || self.dependents(|_| ()).is_none() {
            return false;
        }
        let mut output = self.output.lock();
        output.start(channel.flags);
        self.channel.get_or_init(|| channel);
        drop(output);
        self.announce(Event::Up);
        if !channel.flags.has(Flags::SPAWN) {
            let requests = self.dependents(|it| std::mem::take(&mut it.spawns));
            spawn::fail_all(requests.unwrap_or_default(), atom!("notsup"));
        }
        true
    }

    /// Closes a connection whose handshake has failed. Gives `false` if that has ended well.
    pub(super) fn abort(&self) -> bool {
        let _in_order = LIFE_CYCLE.lock();
        let is_pending = self.channel.get().is_none();
        if is_pending {
            self.end_dependents();
        }
        is_pending
    }

    /// The controller has ended, or is about to.
    pub(super) fn close(&self, reason: Foreign<'_>) {
        let _in_order = LIFE_CYCLE.lock();
        if self.end_dependents() {
            let is_normal = reason == atom!("normal");
            self.announce(Event::Down(if is_normal { CLOSED.into() } else { reason }));
        }
    }

    /// Closes the connection and ends its controller.
    pub fn cut(&self, reason: Atom) {
        self.close(reason.into());
        match self.channel().map(|channel| channel.controller.split()) {
            Some(Ok(pid)) => remote::signal(pid, |controller| {
                controller.inspect(|it| joist_vm::actor::exit::kill(*it, atom!("killed")));
            }),
            Some(Err(socket)) => _ = port::close(socket, reason),
            None => {}
        }
    }

    /// Gives `false` if it has been done.
    fn end_dependents(&self) -> bool {
        // Whoever hears of the loss must find the node gone, and able to connect anew.
        nodes::remove(self);
        let Some(Dependents { tied, monitors, spawns }) = self.dependents.lock().take() else {
            return false;
        };
        self.close_output();
        monitors::end_all(monitors);
        spawn::fail_all(spawns, atom!("noconnection"));
        tied.into_keys().for_each(|pid| ties::lose(pid, self));
        true
    }

    fn announce(&self, event: Event<'_>) {
        if let Some(node_type) = self.node_type() {
            subscriptions::announce(self.node, node_type, Some(self.id), event);
        }
    }
}

/// The reason that subscribers get for a controller that has ended normally.
pub(super) const CLOSED: Atom = atom!("connection_closed");
