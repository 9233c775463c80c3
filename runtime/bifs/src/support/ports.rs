//! What sockets, subprocesses and `{fd, In, Out}` ports share: the interface that each implements,
//! and the handling of messages to a port.

use std::any::Any;
use std::sync::Arc;

use joist_vm::actor;
use joist_vm::actor::port::{Driver, Port};
use joist_vm::actor::{Pid, port};
use parking_lot::Mutex;

use crate::prelude::*;

/// The socket, subprocess or descriptors behind a port.
pub trait Channel: Any + Send + Sync {
    /// Queues data to be written. If the port is busy, `when_busy` decides.
    fn command(&self, data: Term<'_>, when_busy: WhenBusy<'_>) -> CommandResult;

    /// Drops the queued output, where it can.
    fn discard_output(&self) {}

    /// Called when the port closes. Queued output should still be written.
    fn close(&self);

    /// Called before [`close`](Self::close), with the port's exit reason.
    fn exiting(&self, _reason: Foreign<'_>) {}

    fn stats(&self) -> PortStats;
}

pub enum WhenBusy<'p> {
    Refuse,
    /// Takes the data, and sends `{Reference, true}` to this process once it is no longer busy.
    Suspend(Env<'p>),
    /// Takes the data, and suspends this process from its next safe point until then.
    Hold(Env<'p>),
}

pub enum CommandResult {
    Taken,
    Refused,
    Suspended(OwnedTerm),
    BadData,
}

#[derive(Clone, Copy, Default)]
pub struct PortStats {
    pub input: u64,
    pub output: u64,
    pub queued: usize,
    pub os_pid: Option<u32>,
}

/// The driver of every port: a channel, and the details that `port_info` reports.
pub struct PortDriver {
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
        Arc::new(PortDriver { name: name.into(), is_parallel, data, channel })
    })?;
    made
}

pub fn driver_of(port: Port) -> Option<Arc<PortDriver>> {
    (port::driver(port)? as Arc<dyn Any + Send + Sync>).downcast().ok()
}

/// The channel of an open port, if it is a `C`.
pub fn channel<C: Channel>(port: Term<'_>) -> Option<Arc<C>> {
    let channel = driver_of(Port::from_term(port)?)?.channel.clone();
    (channel as Arc<dyn Any + Send + Sync>).downcast().ok()
}

/// Sends the port's owner a message.
pub fn send_to_owner(port: Port, message: Term<'_>) {
    if let Some(owner) = port::owner(port) {
        actor::send(owner, message);
    }
}

/// Sends the port's owner `{Port, What}`.
pub fn report(port: Port, what: impl for<'h> FnOnce(Heap<'h>) -> Term<'h>) {
    scratch_heap!(heap);
    send_to_owner(port, heap.tuple(&[port.term(), what(heap)]));
}

impl Driver for PortDriver {
    fn message(&self, sender: Env<'_>, port: Port, message: Term<'_>) {
        if self.handle_request(sender, port, message).is_none() {
            port::close(port, atom!("badsig"));
        }
    }

    fn closed(&self, reason: Foreign<'_>, is_killed: bool) {
        self.channel.exiting(reason);
        if is_killed {
            self.channel.discard_output();
        }
        self.channel.close();
    }
}

impl PortDriver {
    fn handle_request(&self, sender: Env<'_>, port: Port, message: Term<'_>) -> Option<()> {
        let [from, request] = message.as_array()?;
        let owner = port::owner(port).filter(|owner| owner.term() == from)?;
        let answer = |word| actor::send(owner, sender.tuple(&[port.term(), word]));
        if request == atom!("close") {
            port::close(port, atom!("normal"));
            answer(atom!("closed"));
            return Some(());
        }
        match request.as_array()? {
            [atom!("command"), data] => {
                matches!(self.channel.command(data, WhenBusy::Hold(sender)), CommandResult::Taken)
                    .then_some(())
            }
            [atom!("connect"), new_owner] => {
                port::set_owner(port, Pid::from_term(new_owner)?);
                answer(atom!("connected"));
                Some(())
            }
            _ => None,
        }
    }
}
