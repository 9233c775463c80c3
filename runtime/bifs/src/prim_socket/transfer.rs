//! Sending and receiving.

use std::cell::RefCell;
use std::io::IoSlice;

use joist_sys::net::{MAX_SLICES, Received};

use super::endpoint::{CLOSED, Lane, State, Turn};
use super::{address, endpoint, reason};
use crate::prelude::*;
use crate::prim_file::handle::file_of;
use crate::support::errno;
use crate::support::signals::without_sigpipe;

/// A read that asks for more gets its own buffer, which becomes the binary.
const SHARED_BUFFER_BYTES: usize = 1 << 16;
/// How much of a file one call sends.
const FILE_PIECE_BYTES: usize = 1 << 18;

natives! {
    leaf "joist" "endpoint_send" 6 => send;
    leaf "joist" "endpoint_send_file" 5 => send_file;
    leaf "joist" "endpoint_receive" 5 => receive;
}

fn send<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    list: Term<'p>,
    to: Term<'p>,
    controls: Term<'p>,
    flags: Term<'p>,
    handle: Term<'p>,
) -> NativeResult<'p> {
    let invalid = |what| env.tuple(&[atom!("invalid"), what]);
    let mut items = list.iter();
    let parts: Option<Vec<_>> = items.by_ref().take(MAX_SLICES).map(Term::as_binary).collect();
    let Some(parts) = parts.filter(|_| items.rest().is_list()) else {
        return Ok(invalid(atom!("iov")));
    };
    let Some(controls) = address::parse_controls(controls) else {
        return Ok(invalid(atom!("ctrl")));
    };
    let (target, flags) = (address::parse(to), flags.as_integer().or_badarg()?);
    if target.is_none() && to != atom!("none") {
        return Ok(invalid(atom!("addr")));
    }
    let slices: Vec<_> = parts.iter().map(|part| IoSlice::new(part)).collect();
    let (size, is_all) = (parts.iter().map(|part| part.len()).sum(), items.rest().is_nil());
    endpoint(socket)?.take_turn(env, (Lane::Write, handle), |state, socket| {
        // A datagram cannot go in several calls.
        if !is_all && !state.is_stream {
            return Ok(Turn::Over(invalid(atom!("iov"))));
        }
        let send = || socket.send_message(&slices, target.as_ref(), &controls, flags);
        let count = without_sigpipe(send).map_err(reason)?;
        env.charge(count / 1024);
        state.counters[Lane::Write as usize].add(count, count == size && is_all);
        let tagged = |tag| env.tuple(&[tag, Term::count(count)]);
        Ok(match count == size {
            true if is_all => Turn::Over(atom!("ok")),
            true => Turn::Kept(tagged(atom!("iov"))),
            false if state.is_stream => Turn::Waiting(tagged(atom!("select"))),
            false => Turn::Over(tagged(atom!("ok"))),
        })
    })
}

/// Sends one piece. The file is `same` once a call has sent some of it, and a count of 0 is for all.
fn send_file<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    file: Term<'p>,
    offset: Term<'p>,
    count: Term<'p>,
    handle: Term<'p>,
) -> NativeResult<'p> {
    let (offset, count) = offset.as_integer().zip(count.as_integer::<u64>()).or_badarg()?;
    let given = (file != atom!("same")).then(|| file_of(file)).transpose()?;
    endpoint(socket)?.take_turn(env, (Lane::Write, handle), |state, socket| {
        if let Some(given) = given {
            state.file = Some(given.map_err(reason)?);
        }
        let file = state.file.clone().ok_or(atom!("einval"))?;
        let most = if count == 0 { u64::MAX } else { count };
        let mut piece = vec![0; most.min(FILE_PIECE_BYTES as u64) as usize];
        let size = joist_sys::fs::read_at(&file, &mut piece, offset).map_err(reason)?;
        let sent = without_sigpipe(|| socket.send(&piece[..size])).map_err(reason)?;
        let is_done = sent as u64 == most || sent == size && size < piece.len();
        state.counters[Lane::Write as usize].add(sent, is_done);
        env.charge(sent / 1024);
        if !is_done {
            return Ok(Turn::Waiting(env.tuple(&[atom!("select"), Term::count(sent)])));
        }
        state.file = None;
        Ok(Turn::Over(errno::ok(env.heap(), Term::count(sent))))
    })
}

/// The default size of a read, and how many full ones in a row make one result.
fn buffer_settings(state: &State) -> Option<[usize; 2]> {
    state.setting(atom!("rcvbuf"))?.inspect(|setting| {
        let [count, size] = setting.as_array().unwrap_or([Term::small(0), setting]);
        Some([size.as_usize()?, count.as_usize()?])
    })
}

fn with_buffer<R>(size: usize, action: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    thread_local!(static SHARED: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
    if size > SHARED_BUFFER_BYTES {
        return action(&mut Vec::new());
    }
    SHARED.with_borrow_mut(|buffer| {
        buffer.clear();
        action(buffer)
    })
}

/// With `none` for the size of the ancillary data, the result is only the data, which a stream
/// gives in as many calls as `length` takes. Otherwise it is `{Data, Sender, Flags, Controls}`.
fn receive<'p>(
    env: Env<'p>,
    socket: Term<'p>,
    length: Term<'p>,
    control_bytes: Term<'p>,
    flags: Term<'p>,
    handle: Term<'p>,
) -> NativeResult<'p> {
    let (length, flags) = length.as_usize().zip(flags.as_integer()).or_badarg()?;
    let (control_bytes, may_wait) = (control_bytes.as_usize(), handle != atom!("zero"));
    endpoint(socket)?.take_turn(env, (Lane::Read, handle), |state, socket| {
        let [default, most_reads] = buffer_settings(state).ok_or(atom!("einval"))?;
        let size = if length == 0 { default } else { length };
        let full_reads = std::mem::take(&mut state.full_reads) + 1;
        let (received, data, count) = with_buffer(size, |buffer| {
            let received =
                socket.receive_message((buffer, size), control_bytes.unwrap_or(0), flags);
            let (received, count) = (received.map_err(reason)?, buffer.len());
            let data = match count > SHARED_BUFFER_BYTES {
                true => env.adopted_binary(std::mem::take(buffer)),
                false => env.binary(buffer),
            };
            Ok::<_, Atom>((received, data, count))
        })?;
        if count == 0 && state.is_stream && received.controls.is_empty() {
            return Err(CLOSED);
        }
        let is_piece = state.is_stream && control_bytes.is_none();
        let is_short = is_piece && count < length;
        let has_more = is_piece && length == 0 && count == size && full_reads < most_reads;
        state.counters[Lane::Read as usize].add(count, !(has_more || is_short && may_wait));
        let result =
            if control_bytes.is_some() { message(env.heap(), data, received) } else { data };
        let tagged = |tag| env.tuple(&[tag, result]);
        Ok(if has_more {
            state.full_reads = full_reads;
            Turn::Kept(tagged(atom!("more")))
        } else if is_short && may_wait {
            Turn::Waiting(tagged(atom!("select")))
        } else if is_short {
            Turn::Over(tagged(atom!("timeout")))
        } else if may_wait && state.is_set(atom!("select_read")) {
            Turn::Waiting(tagged(atom!("select_read")))
        } else {
            Turn::Over(tagged(atom!("ok")))
        })
    })
}

fn message<'p>(heap: Heap<'p>, data: Term<'p>, received: Received) -> Term<'p> {
    let sender = received.sender.map_or(atom!("undefined"), |it| address::term(heap, &it));
    let controls = address::controls_term(heap, &received.controls);
    heap.tuple(&[data, sender, heap.integer(received.flags), controls])
}
