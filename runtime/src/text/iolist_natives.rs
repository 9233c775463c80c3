//! The natives that measure and flatten iolists.

use joist_abi::bits::MAX_HEAP_BYTES;

use super::iodata::{self, Flow, Piece, Walk};
use crate::bits::Writer;
use crate::native::paced::{BYTES_PER_REDUCTION, Pace, paced};
use crate::prelude::*;
use crate::term::BinaryBuilder;

/// In an I/O vector, a binary up to this size is joined with its neighbours.
const MAX_JOINED_BYTES: usize = 8 * MAX_HEAP_BYTES;

paced! {
    "erlang" "iolist_size" 1 => |pace, data| size(pace, data);
    "erlang" "iolist_to_binary" 1 => |pace, data| flatten(pace, data, true);
    "erlang" "list_to_binary" 1 => |pace, list| flatten(pace, list, false);
    "binary" "list_to_bin" 1 => |pace, list| flatten(pace, list, false);
    "erlang" "iolist_to_iovec" 1 => |pace, data| to_vector(pace, data);
}

natives! {
    leaf "erlang" "list_to_bitstring" 1 => list_to_bitstring;
}

async fn size<'p>(pace: Pace<'p>, data: Term<'p>) -> NativeResult<'p> {
    Ok(pace.process.integer(iodata::paced_size(pace, data).await.or_badarg()?))
}

async fn flatten<'p>(pace: Pace<'p>, data: Term<'p>, accepts_binary: bool) -> NativeResult<'p> {
    let sole = match data.as_cons() {
        Some((head, tail)) if tail.is_nil() => head,
        _ if data.is_list() || accepts_binary => data,
        _ => return Err(Failure::Badarg),
    };
    if sole.is_binary() {
        return Ok(sole);
    }
    let size = iodata::paced_size(pace, data).await.or_badarg()?;
    let size = usize::try_from(size).map_err(|_| Failure::SystemLimit)?;
    pace.expect_bytes(size).await;
    let mut binary = BinaryBuilder::new(pace.process, size);
    iodata::paced_for_each(pace, data, 1, |bytes| binary.push(bytes)).await.or_badarg()?;
    Ok(binary.finish())
}

async fn to_vector<'p>(pace: Pace<'p>, data: Term<'p>) -> NativeResult<'p> {
    let process = pace.process;
    let (mut walk, mut vector, mut joined) =
        (Walk::new(data), ListBuilder::new(process), Vec::new());
    while !walk.is_done() {
        let reductions = walk.advance(|piece| {
            match piece {
                Piece::Bits(binary, bits) if piece.size()? > MAX_JOINED_BYTES => {
                    vector.extend((!joined.is_empty()).then(|| process.binary(&joined)));
                    joined.clear();
                    vector.push(if bits.offset == 0 { binary } else { process.bits(bits) });
                }
                _ => piece.with_bytes(|bytes| joined.extend_from_slice(bytes))?,
            }
            Some(Flow::Continue)
        });
        pace.work(reductions.or_badarg()?).await;
    }
    vector.extend((!joined.is_empty()).then(|| process.binary(&joined)));
    Ok(vector.finish())
}

fn list_to_bitstring<'p>(process: &'p Process, list: Term<'p>) -> NativeResult<'p> {
    let mut length = 0usize;
    let reductions = iodata::for_each_piece(list, |piece| {
        length =
            length.checked_add(if let Piece::Bits(_, bits) = piece { bits.length } else { 8 })?;
        Some(())
    });
    let reductions = reductions.filter(|_| list.is_list()).or_badarg()?;
    process.charge(reductions + length / 8 / BYTES_PER_REDUCTION);
    Ok(process.bits_with(length, |bytes| {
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
