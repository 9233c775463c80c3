//! Reads from a socket, splits the bytes into packets, and delivers them.
//!
//! A socket is read only while someone wants a packet, which is what holds a fast sender back.

use std::mem::MaybeUninit;

use joist_sys::Errno;
use joist_sys::descriptor::AsDescriptor;
use joist_sys::net::Family;
use joist_sys::poll::Readiness;
use joist_vm::actor;
use smallvec::SmallVec;

use super::kernel_options::{VALUE_BYTES, ancillary_term};
use super::options::Active;
use super::{CLOSED, Counter, Outcome, Phase, Reason, State, Waiter, address, operate};
use crate::prelude::*;
use crate::support::packet::{Format, Length, Limits};
use crate::support::read_queue::{READ_SIZE, ReadQueue, payload};
use crate::support::{errno, io_totals, iodata, ports};

/// The most that one `recv` may ask for.
const LONGEST_REQUEST: usize = 64 << 20;

/// How many reads an active socket may make before it yields to other sockets.
const READS_AT_ONCE: usize = 8;

#[derive(Default)]
pub struct Receiving {
    pub queue: ReadQueue,
    /// Who waits, and for how many bytes; 0 stands for a packet.
    pub waiter: Option<(Waiter, usize)>,
    pub counter: Counter,
    /// What the next `recv` returns, after a failed send has ended the connection.
    pub delayed_error: Option<Atom>,
    /// Nothing has arrived since a read took all there was, so another read would be wasted.
    pub is_drained: bool,
    /// A short read no longer shows that: it may have stopped at the end or at urgent data.
    reads_may_stop_early: bool,
    /// An active socket has told its owner that the input is over.
    has_reported_end: bool,
    in_http_headers: bool,
    reads: usize,
}

impl Receiving {
    pub fn record_readiness(&mut self, readiness: Readiness) {
        self.is_drained &= !readiness.readable;
        self.reads_may_stop_early |= readiness.ended || readiness.urgent;
    }
}

enum Packet<'p> {
    Data(Term<'p>),
    Http(Term<'p>),
    /// The fields of a TLS record, after its tag and its socket.
    Tls(&'p [Term<'p>]),
    /// The sender's address and port, the ancillary data if there is any, and the data.
    Datagram(SmallVec<[Term<'p>; 4]>),
}

/// Why there will be no packet: `None` is the orderly end of the input.
type End = Option<Errno>;

natives! {
    leaf "joist" "socket_receive" 3 => |env, socket, length, tag| {
        operate(env, socket, |state| state.receive(env, length, tag))
    };
    leaf "joist" "socket_unreceive" 2 => |env, socket, data| {
        operate(env, socket, |state| {
            state.receiving.queue.push_front(&iodata::to_bytes(data).ok_or(Errno::EINVAL)?);
            state.deliver_packets();
            Ok(atom!("ok"))
        })
    };
}

impl State {
    fn can_receive(&self) -> bool {
        self.phase == Phase::Connected || !self.is_stream && self.phase != Phase::Closed
    }

    fn receive<'p>(&mut self, env: Env<'p>, length: Term<'_>, tag: Term<'_>) -> Outcome<'p> {
        let length = length.as_usize().ok_or(Errno::EINVAL)?;
        if !self.can_receive() {
            return Err(self.receiving.delayed_error.take().map_or(Errno::ENOTCONN.into(), Reason));
        }
        let wants_bytes = self.is_stream && length > 0;
        if self.options.active != Active::No || wants_bytes && self.options.format != Format::Raw {
            return Err(Errno::EINVAL.into());
        }
        if wants_bytes && length > LONGEST_REQUEST {
            return Err(Errno::ENOMEM.into());
        }
        if self.receiving.waiter.as_ref().is_some_and(|(waiter, _)| actor::is_alive(waiter.pid)) {
            return Err(Errno::EALREADY.into());
        }
        self.receiving.waiter = None;
        self.try_receive(env.heap(), length).unwrap_or_else(|| {
            self.receiving.waiter = Some((Waiter::new(env, tag), length));
            Ok(atom!("wait"))
        })
    }

    fn try_receive<'p>(&mut self, heap: Heap<'p>, length: usize) -> Option<Outcome<'p>> {
        Some(match self.next_packet(heap, length).transpose()? {
            Ok(Packet::Data(data) | Packet::Http(data)) => Ok(errno::ok(heap, data)),
            Ok(Packet::Tls(fields)) => {
                Ok(errno::ok(heap, self.tagged(heap, atom!("ssl_tls"), fields)))
            }
            Ok(Packet::Datagram(fields)) => Ok(errno::ok(heap, heap.tuple(&fields))),
            Err(Some(error)) if !self.is_stream => Err(error.into()),
            Err(end) => {
                let reason = self.visible_error(end).map_or(CLOSED, Reason::from);
                if self.options.exits_on_close {
                    self.fail_waiters(atom!("closed"));
                    self.end();
                    self.sending.delayed_error = Some(atom!("closed"));
                }
                Err(reason)
            }
        })
    }

    /// A reset looks like an orderly close, unless the socket is set to show it.
    pub(super) fn visible_error(&self, end: End) -> Option<Errno> {
        end.filter(|&error| error != Errno::ECONNRESET || self.options.shows_reset)
    }

    /// Delivers what has arrived to the process that waits, or to the owner of an active socket.
    pub(super) fn deliver_packets(&mut self) {
        if self.carrier.is_some() {
            return self.wake_reader();
        } else if !self.can_receive() {
            return;
        }
        if let Some((waiter, length)) = self.receiving.waiter.take()
            && actor::is_alive(waiter.pid)
        {
            scratch_heap!(heap);
            match self.try_receive(heap, length) {
                Some(outcome) => waiter.reply(heap, self.port, outcome),
                None => return self.receiving.waiter = Some((waiter, length)),
            }
        }
        self.receiving.reads = 0;
        while self.options.active != Active::No && !self.receiving.has_reported_end {
            scratch_heap!(heap);
            match self.next_packet(heap, 0) {
                Ok(None) => return,
                Ok(Some(packet)) => self.send_to_owner(self.message(heap, packet)),
                Err(Some(error)) if !self.is_stream => {
                    self.send_to_owner(self.tagged(
                        heap,
                        atom!("udp_error"),
                        &[Reason::from(error).0],
                    ));
                }
                Err(end) => return self.report_end(end),
            }
            self.decrement_active();
        }
    }

    /// Tells the owner of an active socket that the connection is over.
    pub(super) fn report_end(&mut self, end: End) {
        scratch_heap!(heap);
        if let Some(error) = self.visible_error(end) {
            self.send_to_owner(self.tagged(heap, atom!("tcp_error"), &[Reason::from(error).0]));
        }
        if !std::mem::replace(&mut self.receiving.has_reported_end, true) {
            self.send_to_owner(self.tagged(heap, atom!("tcp_closed"), &[]));
        }
        self.must_close |= self.options.exits_on_close;
    }

    fn decrement_active(&mut self) {
        match self.options.active {
            Active::Once => self.options.active = Active::No,
            Active::Count(count) => self.set_active_count(count - 1),
            Active::No | Active::Yes => {}
        }
    }

    pub(super) fn set_active_count(&mut self, count: i16) {
        self.options.active = if count > 0 { Active::Count(count) } else { Active::No };
        if count <= 0 {
            let tag = if self.is_stream { atom!("tcp_passive") } else { atom!("udp_passive") };
            scratch_heap!(heap);
            self.send_to_owner(self.tagged(heap, tag, &[]));
        }
    }

    fn send_to_owner(&self, message: Term<'_>) {
        ports::send_to_owner(self.port, message);
    }

    fn tagged<'p>(&self, heap: Heap<'p>, tag: Atom, fields: &[Term<'p>]) -> Term<'p> {
        heap.tuple_concat(&[&[tag, self.port.term()], fields])
    }

    fn message<'p>(&self, heap: Heap<'p>, packet: Packet<'p>) -> Term<'p> {
        match packet {
            Packet::Data(data) if self.options.delivers_as_port => {
                heap.tuple(&[self.port.term(), heap.tuple(&[atom!("data"), data])])
            }
            Packet::Data(data) => self.tagged(heap, atom!("tcp"), &[data]),
            Packet::Http(part) => self.tagged(heap, atom!("http"), &[part]),
            Packet::Tls(fields) => self.tagged(heap, atom!("ssl_tls"), fields),
            Packet::Datagram(fields) => self.tagged(heap, atom!("udp"), &fields),
        }
    }

    /// Whether a read may find something, and this socket has reads left in its turn.
    fn may_read(&mut self) -> bool {
        if self.receiving.is_drained {
            return false;
        }
        self.receiving.reads += 1;
        if self.receiving.reads > READS_AT_ONCE && self.options.active != Active::No {
            self.registration.iter().for_each(|registration| registration.rearm());
            return false;
        }
        true
    }

    fn next_packet<'p>(
        &mut self,
        heap: Heap<'p>,
        length: usize,
    ) -> Result<Option<Packet<'p>>, End> {
        if !self.is_stream {
            return self.next_datagram(heap, length).map_err(Some);
        }
        loop {
            let queued = self.receiving.queue.len();
            let missing = match self.packet_length(length) {
                Length::Known(length) if length <= queued => {
                    return Ok(Some(self.take_packet(heap, length)));
                }
                Length::Known(length) => Some(length - queued),
                Length::Unknown => None,
                Length::Invalid => return Err(Some(Errno::EMSGSIZE)),
            };
            if !self.may_read() {
                return Ok(None);
            }
            let limit = self.read_limit(missing);
            let descriptor = self.descriptor.as_ref().ok_or(None)?.as_descriptor();
            match self.receiving.queue.read_from(descriptor, limit) {
                Ok(0) => return Err(None),
                Ok(count) => self.note_read(count, limit),
                Err(Errno::EAGAIN) => self.receiving.is_drained = true,
                Err(error) => return Err(Some(error)),
            }
        }
    }

    /// Notes that a read with room for `limit` bytes gave `count`.
    pub(super) fn note_read(&mut self, count: usize, limit: usize) {
        // A local socket stops too where descriptors were passed with the data.
        let may_stop = self.receiving.reads_may_stop_early || self.family == Family::Local;
        self.receiving.is_drained = count < limit && !may_stop;
    }

    fn read_limit(&self, missing: Option<usize>) -> usize {
        let limit = match (self.options.reads_ahead, self.options.format) {
            (false, Format::Raw) | (true, _) if missing.is_none() => self.options.buffer,
            (true, _) => None,
            (false, _) => Some(missing.unwrap_or(1)),
        };
        limit.unwrap_or(READ_SIZE).clamp(1, READ_SIZE)
    }

    fn format(&self) -> Format {
        match self.options.format {
            Format::Http { in_headers: false, binary } => {
                Format::Http { in_headers: self.receiving.in_http_headers, binary }
            }
            format => format,
        }
    }

    fn packet_length(&self, requested: usize) -> Length {
        let options = &self.options;
        // A line is cut at the size of the buffer, unless a packet may be larger than that.
        let line_length = if options.packet_size > 0 { 0 } else { options.buffer_size() };
        let limits =
            Limits { packet_size: options.packet_size, line_length, delimiter: options.delimiter };
        match requested {
            0 => self.format().length(self.receiving.queue.bytes(), &limits),
            _ => Length::Known(requested),
        }
    }

    fn take_packet<'p>(&mut self, heap: Heap<'p>, length: usize) -> Packet<'p> {
        let (bytes, mut format) = (&self.receiving.queue.bytes()[..length], self.format());
        let packet = match (format.structured(heap, bytes), format) {
            (Some(part), Format::Http { in_headers, .. }) => {
                let is_forced =
                    matches!(self.options.format, Format::Http { in_headers: true, .. });
                self.receiving.in_http_headers =
                    in_headers && (!is_forced || self.receiving.in_http_headers);
                Packet::Http(part)
            }
            (Some(record), _) => Packet::Tls(record.as_tuple().map_or(&[], |fields| &fields[2..])),
            (None, _) => Packet::Data(self.data(heap, &bytes[format.body(bytes)])),
        };
        self.receiving.counter.count(length);
        io_totals::INPUT.add(length);
        self.receiving.queue.consume(length);
        packet
    }

    fn data<'p>(&self, heap: Heap<'p>, bytes: &[u8]) -> Term<'p> {
        match bytes.split_at_checked(self.options.header) {
            Some((header, rest)) => {
                heap.byte_list(header, payload(heap, rest, self.options.is_binary))
            }
            None => heap.byte_list(bytes, Term::NIL),
        }
    }

    fn next_datagram<'p>(
        &mut self,
        heap: Heap<'p>,
        length: usize,
    ) -> Result<Option<Packet<'p>>, Errno> {
        if !self.may_read() {
            return Ok(None);
        }
        let mut room = [MaybeUninit::uninit(); READ_SIZE];
        let size = self.options.buffer.unwrap_or(READ_SIZE).max(length).min(READ_SIZE);
        let (socket, mut copy) = (self.descriptor()?, Vec::new());
        let received = match self.options.reads_ancillary {
            false => socket.receive_from(&mut room[..size]).map(|it| (it.0, Some(it.1), vec![])),
            true => (socket.receive_message((&mut copy, size), VALUE_BYTES, 0))
                .map(|it| (&copy[..], it.sender, it.controls)),
        };
        match received {
            Ok((bytes, sender, controls)) => {
                self.receiving.counter.count(bytes.len());
                io_totals::INPUT.add(bytes.len());
                let mut fields =
                    SmallVec::from_slice(&address::parts(heap, &sender.ok_or(Errno::EIO)?));
                fields.extend((!controls.is_empty()).then(|| ancillary_term(heap, &controls)));
                fields.push(self.data(heap, bytes));
                Ok(Some(Packet::Datagram(fields)))
            }
            Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => {
                self.receiving.is_drained = true;
                Ok(None)
            }
            Err(error) => Err(Errno::of(&error).unwrap_or(Errno::EIO)),
        }
    }
}
