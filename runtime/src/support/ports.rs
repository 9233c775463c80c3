//! What sockets, subprocesses and `{fd, In, Out}` ports share: the interface that each implements,
//! and the handling of messages to a port.

use std::any::Any;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::actor::port::{self, Driver, Port};
use crate::actor::{self, Pid};
use crate::prelude::*;

/// What a port leads to.
pub trait Channel: Any + Send + Sync {
    /// Takes data to be written. While it is busy, it does as `when_busy` says.
    fn command(&self, data: Term<'_>, when_busy: WhenBusy<'_>) -> Command;

    /// Drops what it has taken and can still hold back.
    fn discard_output(&self) {}

    /// The port is gone. What it has taken should still be written.
    fn close(&self);

    fn traffic(&self) -> Traffic;
}

pub enum WhenBusy<'p> {
    Refuse,
    /// Takes the data, and sends `{Reference, true}` to this process once it is no longer busy.
    HoldUp(&'p Process),
    Take,
}

pub enum Command {
    Taken,
    Refused,
    HeldUp(OwnedTerm),
    BadData,
}

#[derive(Clone, Copy, Default)]
pub struct Traffic {
    pub input: u64,
    pub output: u64,
    pub queued: usize,
    pub os_pid: Option<u32>,
}

/// The driver of every port: a channel, and the details that `port_info` reports.
pub struct Endpoint {
    pub name: Vec<u8>,
    pub is_parallel: bool,
    pub data: Mutex<OwnedTerm>,
    pub channel: Arc<dyn Channel>,
}

/// Opens a port that is linked to its owner, unless the owner has ended.
pub fn open<C: Channel>(
    owner: Pid,
    name: &[u8],
    is_parallel: bool,
    make: impl FnOnce(Port) -> Arc<C>,
) -> Option<Arc<C>> {
    let mut made = None;
    port::open(owner, |port| {
        let channel = made.insert(make(port)).clone();
        let data = Mutex::new(OwnedTerm::new(atom!("undefined")));
        Arc::new(Endpoint { name: name.into(), is_parallel, data, channel })
    })?;
    made
}

pub fn endpoint(port: Port) -> Option<Arc<Endpoint>> {
    (port::driver(port)? as Arc<dyn Any + Send + Sync>).downcast().ok()
}

/// The channel of an open port, if it is a `C`.
pub fn channel<C: Channel>(port: Term<'_>) -> Option<Arc<C>> {
    let channel = endpoint(Port::from_term(port)?)?.channel.clone();
    (channel as Arc<dyn Any + Send + Sync>).downcast().ok()
}

/// Sends the port's owner a message.
pub fn tell(port: Port, message: Term<'_>) {
    if let Some(owner) = port::owner(port) {
        actor::send(owner, message);
    }
}

/// Sends the port's owner `{Port, What}`.
pub fn report(port: Port, what: impl for<'h> FnOnce(&'h Heap) -> Term<'h>) {
    let heap = Heap::new();
    tell(port, heap.tuple(&[port.term(), what(&heap)]));
}

impl Driver for Endpoint {
    fn message(&self, sender: &Process, port: Port, message: Term<'_>) {
        if self.obey(sender, port, message).is_none() {
            port::close(port, atom!("badsig"));
        }
    }

    fn closed(&self, is_killed: bool) {
        if is_killed {
            self.channel.discard_output();
        }
        self.channel.close();
    }
}

impl Endpoint {
    fn obey(&self, heap: &Heap, port: Port, message: Term<'_>) -> Option<()> {
        let [from, request] = message.as_array()?;
        let owner = port::owner(port).filter(|owner| owner.term() == from)?;
        let answer = |word| actor::send(owner, heap.tuple(&[port.term(), word]));
        if request == atom!("close") {
            port::close(port, atom!("normal"));
            answer(atom!("closed"));
            return Some(());
        }
        match request.as_array()? {
            [atom!("command"), data] => {
                matches!(self.channel.command(data, WhenBusy::Take), Command::Taken).then_some(())
            }
            [atom!("connect"), heir] => {
                port::set_owner(port, Pid::from_term(heir)?);
                answer(atom!("connected"));
                Some(())
            }
            _ => None,
        }
    }
}
