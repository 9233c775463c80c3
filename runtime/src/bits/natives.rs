//! The natives that measure, cut, copy and convert bit strings.

use super::{field, is_little, part, range};
use crate::bits::CHUNK_BYTES;
use crate::number::Integer;
use crate::paced::{Pace, STRETCH, paced_natives};
use crate::prelude::*;
use crate::term::BinaryBuilder;

/// Repeating fewer bytes than this is done on many copies at a time.
const SHORT_PIECE: usize = 512;

natives! {
    leaf "erlang" "bit_size" 1 => bit_size;
    leaf "erlang" "byte_size" 1 => byte_size;
    leaf "erlang" "size" 1 => size;
    leaf "erlang" "binary_part" 2 => part_by_pair;
    leaf "erlang" "binary_part" 3 => binary_part;
    leaf "erlang" "split_binary" 2 => split_binary;

    leaf "binary" "part" 2 => part_by_pair;
    leaf "binary" "part" 3 => binary_part;
    leaf "binary" "at" 2 => |_, term, index| byte_at(term, |_| index.as_usize());
    leaf "binary" "first" 1 => |_, term| byte_at(term, |_| Some(0));
    leaf "binary" "last" 1 => |_, term| byte_at(term, |size| size.checked_sub(1));
    leaf "binary" "referenced_byte_size" 1 =>
        |_, term| Ok(Term::count(term.referenced_bytes().or_badarg()?));
    leaf "binary" "longest_common_prefix" 1 => |process, list| common_length(process, list, false);
    leaf "binary" "longest_common_suffix" 1 => |process, list| common_length(process, list, true);
    leaf "binary" "encode_unsigned" 1 =>
        |process, value| encode_unsigned(process, value, atom!("big"));
    leaf "binary" "encode_unsigned" 2 => encode_unsigned;
    leaf "binary" "decode_unsigned" 1 =>
        |process, term| decode_unsigned(process, term, atom!("big"));
    leaf "binary" "decode_unsigned" 2 => decode_unsigned;
}

paced_natives! {
    pure "erlang" "binary_to_list" 1 (term) =>
        |process, pace, term| to_list(process, pace, binary(term).ok());
    pure "erlang" "binary_to_list" 3 (term, from, to) =>
        |process, pace, term, from, to| to_list(process, pace, between(term, from, to));
    pure "erlang" "bitstring_to_list" 1 (term) =>
        |process, pace, term| to_list(process, pace, bits(term).ok());
    pure "binary" "copy" 1 (term) =>
        |process, pace, term| copy(process, pace, term, Term::small(1));
    pure "binary" "copy" 2 (term, times) => copy;
}

#[inline(always)]
fn bits(term: Term<'_>) -> Result<Bits<'_>, Failure<'_>> {
    term.as_bits().or_badarg()
}

#[inline(always)]
fn binary(term: Term<'_>) -> Result<Bits<'_>, Failure<'_>> {
    term.as_bits().filter(|bits| bits.is_binary()).or_badarg()
}

#[inline]
pub fn bit_size<'p>(_: &'p Process, term: Term<'p>) -> NativeResult<'p> {
    Ok(Term::count(bits(term)?.length))
}

#[inline]
pub fn byte_size<'p>(_: &'p Process, term: Term<'p>) -> NativeResult<'p> {
    Ok(Term::count(bits(term)?.length.div_ceil(8)))
}

#[inline]
pub fn size<'p>(_: &'p Process, term: Term<'p>) -> NativeResult<'p> {
    match term.as_tuple() {
        Some(elements) => Ok(Term::count(elements.len())),
        None => Ok(Term::count(bits(term)?.length / 8)),
    }
}

#[inline(always)]
fn byte_at(term: Term<'_>, index: impl FnOnce(usize) -> Option<usize>) -> NativeResult<'_> {
    let bits = binary(term)?;
    let index = index(bits.length / 8).filter(|&index| index < bits.length / 8).or_badarg()?;
    Ok(Term::count(if bits.offset == 0 { bits.bytes[index] } else { bits.byte(index) }.into()))
}

#[inline]
pub fn binary_part<'p>(
    process: &'p Process,
    term: Term<'p>,
    position: Term<'p>,
    length: Term<'p>,
) -> NativeResult<'p> {
    Ok(part(process, term, range(position, length, binary(term)?.length / 8).or_badarg()?))
}

pub fn part_by_pair<'p>(process: &'p Process, term: Term<'p>, pair: Term<'p>) -> NativeResult<'p> {
    let [position, length] = pair.as_array().or_badarg()?;
    binary_part(process, term, position, length)
}

fn split_binary<'p>(process: &'p Process, term: Term<'p>, position: Term<'p>) -> NativeResult<'p> {
    let length = bits(term)?.length;
    let first = 8 * position.as_usize().filter(|&position| position <= length / 8).or_badarg()?;
    let parts = [process.sub_bits(term, 0, first), process.sub_bits(term, first, length - first)];
    Ok(process.tuple(&parts))
}

/// The bytes at these positions, which count from one, and all between.
fn between<'p>(term: Term<'p>, from: Term<'p>, to: Term<'p>) -> Option<Bits<'p>> {
    let (bits, start, end) = (binary(term).ok()?, from.as_usize()?.checked_sub(1)?, to.as_usize()?);
    (start < end && end <= bits.length / 8).then(|| bits.slice(8 * start, 8 * (end - start)))
}

/// The whole bytes, and then any odd bits as a bit string.
async fn to_list<'p>(heap: &'p Process, pace: &Pace, bits: Option<Bits<'p>>) -> NativeResult<'p> {
    let bits = bits.or_badarg()?;
    let (mut end, odd) = (bits.length / 8, bits.length % 8);
    let mut list = heap.list((odd > 0).then(|| heap.bits(bits.slice(8 * end, odd))));
    while end > 0 {
        let size = end.min(STRETCH);
        pace.spend(size).await;
        end -= size;
        list = heap.byte_list(&bits.slice(8 * end, 8 * size).to_bytes(), list);
    }
    Ok(list)
}

async fn copy<'p>(
    process: &'p Process,
    pace: &Pace,
    term: Term<'p>,
    times: Term<'p>,
) -> NativeResult<'p> {
    let (mut bytes, times) = term.as_binary().zip(times.as_integer::<usize>()).or_badarg()?;
    let size = bytes.len().checked_mul(times).filter(|&size| size <= Term::MAX_SMALL as usize / 8);
    let mut missing = size.ok_or(Failure::SystemLimit)?;
    pace.before_allocating(missing).await;
    let mut copy = BinaryBuilder::new(process, missing);
    if times > 16 && (1..SHORT_PIECE).contains(&bytes.len()) {
        bytes = bytes.repeat(times.min(CHUNK_BYTES / bytes.len())).into();
    }
    while missing > 0 {
        for chunk in bytes[..missing.min(bytes.len())].chunks(CHUNK_BYTES) {
            copy.push(chunk);
            missing -= chunk.len();
            pace.spend_bytes(chunk.len()).await;
        }
    }
    Ok(copy.finish())
}

fn common_length<'p>(process: &'p Process, list: Term<'p>, from_end: bool) -> NativeResult<'p> {
    let binaries = list.to_vec().or_badarg()?;
    let first = binaries.first().and_then(|first| first.as_binary()).or_badarg()?;
    let mut length = first.len();
    for other in &binaries[1..] {
        let other = other.as_binary().or_badarg()?;
        let is_same = |(one, other): &(&u8, &u8)| one == other;
        length = match from_end {
            true => {
                first.iter().rev().zip(other.iter().rev()).take(length).take_while(is_same).count()
            }
            false => first.iter().zip(other.iter()).take(length).take_while(is_same).count(),
        };
        process.charge_bytes(length);
    }
    Ok(Term::count(length))
}

fn encode_unsigned<'p>(process: &'p Process, value: Term<'p>, order: Term<'p>) -> NativeResult<'p> {
    let value = Integer::new(value).filter(|value| !value.negative).or_badarg()?;
    let (length, little) =
        (value.bit_length().max(1).next_multiple_of(8), is_little(order).or_badarg()?);
    Ok(process
        .bits_with(length, |bytes| field::Writer::new(bytes, 0).put_integer(value, length, little)))
}

fn decode_unsigned<'p>(process: &'p Process, term: Term<'p>, order: Term<'p>) -> NativeResult<'p> {
    let (bits, little) = (binary(term)?, is_little(order).or_badarg()?);
    if bits.length <= 64 {
        let field = field::read(bits, bits.length);
        return Ok(process.integer(if little {
            field::from_little(field, bits.length)
        } else {
            field
        }));
    }
    field::read_long(process, bits, little, false).ok_or(Failure::SystemLimit)
}
