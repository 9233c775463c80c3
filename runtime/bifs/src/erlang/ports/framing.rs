//! Splits a port's input into messages for its owner.

use joist_vm::actor::port::Port;

use super::settings::{Delivery, Framing};
use crate::prelude::*;
use crate::support::io_totals;
use crate::support::packet::{Format, Length, Limits};
use crate::support::ports::report;
use crate::support::read_queue::{ReadQueue, payload};

pub struct Framer {
    pub queue: ReadQueue,
    pub received: u64,
    port: Port,
    delivery: Delivery,
}

impl Framing {
    /// How many bytes of length precede what is written.
    pub fn prefix(self) -> usize {
        if let Self::Packet(size) = self { size } else { 0 }
    }
}

impl Framer {
    pub fn new(port: Port, delivery: Delivery) -> Self {
        Self { queue: ReadQueue::default(), received: 0, port, delivery }
    }

    /// Delivers every whole message in the queue.
    pub fn deliver(&mut self) {
        while let Some(length) = self.deliver_first() {
            self.queue.consume(length);
        }
    }

    /// Gives the number of bytes that the message used.
    fn deliver_first(&mut self) -> Option<usize> {
        let bytes = self.queue.bytes();
        let (tag, body, length) = match self.delivery.framing {
            _ if bytes.is_empty() => return None,
            Framing::Stream => (None, bytes, bytes.len()),
            Framing::Packet(size) => {
                let limits = Limits { packet_size: 0, line_length: 0, delimiter: 0 };
                let Length::Known(length) = Format::Prefixed(size).length(bytes, &limits) else {
                    return None;
                };
                (None, bytes.get(size..length)?, length)
            }
            Framing::Line(limit) => {
                let (tag, body, length) = first_line(bytes, limit)?;
                (Some(tag), body, length)
            }
        };
        self.send(tag, body);
        self.received += body.len() as u64;
        io_totals::INPUT.add(body.len());
        Some(length)
    }

    fn send(&self, tag: Option<Atom>, body: &[u8]) {
        report(self.port, |heap| {
            let body = payload(heap, body, self.delivery.is_binary);
            let data = tag.map_or(body, |tag| heap.tuple(&[tag, body]));
            heap.tuple(&[atom!("data"), data])
        });
    }

    /// Handles the end of the input, and returns whether the port must now close.
    pub fn finish(&mut self) -> bool {
        let rest = std::mem::take(&mut self.queue);
        if let Framing::Line(limit) = self.delivery.framing {
            rest.bytes().chunks(limit).for_each(|part| self.send(Some(atom!("noeol")), part));
        }
        if self.delivery.stays_open_at_eof {
            report(self.port, |_| atom!("eof"));
        }
        !self.delivery.stays_open_at_eof
    }
}

/// The first line, or a part of it that fills the limit. A full part waits for more input, since
/// the line's end may come next.
fn first_line(bytes: &[u8], limit: usize) -> Option<(Atom, &[u8], usize)> {
    let window = &bytes[..bytes.len().min(limit + 2)];
    let end = memchr::memchr(b'\n', window);
    let line = &window[..end.unwrap_or(window.len())];
    let line = line.strip_suffix(b"\r").unwrap_or(line);
    if line.len() > limit {
        return Some((atom!("noeol"), &line[..limit], limit));
    }
    Some((atom!("eol"), line, end? + 1))
}
