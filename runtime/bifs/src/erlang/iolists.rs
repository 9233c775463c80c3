//! The natives that measure and flatten iolists.

use joist_abi::bits::MAX_HEAP_BYTES;
use joist_term::BinaryBuilder;
use joist_term::field::Writer;
use joist_term::pace::Pace;
use joist_vm::paced_natives;

use crate::prelude::*;
use crate::support::byte_buffer::ByteBuffer;
use crate::support::iodata;
use crate::support::iodata::{Flow, Piece, Walk};

/// A binary up to this size is joined with its neighbours as soon as it is met.
const MAX_JOINED_BYTES: usize = 8 * MAX_HEAP_BYTES;

paced_natives! {
    pure "erlang" "iolist_size" 1 (data) => size;
    pure "erlang" "iolist_to_binary" 1 (data) =>
        |env, pace, data| flatten(env, pace, data, true);
    pure "erlang" "list_to_binary" 1 (list) =>
        |env, pace, list| flatten(env, pace, list, false);
    pure "erlang" "iolist_to_iovec" 1 (data) => to_vector;
}

natives! {
    leaf "erlang" "list_to_bitstring" 1 => list_to_bitstring;
}

async fn size<'p>(env: Env<'p>, pace: &Pace, data: Term<'p>) -> NativeResult<'p> {
    let (mut walk, mut size) = (Walk::new(data), 0u64);
    while !walk.is_done() {
        pace.spend(walk.measure(&mut size).or_badarg()?).await;
    }
    Ok(env.integer(size))
}

pub async fn flatten<'p>(
    env: Env<'p>,
    pace: &Pace,
    data: Term<'p>,
    accepts_binary: bool,
) -> NativeResult<'p> {
    let sole = match data.as_cons() {
        Some((head, tail)) if tail.is_nil() => head,
        _ if data.is_list() || accepts_binary => data,
        _ => return Err(Failure::Badarg),
    };
    if sole.is_binary() {
        return Ok(sole);
    }
    // Walking costs more than copying, so the data is walked once and short pieces are buffered.
    let mut short = ByteBuffer::new();
    let (mut walk, mut long, mut long_size) = (Walk::new(data), Vec::new(), 0usize);
    while !walk.is_done() {
        pace.note(walk.take_short(&mut short));
        let steps = walk.advance(|piece| {
            match piece {
                Piece::Bits(binary, bits) if bits.length > 8 * MAX_JOINED_BYTES => {
                    long.push((short.bytes().len(), binary));
                    long_size = long_size.saturating_add(piece.size()?);
                }
                _ => piece.with_bytes(|bytes| short.extend(bytes))?,
            }
            Some(Flow::Pause)
        });
        pace.spend(steps.or_badarg()?).await;
    }
    let short = short.bytes();
    let size = long_size.saturating_add(short.len());
    pace.before_allocating(size).await;
    let (mut binary, mut copied) = (BinaryBuilder::new(env.heap(), size), 0);
    for (position, piece) in long {
        binary.push(&short[std::mem::replace(&mut copied, position)..position]);
        iodata::paced_for_each(pace, piece, 1, |bytes| binary.push(bytes)).await.or_badarg()?;
    }
    binary.push(&short[copied..]);
    Ok(binary.finish())
}

async fn to_vector<'p>(env: Env<'p>, pace: &Pace, data: Term<'p>) -> NativeResult<'p> {
    let (mut walk, mut vector, mut joined) =
        (Walk::new(data), ListBuilder::new(env.heap()), Vec::new());
    while !walk.is_done() {
        let steps = walk.advance(|piece| {
            match piece {
                Piece::Bits(binary, bits) if piece.size()? > MAX_JOINED_BYTES => {
                    vector.extend((!joined.is_empty()).then(|| env.binary(&joined)));
                    joined.clear();
                    vector.push(if bits.offset == 0 { binary } else { env.bits(bits) });
                }
                _ => piece.with_bytes(|bytes| joined.extend_from_slice(bytes))?,
            }
            Some(Flow::Continue)
        });
        pace.spend(steps.or_badarg()?).await;
    }
    vector.extend((!joined.is_empty()).then(|| env.binary(&joined)));
    Ok(vector.finish())
}

fn list_to_bitstring<'p>(env: Env<'p>, list: Term<'p>) -> NativeResult<'p> {
    let mut length = 0usize;
    let walked = iodata::for_each_piece(list, |piece| {
        length =
            length.checked_add(if let Piece::Bits(_, bits) = piece { bits.length } else { 8 })?;
        Some(())
    });
    walked.filter(|_| list.is_list()).or_badarg()?;
    env.charge_bytes(length / 8);
    Ok(env.bits_with(length, |bytes| {
        let mut writer = Writer::new(bytes, 0);
        iodata::for_each_piece(list, |piece| {
            match piece {
                Piece::Byte(byte) => writer.put(byte.into(), 8),
                Piece::Bits(_, bits) => writer.put_bits(bits),
            }
            Some(())
        });
    }))
}
