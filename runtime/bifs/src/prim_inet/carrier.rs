//! A socket that carries the connection to another node. Its bytes go to and from the distribution,
//! in bulk, and its owner keeps only the options, the ticks and the news of its end.

use std::sync::Arc;

use joist_sys::Errno;
use joist_sys::descriptor::AsDescriptor;
use joist_vm::actor::{self, Pid};

use super::options::Active;
use super::send::WaitFor;
use super::{Phase, Socket, State, Waiter};
use crate::prelude::*;
use crate::support::write_queue::WriteQueue;
use crate::support::{io_totals, ports};

pub trait Carried: Send + Sync {
    /// Whole packets, each with its length before it.
    fn take_output(&self) -> WriteQueue;
    /// The socket's port has closed.
    fn lost(&self, reason: Foreign<'_>);
}

pub(super) struct Carrier {
    carried: Arc<dyn Carried>,
    /// Who gets `readable` when there may be something to read.
    reader: Option<Pid>,
}

pub enum Progress {
    Made,
    /// The caller gets a message when it can go on.
    Wait,
    Closed,
}

/// Gives `false` unless the port is a connected socket.
pub fn take_over(socket: Term<'_>, carried: Arc<dyn Carried>) -> bool {
    let start = |state: &mut State| {
        state.options.exits_on_close = true;
        state.carrier = Some(Box::new(Carrier { carried, reader: None }));
        state.is_stream && state.phase == Phase::Connected
    };
    ports::channel::<Socket>(socket).is_some_and(|socket| socket.update(start))
}

/// Writes all that waits. The message for [`Progress::Wait`] is that of a `send`.
pub fn write(writer: Env<'_>, socket: Term<'_>) -> Progress {
    operate(socket, |state| {
        state.write_carried();
        if state.sending.queue.is_empty() {
            return Progress::Made;
        }
        state.sending.waiters.push((Waiter::new(writer, Term::NIL), WaitFor::Empty));
        Progress::Wait
    })
}

/// Appends what one read gives, up to the vector's capacity. It may have read something even if it
/// says to wait.
pub fn read(reader: Env<'_>, socket: Term<'_>, bytes: &mut Vec<u8>) -> Progress {
    operate(socket, |state| {
        // The owner makes the socket active once `net_kernel` knows of the node.
        if state.options.active != Active::No {
            state.read_carried(bytes);
        }
        match (state.is_readable(), &mut state.carrier) {
            (false, Some(carrier)) => {
                carrier.reader = Some(reader.pid());
                Progress::Wait
            }
            _ => Progress::Made,
        }
    })
}

fn operate(socket: Term<'_>, operation: impl FnOnce(&mut State) -> Progress) -> Progress {
    let Some(socket) = ports::channel::<Socket>(socket) else { return Progress::Closed };
    socket.update(|state| match state.phase {
        Phase::Connected => operation(state),
        _ => Progress::Closed,
    })
}

impl State {
    fn is_readable(&self) -> bool {
        let may_have_input = !self.receiving.is_drained || !self.receiving.queue.is_empty();
        self.options.active != Active::No && may_have_input
    }

    pub(super) fn wake_reader(&mut self) {
        let is_readable = self.is_readable();
        let reader = self.carrier.as_mut().and_then(|it| it.reader.take_if(|_| is_readable));
        reader.inspect(|reader| actor::send(*reader, atom!("readable")));
    }

    fn read_carried(&mut self, bytes: &mut Vec<u8>) {
        let (before, room) = (bytes.len(), bytes.capacity() - bytes.len());
        if !self.receiving.queue.is_empty() {
            // The handshake has read ahead.
            bytes.extend_from_slice(std::mem::take(&mut self.receiving.queue).bytes());
        } else if let Some(descriptor) = &self.descriptor {
            match descriptor.as_descriptor().read_into_spare(bytes) {
                Ok(0) => self.report_end(None),
                Ok(count) => self.note_read(count, room),
                Err(Errno::EAGAIN) => self.receiving.is_drained = true,
                Err(Errno::EINTR) => {}
                Err(error) => self.report_end(Some(error)),
            }
        }
        if bytes.len() > before {
            self.receiving.counter.count(bytes.len() - before);
            io_totals::INPUT.add(bytes.len() - before);
        }
    }

    /// Takes what waits into the socket's own queue, and writes what it can of that.
    pub(super) fn write_carried(&mut self) {
        let packets = self.carrier.as_ref().map(|carrier| carrier.carried.take_output());
        if let Some(packets) = packets.filter(|packets| !packets.is_empty()) {
            // A failure has ended the connection, and told the owner.
            let _ = self.send_packets(packets);
        }
    }
}

impl Socket {
    /// What the other node does not take at once is dropped, since it may never take it.
    pub(super) fn end_carrying(&self, reason: Foreign<'_>) {
        let mut state = self.0.lock();
        state.write_carried();
        let Some(carrier) = state.carrier.take() else { return };
        state.sending.queue = WriteQueue::default();
        drop(state);
        carrier.carried.lost(reason);
    }
}
