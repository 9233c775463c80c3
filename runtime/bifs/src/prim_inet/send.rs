//! Writes to a socket, and suspends senders while too much is queued.

use std::io::IoSlice;
use std::net::Shutdown;

use joist_sys::Errno;
use joist_sys::descriptor::AsDescriptor;

use super::kernel_options::parse_ancillary;
use super::options::Active;
use super::{Counter, Outcome, Phase, Reason, State, Waiter, address, operate};
use crate::prelude::*;
use crate::support::packet::Format;
use crate::support::write_queue::WriteQueue;
use crate::support::{io_totals, iodata};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitFor {
    /// The queue is down to the low watermark.
    Room,
    Empty,
}

#[derive(Default)]
pub struct Sending {
    pub queue: WriteQueue,
    pub waiters: Vec<(Waiter, WaitFor)>,
    pub counter: Counter,
    /// What the next `send` returns, after a `recv` has ended the connection.
    pub delayed_error: Option<Atom>,
    /// What to do once the queue is empty.
    shutdown: Option<Shutdown>,
    is_closing: bool,
}

natives! {
    leaf "joist" "socket_send" 3 => |env, socket, data, tag| {
        operate(env, socket, |state| state.send(env, data, tag))
    };
    leaf "joist" "socket_send_to" 4 => |env, socket, address, ancillary, data| {
        operate(env, socket, |state| state.send_datagram(Some(address), ancillary, data))
    };
    leaf "joist" "socket_drain" 2 => |env, socket, tag| {
        operate(env, socket, |state| {
            if state.sending.queue.is_empty() {
                return Ok(atom!("ok"));
            }
            state.sending.waiters.push((Waiter::new(env, tag), WaitFor::Empty));
            Ok(atom!("wait"))
        })
    };
    leaf "joist" "socket_shutdown" 2 => |env, socket, how| {
        operate(env, socket, |state| state.shut_down(how))
    };
}

impl State {
    /// The data is always taken. `{wait, Timeout}` asks the sender to wait for room, unless its tag
    /// is `force`.
    fn send<'p>(&mut self, env: Env<'p>, data: Term<'p>, tag: Term<'p>) -> Outcome<'p> {
        if !self.is_stream {
            return self.send_datagram(None, Term::NIL, data);
        } else if self.phase != Phase::Connected {
            return Err(self.sending.delayed_error.take().map_or(Errno::ENOTCONN.into(), Reason));
        }
        let prefix = if let Format::Prefixed(size) = self.options.format { size } else { 0 };
        let may_wait = !self.sending.queue.is_empty() && tag != atom!("force");
        self.send_packets(WriteQueue::packet(data, prefix)?)?;
        // Once a sender waits, so do the others, until the queue is down to the low watermark.
        let is_busy = self.sending.queue.len() >= self.options.high_watermark
            || self.sending.waiters.iter().any(|it| matches!(it.1, WaitFor::Room));
        if !may_wait || !is_busy {
            return Ok(atom!("ok"));
        }
        self.sending.waiters.push((Waiter::new(env, tag), WaitFor::Room));
        let timeout = self.options.send_timeout;
        let timeout = timeout.map_or(atom!("infinity"), |timeout| env.integer(timeout));
        Ok(env.tuple(&[atom!("wait"), timeout]))
    }

    pub(super) fn send_packets(&mut self, bytes: WriteQueue) -> Result<(), Reason> {
        let descriptor = self.descriptor.as_ref().ok_or(Errno::ENOTCONN)?;
        self.sending.counter.count(bytes.len());
        io_totals::OUTPUT.add(bytes.len());
        let sent = self.sending.queue.send(descriptor.as_descriptor(), bytes);
        sent.map_err(|error| Reason(self.fail(error)))
    }

    /// A connected socket sends to its peer, whatever the address.
    fn send_datagram<'p>(
        &mut self,
        address: Option<Term<'_>>,
        ancillary: Term<'_>,
        data: Term<'_>,
    ) -> Outcome<'p> {
        let bytes = iodata::to_bytes(data).ok_or(Errno::EINVAL)?;
        let controls = parse_ancillary(ancillary).ok_or(Errno::EINVAL)?;
        let address = address.filter(|_| self.phase != Phase::Connected);
        let address = address.map(|it| address::parse(it, self.family)).transpose()?;
        let socket = self.descriptor()?;
        match (&address, &controls[..]) {
            (Some(address), []) => socket.send_to(&bytes, address)?,
            (None, []) => socket.send(&bytes)?,
            _ => socket.send_message(&[IoSlice::new(&bytes)], address.as_ref(), &controls, 0)?,
        };
        self.sending.counter.count(bytes.len());
        io_totals::OUTPUT.add(bytes.len());
        Ok(atom!("ok"))
    }

    /// Ends the connection after a failed write, and returns the error for senders.
    fn fail(&mut self, error: Errno) -> Atom {
        let is_reset = matches!(error, Errno::ECONNRESET | Errno::EPIPE);
        let error = self.visible_error(is_reset.then_some(Errno::ECONNRESET));
        let reason = error.map_or(atom!("closed"), |error| Reason::from(error).0);
        self.fail_waiters(reason);
        if self.options.active == Active::No {
            self.receiving.delayed_error = Some(reason);
        } else {
            self.report_end(error);
        }
        self.end();
        reason
    }

    /// Writes what is queued, and resumes the senders that waited for that.
    pub(super) fn drain(&mut self) {
        let Some(descriptor) = &self.descriptor else { return };
        if let Err(error) = self.sending.queue.drain_to(descriptor.as_descriptor()) {
            self.fail(error);
            return;
        }
        let queued = self.sending.queue.len();
        let is_reached = |(_, wait_for): &mut (Waiter, WaitFor)| match wait_for {
            WaitFor::Room => queued <= self.options.low_watermark,
            WaitFor::Empty => queued == 0,
        };
        for (waiter, _) in self.sending.waiters.extract_if(.., is_reached) {
            scratch_heap!(heap);
            waiter.reply(heap, self.port, Ok(atom!("ok")));
        }
        if let Some(how) = self.sending.shutdown.take_if(|_| queued == 0) {
            // A failure means that the connection is over already.
            let _ = descriptor.shutdown(how);
        }
        if self.sending.is_closing && queued == 0 {
            self.end();
        }
    }

    /// Whether queued output must be written before a close. With `{linger, {true, 0}}` it is
    /// dropped.
    pub(super) fn sending_must_finish(&self) -> bool {
        !self.sending.queue.is_empty() && self.options.linger != Some(0)
    }

    /// The port is gone, but the poller keeps the socket until its queue is written.
    pub(super) fn close_when_drained(&mut self) {
        if !self.sending_must_finish() {
            self.end();
        }
        self.sending.is_closing = true;
    }

    pub(super) fn cancel_send(&mut self, tag: Term<'_>) {
        let waiters = &mut self.sending.waiters;
        let Some(index) = waiters.iter().position(|(waiter, _)| waiter.has_tag(tag)) else {
            return;
        };
        let (waiter, wait_for) = waiters.remove(index);
        waiter.fail(self.port, atom!("timeout"));
        if wait_for == WaitFor::Room && self.options.closes_on_send_timeout {
            self.fail(Errno::ETIMEDOUT);
        }
    }

    fn shut_down<'p>(&mut self, how: Term<'_>) -> Outcome<'p> {
        let how = match how {
            atom!("read") => Shutdown::Read,
            atom!("write") => Shutdown::Write,
            atom!("read_write") => Shutdown::Both,
            _ => return Err(Errno::EINVAL.into()),
        };
        if how == Shutdown::Read || self.sending.queue.is_empty() {
            self.descriptor()?.shutdown(how)?;
        } else {
            self.sending.shutdown = Some(how);
        }
        Ok(atom!("ok"))
    }
}
