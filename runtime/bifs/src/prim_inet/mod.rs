//! TCP, UDP and local sockets: the `joist:` natives behind `runtime/erlang/prim_inet.erl`.
//!
//! The calling process tries each operation itself. One that cannot finish gives `wait` and leaves
//! a waiter, which the poller completes with the message `{inet_async, Port, Tag, Result}`. Every
//! waiter gets exactly one such message, also when it is cancelled or the socket closes.

pub mod address;
pub mod carrier;
mod connection;
mod host;
mod kernel_options;
mod options;
mod receive;
mod send;

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Weak};

use joist_sys::Errno;
use joist_sys::descriptor::{AsDescriptor, Descriptor};
use joist_sys::net::{self, Family};
use joist_sys::poll::Readiness;
use joist_vm::actor;
use joist_vm::actor::port::Port;
use joist_vm::actor::{Pid, port};
use parking_lot::Mutex;

use self::options::Options;
use crate::prelude::*;
use crate::support::poller::{Registration, Watcher};
use crate::support::ports::{Channel, CommandResult, PortStats, WhenBusy};
use crate::support::read_queue::ReadQueue;
use crate::support::write_queue::WriteQueue;
use crate::support::{errno, ports};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    Bound,
    Listening,
    Connecting,
    Connected,
    /// The connection is over and its descriptor closed, but the port remains.
    Closed,
}

struct Waiter {
    pid: Pid,
    tag: OwnedTerm,
}

#[derive(Clone, Copy, Default)]
struct Counter {
    bytes: u64,
    packets: u64,
    largest: u64,
    /// The running mean of how far a packet's size is from the mean size.
    deviation: f64,
}

struct Socket(Mutex<State>);

struct State {
    port: Port,
    this: Weak<Socket>,
    is_stream: bool,
    family: Family,
    phase: Phase,
    /// It comes before the descriptor, so that it is dropped first.
    registration: Option<Registration>,
    descriptor: Option<net::Socket>,
    options: Options,
    /// The processes that wait to accept, or the one that waits to connect.
    callers: VecDeque<Waiter>,
    receiving: receive::Receiving,
    sending: send::Sending,
    carrier: Option<Box<carrier::Carrier>>,
    /// The port must close once the lock is released.
    must_close: bool,
}

natives! {
    leaf "joist" "socket_open" 3 => open;
    leaf "joist" "socket_cancel" 2 => |env, socket, tag| {
        operate(env, socket, |state| {
            state.cancel(tag);
            Ok(atom!("ok"))
        })
    };
    leaf "joist" "socket_info" 1 => |env, socket| {
        operate(env, socket, |state| Ok(errno::ok(env.heap(), state.info(env.heap()))))
    };
}

/// An error as the atom for `{error, Reason}`.
struct Reason(Atom);

impl<E: Into<io::Error>> From<E> for Reason {
    fn from(error: E) -> Self {
        Self(errno::name(&error.into()))
    }
}

const CLOSED: Reason = Reason(atom!("closed"));

type Outcome<'p> = Result<Term<'p>, Reason>;

fn outcome_term<'p>(heap: Heap<'p>, outcome: Outcome<'p>) -> Term<'p> {
    outcome.unwrap_or_else(|Reason(reason)| errno::error(heap, reason))
}

/// Runs an operation on a socket. On a port that has closed it gives `{error, einval}`.
fn operate<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    operation: impl FnOnce(&mut State) -> Outcome<'p>,
) -> NativeResult<'p> {
    const REDUCTIONS: usize = 100;
    env.charge(REDUCTIONS);
    let socket = ports::channel::<Socket>(socket).ok_or(Errno::EINVAL.into());
    Ok(outcome_term(env.heap(), socket.and_then(|socket| socket.update(operation))))
}

fn open<'p>(env: Env<'p>, family: Term<'p>, kind: Term<'p>, number: Term<'p>) -> NativeResult<'p> {
    let family = match family {
        atom!("inet") => Family::Ipv4,
        atom!("inet6") => Family::Ipv6,
        atom!("local") => Family::Local,
        _ => return Err(Failure::Badarg),
    };
    let is_stream = kind == atom!("stream");
    let descriptor = match number.as_integer() {
        Some(number) => adopt(number, family),
        None => net::Socket::new(family, is_stream),
    };
    let port = descriptor.and_then(|descriptor| {
        let is_connected = number.is_integer() && descriptor.peer_address().is_ok();
        let phase = if is_connected { Phase::Connected } else { Phase::Open };
        Socket::open(env.pid(), descriptor, family, is_stream, phase, Options::default())
    });
    Ok(errno::reply(env.heap(), port, |port| errno::ok(env.heap(), port.term())))
}

fn adopt(number: i32, family: Family) -> io::Result<net::Socket> {
    let socket = Descriptor::duplicate(number)?.into_socket()?;
    if socket.local_address()?.family() == Some(family) {
        Ok(socket)
    } else {
        Err(Errno::EINVAL.into())
    }
}

impl Socket {
    fn open(
        owner: Pid,
        descriptor: net::Socket,
        family: Family,
        is_stream: bool,
        phase: Phase,
        options: Options,
    ) -> io::Result<Port> {
        descriptor.as_descriptor().set_nonblocking()?;
        let name = if is_stream { b"tcp_inet" } else { b"udp_inet" };
        let make = |port| {
            Arc::new_cyclic(|this| {
                Self(Mutex::new(State {
                    port,
                    this: this.clone(),
                    is_stream,
                    family,
                    phase,
                    registration: None,
                    descriptor: Some(descriptor),
                    options,
                    callers: VecDeque::new(),
                    receiving: receive::Receiving::default(),
                    sending: send::Sending::default(),
                    carrier: None,
                    must_close: false,
                }))
            })
        };
        ports::open(owner, name, false, make).ok_or(Errno::ESRCH)?.update(|state| {
            // A stream that is not yet connected would be reported as ended.
            if phase == Phase::Connected || !is_stream {
                state.watch().inspect_err(|_| state.must_close = true)?;
            }
            Ok(state.port)
        })
    }

    fn update<T>(&self, action: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.0.lock();
        let result = action(&mut state);
        let (port, must_close) = (state.port, std::mem::take(&mut state.must_close));
        drop(state);
        if must_close {
            port::close_quietly(port);
        }
        result
    }
}

impl Watcher for Socket {
    fn ready(&self, readiness: Readiness) {
        self.update(|state| {
            state.receiving.record_readiness(readiness);
            match state.phase {
                Phase::Listening => state.accept_for_waiters(),
                Phase::Connecting => state.finish_connecting(),
                _ if readiness.writable => state.drain(),
                _ => {}
            }
            state.deliver_packets();
        });
    }

    fn has_unwritten(&self) -> bool {
        let mut state = self.0.lock();
        state.write_carried();
        state.sending_must_finish()
    }

    fn close_for_halt(&self) -> Option<(Descriptor, WriteQueue)> {
        let mut state = self.0.lock();
        state.write_carried();
        state.registration = None;
        let descriptor = state.take_descriptor().filter(|_| state.sending_must_finish())?;
        Some((descriptor.into(), std::mem::take(&mut state.sending.queue)))
    }
}

impl Channel for Socket {
    /// Data goes through `prim_inet`, which can return the outcome.
    fn command(&self, _: Term<'_>, _: WhenBusy<'_>) -> CommandResult {
        CommandResult::BadData
    }

    fn discard_output(&self) {
        self.0.lock().sending.queue = Default::default();
    }

    fn exiting(&self, reason: Foreign<'_>) {
        self.end_carrying(reason);
    }

    fn close(&self) {
        let state = &mut *self.0.lock();
        state.fail_waiters(atom!("closed"));
        state.options.active = options::Active::No;
        state.close_when_drained();
    }

    fn stats(&self) -> PortStats {
        let state = self.0.lock();
        let (input, output) = (state.receiving.counter.bytes, state.sending.counter.bytes);
        PortStats { input, output, queued: state.sending.queue.len(), os_pid: None }
    }
}

impl Waiter {
    fn new(env: Env<'_>, tag: Term<'_>) -> Self {
        Self { pid: env.pid(), tag: OwnedTerm::new(tag) }
    }

    fn has_tag(&self, tag: Term<'_>) -> bool {
        self.tag.term().identical(tag)
    }

    fn reply<'p>(self, heap: Heap<'p>, port: Port, outcome: Outcome<'p>) {
        let (tag, result) = (self.tag.copy_to(heap), outcome_term(heap, outcome));
        actor::send(self.pid, heap.tuple(&[atom!("inet_async"), port.term(), tag, result]));
    }

    fn fail(self, port: Port, reason: Atom) {
        scratch_heap!(heap);
        self.reply(heap, port, Err(Reason(reason)));
    }
}

impl Counter {
    fn count(&mut self, bytes: usize) {
        self.bytes += bytes as u64;
        self.packets += 1;
        self.largest = self.largest.max(bytes as u64);
        let distance = (self.bytes / self.packets).abs_diff(bytes as u64) as f64;
        self.deviation += (distance - self.deviation) / self.packets as f64;
    }

    fn term(self, heap: Heap<'_>) -> Term<'_> {
        heap.tuple(&[self.bytes, self.packets, self.largest].map(|sum| heap.integer(sum)))
    }
}

impl State {
    fn descriptor(&self) -> Result<&net::Socket, Errno> {
        self.descriptor.as_ref().ok_or(Errno::ENOTCONN)
    }

    fn watch(&mut self) -> io::Result<()> {
        if let (None, Some(this)) = (&self.registration, self.this.upgrade()) {
            self.registration = Some(Registration::new(self.descriptor()?.as_descriptor(), this)?);
        }
        Ok(())
    }

    /// Turns lingering off, since it would make the close block. The kernel sends the rest anyway.
    fn take_descriptor(&mut self) -> Option<net::Socket> {
        let descriptor = self.descriptor.take()?;
        if self.options.linger.is_some_and(|seconds| seconds > 0) {
            // A failure only makes the close slower.
            let _ = descriptor.disable_linger();
        }
        Some(descriptor)
    }

    /// Closes the descriptor, and drops what has not been sent or delivered.
    fn end(&mut self) {
        (self.registration, self.phase) = (None, Phase::Closed);
        self.take_descriptor();
        (self.receiving.queue, self.sending.queue) = (ReadQueue::default(), WriteQueue::default());
    }

    fn fail_waiters(&mut self, reason: Atom) {
        let receiver = self.receiving.waiter.take().map(|(waiter, _)| waiter);
        let senders = self.sending.waiters.drain(..).map(|(waiter, _)| waiter);
        for waiter in self.callers.drain(..).chain(receiver).chain(senders) {
            waiter.fail(self.port, reason);
        }
    }

    /// Fails a waiter with `timeout`, unless its operation has finished or can finish now.
    fn cancel(&mut self, tag: Term<'_>) {
        // The poller may not have run since the socket became ready.
        self.receiving.record_readiness(Readiness {
            readable: true,
            writable: true,
            ended: false,
            urgent: false,
        });
        match self.phase {
            Phase::Listening => self.accept_for_waiters(),
            Phase::Connecting => self.finish_connecting(),
            _ => self.deliver_packets(),
        }
        let caller = self.callers.iter().position(|caller| caller.has_tag(tag));
        let waiter = caller.and_then(|index| self.callers.remove(index));
        let receiver = self.receiving.waiter.take_if(|(waiter, _)| waiter.has_tag(tag));
        if let Some(waiter) = waiter.or(receiver.map(|(waiter, _)| waiter)) {
            waiter.fail(self.port, atom!("timeout"));
        }
        self.cancel_send(tag);
    }

    fn info<'p>(&self, heap: Heap<'p>) -> Term<'p> {
        let phase = match self.phase {
            Phase::Open => atom!("open"),
            Phase::Bound => atom!("bound"),
            Phase::Listening if self.callers.is_empty() => atom!("listen"),
            Phase::Listening => atom!("accepting"),
            Phase::Connecting => atom!("connecting"),
            Phase::Connected => atom!("connected"),
            Phase::Closed => atom!("closed"),
        };
        let family = match self.family {
            Family::Ipv4 => atom!("inet"),
            Family::Ipv6 => atom!("inet6"),
            Family::Local => atom!("local"),
        };
        heap.map_of(&[
            (atom!("phase"), phase),
            (atom!("family"), family),
            (atom!("type"), if self.is_stream { atom!("stream") } else { atom!("dgram") }),
            (
                atom!("fd"),
                heap.integer(self.descriptor().map_or(-1, |it| it.as_descriptor().number())),
            ),
            (atom!("received"), self.receiving.counter.term(heap)),
            (atom!("deviation"), heap.integer(self.receiving.counter.deviation as u64)),
            (atom!("sent"), self.sending.counter.term(heap)),
            (atom!("pending"), heap.integer(self.sending.queue.len())),
        ])
    }
}
