//! The signals that wait to go out on a connection, and the senders that wait for room.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use joist_term::{WORD_BYTES, foreign_reader};
use joist_vm::actor::{self, Pid, options, remote, system_monitor};
use joist_vm::scheduler;

use super::connection::Connection;
use super::nodes;
use super::protocol::{self, FRAGMENT_BYTES, Flags, header};
use crate::erlang::external_format::{Encoded, Encoder};
use crate::prelude::*;
use crate::support::write_queue::WriteQueue;

/// With this many bytes queued, a connection suspends its senders.
pub static BUSY_LIMIT: AtomicUsize = AtomicUsize::new(1 << 20);

/// Each packet starts with its length, in this many bytes.
const PREFIX: usize = 4;

#[derive(Default)]
pub(super) struct Output {
    /// What was sent before the handshake had shown how to encode it.
    early: Vec<(OwnedTerm, Option<OwnedTerm>)>,
    early_bytes: usize,
    packets: WriteQueue,
    signals_sent: u64,
    /// Who gets `dist_data` when there is something to take.
    listener: Option<Pid>,
    suspended: Vec<Pid>,
    is_closed: bool,
}

/// A signal without its header. Only what follows `control_bytes` may be split.
struct Body<'h> {
    encoded: Encoded<'h>,
    control_bytes: usize,
}

fn encode<'h>(
    flags: Flags,
    control: &[Term<'h>],
    payload: Option<Term<'h>>,
) -> Result<Option<Body<'h>>, Failure<'static>> {
    let Some((control, payload)) = protocol::adapt(flags, control, payload) else {
        return Ok(None);
    };
    let version: &[u8] = if flags.has(Flags::FRAGMENTS) { &[] } else { &[header::VERSION] };
    let mut encoder = Encoder::sharing_binaries();
    encoder.put(version);
    encoder.tuple_at_once(&control)?;
    let control_bytes = encoder.len();
    if let Some(payload) = payload {
        encoder.put(version);
        encoder.term_at_once(payload)?;
    }
    let unsplit = if flags.has(Flags::FRAGMENTS) { control_bytes } else { encoder.len() };
    i32::try_from(unsplit + FRAGMENT_BYTES).map_err(|_| Failure::SystemLimit)?;
    Ok(Some(Body { encoded: encoder.finish(), control_bytes }))
}

impl Output {
    fn is_full(&self) -> bool {
        self.early_bytes + self.packets.len() >= BUSY_LIMIT.load(Relaxed)
    }

    fn start_packet(&mut self, header: &[&[u8]], body_bytes: usize) {
        let length = header.iter().map(|part| part.len()).sum::<usize>() + body_bytes;
        self.packets.push_bytes(&(length as u32).to_be_bytes());
        header.iter().for_each(|part| self.packets.push_bytes(part));
    }

    /// The fragments of a signal stay together, so that nothing overtakes it.
    fn add(&mut self, flags: Flags, body: &Body<'_>) {
        use header::*;
        self.signals_sent += 1;
        let (total, first) = (body.encoded.len(), body.control_bytes + FRAGMENT_BYTES);
        if total <= first || !flags.has(Flags::FRAGMENTS) {
            let has_header = flags.has(Flags::FRAGMENTS);
            let header: &[u8] =
                if has_header { &[VERSION, WHOLE, NO_CACHED_ATOMS] } else { &[PASS_THROUGH] };
            self.start_packet(&[header], total);
            return body.encoded.pieces().for_each(|piece| self.packets.push(piece));
        }
        let sequence = self.signals_sent.to_be_bytes();
        let mut fragment = (total - first).div_ceil(FRAGMENT_BYTES) as u64 + 1;
        let (kind, number) = ([VERSION, FIRST_FRAGMENT], fragment.to_be_bytes());
        self.start_packet(&[&kind, &sequence, &number, &[NO_CACHED_ATOMS]], first);
        let (mut room, mut left) = (first, total);
        for piece in body.encoded.pieces() {
            let mut done = 0;
            while done < piece.len() {
                if room == 0 {
                    (fragment, room) = (fragment - 1, left.min(FRAGMENT_BYTES));
                    let (kind, number) = ([VERSION, NEXT_FRAGMENT], fragment.to_be_bytes());
                    self.start_packet(&[&kind, &sequence, &number], room);
                }
                let count = room.min(piece.len() - done);
                self.packets.push_part(piece, done..done + count);
                (done, room, left) = (done + count, room - count, left - count);
            }
        }
    }

    /// Encodes what was sent during the handshake.
    pub fn start(&mut self, flags: Flags) {
        self.early_bytes = 0;
        for (control, payload) in std::mem::take(&mut self.early) {
            foreign_reader!(reader);
            let control = reader.read(control.term()).as_tuple().unwrap_or_default();
            let payload = payload.as_ref().map(|payload| reader.read(payload.term()));
            // A term that is too large for the peer is lost, since its sender has gone on.
            if let Ok(Some(body)) = encode(flags, control, payload) {
                self.add(flags, &body);
            }
        }
    }
}

impl Connection {
    /// Queues a signal that has no sender to hold back.
    pub fn post<'h>(&self, control: &[Term<'h>], payload: Option<Term<'h>>) {
        // An exit reason of gigabytes fails, and then only the loss of the connection can tell the
        // peer. The caller may hold the locks which that takes.
        if self.enqueue(None, control, payload).is_err() {
            let connection = nodes::find(self.node).filter(|it| it.id == self.id);
            scheduler::spawn_urgent(move || _ = connection.inspect(|it| it.cut(atom!("killed"))));
        }
    }

    /// Queues a signal, and suspends the running process if too much is queued.
    pub fn send<'h>(
        &self,
        sender: Env<'_>,
        control: &[Term<'h>],
        payload: Option<Term<'h>>,
    ) -> Result<(), Failure<'static>> {
        self.enqueue(Some(sender), control, payload)
    }

    /// As [`Connection::send`], if there is a sender.
    pub fn enqueue<'h>(
        &self,
        sender: Option<Env<'_>>,
        control: &[Term<'h>],
        payload: Option<Term<'h>>,
    ) -> Result<(), Failure<'static>> {
        let flags = self.flags();
        let body = flags.map(|flags| encode(flags, control, payload)).transpose()?.flatten();
        let mut output = self.output.lock();
        match (flags, body) {
            _ if output.is_closed => return Ok(()),
            (Some(flags), Some(body)) => output.add(flags, &body),
            (Some(_), None) => return Ok(()),
            (None, _) if self.flags().is_some() => {
                drop(output);
                return self.enqueue(sender, control, payload);
            }
            (None, _) => {
                scratch_heap!(heap);
                let signal = (OwnedTerm::new(heap.tuple(control)), payload.map(OwnedTerm::new));
                let words = signal.0.words() + signal.1.as_ref().map_or(0, OwnedTerm::words);
                output.early_bytes += words * WORD_BYTES;
                output.early.push(signal);
            }
        }
        let held = sender.filter(|sender| output.is_full() && !options::of(*sender).async_dist);
        output.suspended.extend(held.map(Env::pid));
        let listener = output.listener.take();
        drop(output);
        listener.into_iter().for_each(notify);
        if let Some(sender) = held {
            remote::suspend(sender);
            let controller = self.channel().map_or(atom!("undefined"), |it| it.controller.term());
            system_monitor::note_busy_connection(sender, controller);
        }
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        let output = self.output.lock();
        output.is_full() || !output.suspended.is_empty()
    }

    /// Sends the process `dist_data` once, as soon as there is something to take.
    pub fn notify_when_ready(&self, listener: Pid) {
        let mut output = self.output.lock();
        if output.packets.is_empty() {
            output.listener = Some(listener);
        } else {
            drop(output);
            notify(listener);
        }
    }

    pub fn take_packets(&self) -> WriteQueue {
        std::mem::take(&mut self.output.lock().packets)
    }

    /// The next packet without its prefix: its length, and its bytes as a list of binaries.
    pub fn take_packet<'p>(&self, heap: Heap<'p>) -> Option<(usize, Term<'p>)> {
        let packets = &mut self.output.lock().packets;
        let length = u32::from_be_bytes(packets.take_array::<PREFIX>()?) as usize;
        Some((length, packets.take_binaries(heap, length)))
    }

    /// Lets the senders go on, unless there is still no room.
    pub fn resume_senders(&self) {
        let mut output = self.output.lock();
        let resumed = if output.is_full() { vec![] } else { std::mem::take(&mut output.suspended) };
        drop(output);
        resumed.into_iter().for_each(remote::resume);
    }

    pub fn close_output(&self) {
        let closed = Output { is_closed: true, ..Output::default() };
        let dropped = std::mem::replace(&mut *self.output.lock(), closed);
        dropped.suspended.into_iter().for_each(remote::resume);
    }

    /// How many signals have been sent, and how many bytes wait.
    pub fn output_totals(&self) -> (u64, usize) {
        let output = self.output.lock();
        (output.signals_sent, output.packets.len())
    }
}

fn notify(listener: Pid) {
    actor::send(listener, atom!("dist_data"));
}
