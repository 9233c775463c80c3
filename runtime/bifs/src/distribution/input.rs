//! Turns the packets of a connection into signals: it joins fragments, and decodes.
//!
//! Whatever is malformed or too large closes the connection, and has no other effect.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use joist_term::heap::Collection;
use joist_term::pace::{Pace, without_yielding};
use joist_vm::actor::{report, request};
use joist_vm::flags;
use joist_vm::native::paced::{self, LongCallFlag};
use rustc_hash::FxHashMap;

use super::connection::Connection;
use super::incoming;
use super::protocol::FRAGMENT_BYTES;
use super::protocol::header::*;
use crate::erlang::external_format::decode;
use crate::prelude::*;

/// The most that a connection's unfinished signals may hold.
const MAX_BYTES: usize = i32::MAX as usize;
/// Under `--max-memory`, a connection has this share of it for its input, and the same again for
/// the terms of one signal. Delivery copies those.
const SHARE_OF_MEMORY: usize = 8;
/// What the first fragment of a signal can have set aside for the rest, on its word alone.
const MAX_RESERVED: usize = 4 << 20;
/// What an unfinished signal costs besides its bytes.
const OVERHEAD: usize = 128;
/// A full table of atoms ends the program, so no peer may take the last of it.
const SPARE_ATOMS: usize = joist_term::atom::MAX_ATOMS / 8;
/// A longer signal is decoded in steps.
const SHORT: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Input {
    /// The signals whose last fragments have yet to come, by their sequence numbers.
    unfinished: FxHashMap<u64, Unfinished>,
    unfinished_bytes: usize,
}

struct Unfinished {
    bytes: Vec<u8>,
    /// Fragments are numbered downwards, to 1.
    last_fragment: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Malformed,
    TooLarge,
}

fn memory_limit() -> Option<usize> {
    Some(flags::get().max_memory? / SHARE_OF_MEMORY)
}

pub(super) fn check_size(bytes: usize) -> Result<(), Fault> {
    let limit = memory_limit().map_or(MAX_BYTES, |limit| limit.min(MAX_BYTES));
    if bytes <= limit { Ok(()) } else { Err(Fault::TooLarge) }
}

impl Input {
    /// Gives the whole signal with its last fragment.
    fn add_fragment(&mut self, kind: u8, packet: &[u8]) -> Result<Option<Vec<u8>>, Fault> {
        let (&sequence, packet) = packet.split_first_chunk().ok_or(Fault::Malformed)?;
        let (&number, packet) = packet.split_first_chunk().ok_or(Fault::Malformed)?;
        let [sequence, number] = [sequence, number].map(u64::from_be_bytes);
        let (mut entry, data) = match (kind, self.unfinished.entry(sequence), packet) {
            (FIRST_FRAGMENT, Entry::Vacant(entry), [NO_CACHED_ATOMS, data @ ..]) if number > 0 => {
                self.unfinished_bytes += OVERHEAD;
                (entry.insert_entry(Unfinished { bytes: Vec::new(), last_fragment: 0 }), data)
            }
            (NEXT_FRAGMENT, Entry::Occupied(entry), data)
                if number == entry.get().last_fragment - 1 =>
            {
                (entry, data)
            }
            _ => return Err(Fault::Malformed),
        };
        let Unfinished { bytes, last_fragment } = entry.get_mut();
        *last_fragment = number;
        let others = self.unfinished_bytes - bytes.capacity();
        if bytes.capacity() - bytes.len() < data.len() {
            let later = usize::try_from(number - 1).unwrap_or(usize::MAX);
            let expected = later.saturating_mul(data.len().min(FRAGMENT_BYTES));
            check_size(expected.saturating_add(bytes.len() + data.len()))?;
            // The spare bytes let it become a binary where it lies.
            let spare = expected.min(bytes.len().max(MAX_RESERVED)) + OVERHEAD;
            check_size(others + bytes.len() + data.len() + spare)?;
            bytes.reserve_exact(data.len() + spare);
        }
        bytes.extend_from_slice(data);
        self.unfinished_bytes =
            if number == 1 { others - OVERHEAD } else { others + bytes.capacity() };
        Ok((number == 1).then(|| entry.remove().bytes))
    }
}

/// The terms of a signal, encoded.
#[derive(Clone, Copy)]
struct Body<'a, 'h> {
    bytes: &'a [u8],
    /// What precedes each term.
    version: &'static [u8],
    /// A binary that the bytes are a part of, for a large binary among them to share.
    source: Option<Term<'h>>,
}

impl<'h> Body<'_, 'h> {
    async fn term(&mut self, heap: Heap<'h>, pace: &Pace) -> Result<Term<'h>, Fault> {
        let bytes = self.bytes.strip_prefix(self.version).ok_or(Fault::Malformed)?;
        if let Some(limit) = memory_limit().filter(|it| bytes.len() > it / decode::MAX_GROWTH)
            && decode::weigh(pace, bytes).await.ok_or(Fault::Malformed)? > limit
        {
            return Err(Fault::TooLarge);
        }
        let origin = decode::Origin { binary: self.source, spare_atoms: SPARE_ATOMS };
        let decoded = decode::build(heap, pace, bytes, false, origin).await;
        let (term, length) = decoded.ok_or(Fault::Malformed)?;
        self.bytes = &bytes[length..];
        Ok(term)
    }

    /// The control message, and the term that follows it.
    async fn terms(
        mut self,
        heap: Heap<'h>,
        pace: &Pace,
    ) -> Result<(Term<'h>, Option<Term<'h>>), Fault> {
        let control = self.term(heap, pace).await?;
        let payload = if self.bytes.is_empty() { None } else { Some(self.term(heap, pace).await?) };
        self.bytes.is_empty().then_some((control, payload)).ok_or(Fault::Malformed)
    }
}

/// Handles one packet. An empty one is a tick, which only shows that the node is there.
pub(super) async fn receive(
    reader: Env<'_>,
    connection: &Arc<Connection>,
    packet: &[u8],
) -> Result<(), Fault> {
    connection.packets_received.fetch_add(1, Relaxed);
    let (bytes, version): (_, &[u8]) = match packet {
        [] => return Ok(()),
        [VERSION, WHOLE, NO_CACHED_ATOMS, bytes @ ..] => (bytes, &[]),
        [PASS_THROUGH, bytes @ ..] => (bytes, &[VERSION]),
        [VERSION, kind, fragment @ ..] => {
            let whole = connection.input.lock().add_fragment(*kind, fragment)?;
            let Some(whole) = whole.map(|whole| reader.adopted_binary(whole)) else {
                return Ok(());
            };
            let bytes = whole.as_bits().map_or(&[][..], |bits| bits.bytes);
            let body = Body { bytes, version: &[], source: Some(whole) };
            return receive_long(reader, connection, body).await;
        }
        _ => return Err(Fault::Malformed),
    };
    match bytes.len() {
        ..SHORT => receive_short(reader, connection, bytes, version),
        _ => receive_long(reader, connection, Body { bytes, version, source: None }).await,
    }
}

fn receive_short(
    reader: Env<'_>,
    connection: &Arc<Connection>,
    bytes: &[u8],
    version: &'static [u8],
) -> Result<(), Fault> {
    scratch_heap!(heap);
    let (pace, body) = (&Pace::new(), Body { bytes, version, source: None });
    let (control, payload) = without_yielding(pace, body.terms(heap, pace))?;
    incoming::deliver(reader, connection, control, payload).ok_or(Fault::Malformed)
}

async fn receive_long<'p>(
    reader: Env<'p>,
    connection: &Arc<Connection>,
    body: Body<'_, 'p>,
) -> Result<(), Fault> {
    // Otherwise the reader would hold the signal's memory until the next ones have filled its heap.
    request::collect_self(reader, Collection::Minor);
    let (pace, flag) = (&Pace::new(), const { LongCallFlag::of("dist_ctrl_put_data") });
    let (control, payload) =
        paced::run(reader, pace, flag, body.terms(reader.heap(), pace)).await?;
    incoming::deliver(reader, connection, control, payload).ok_or(Fault::Malformed)
}

/// Logs the fault, and closes the connection.
pub(super) fn refuse(reader: Env<'_>, connection: &Connection, fault: Fault) {
    let format = match fault {
        Fault::Malformed => "Closing the connection to ~p, which has sent a malformed signal~n",
        Fault::TooLarge => "Closing the connection to ~p, which has sent too large a signal~n",
    };
    report::log_error(reader, format, &[connection.node]);
    connection.cut(atom!("killed"));
}
