//! The size and the parts of a binary or a bit string, and its conversion to a list.

use joist_term::pace::{Pace, WORK_PER_BREAK};
use joist_vm::paced_natives;

use crate::prelude::*;
use crate::support::binaries::{part, range};

natives! {
    guard "erlang" "bit_size" 1 => bit_size;
    guard "erlang" "byte_size" 1 => byte_size;
    guard "erlang" "size" 1 => size;
    guard "erlang" "binary_part" 2 => part_by_pair;
    guard "erlang" "binary_part" 3 => binary_part;
    leaf "erlang" "split_binary" 2 => split_binary;
}

paced_natives! {
    pure "erlang" "binary_to_list" 1 (term) =>
        |env, pace, term| to_list(env, pace, binary(term).ok());
    pure "erlang" "binary_to_list" 3 (term, from, to) =>
        |env, pace, term, from, to| to_list(env, pace, between(term, from, to));
    pure "erlang" "bitstring_to_list" 1 (term) =>
        |env, pace, term| to_list(env, pace, bits(term).ok());
}

#[inline(always)]
fn bits(term: Term<'_>) -> Result<Bits<'_>, Failure<'_>> {
    term.as_bits().or_badarg()
}

#[inline(always)]
pub fn binary(term: Term<'_>) -> Result<Bits<'_>, Failure<'_>> {
    term.as_bits().filter(|bits| bits.is_binary()).or_badarg()
}

#[inline]
pub fn bit_size<'p>(_: Heap<'p>, term: Term<'p>) -> NativeResult<'p> {
    Ok(Term::count(bits(term)?.length))
}

#[inline]
pub fn byte_size<'p>(_: Heap<'p>, term: Term<'p>) -> NativeResult<'p> {
    Ok(Term::count(bits(term)?.length.div_ceil(8)))
}

#[inline]
pub fn size<'p>(_: Heap<'p>, term: Term<'p>) -> NativeResult<'p> {
    match term.as_tuple() {
        Some(elements) => Ok(Term::count(elements.len())),
        None => Ok(Term::count(bits(term)?.length / 8)),
    }
}

#[inline]
pub fn binary_part<'p>(
    heap: Heap<'p>,
    term: Term<'p>,
    position: Term<'p>,
    length: Term<'p>,
) -> NativeResult<'p> {
    Ok(part(heap, term, range(position, length, binary(term)?.length / 8).or_badarg()?))
}

pub fn part_by_pair<'p>(heap: Heap<'p>, term: Term<'p>, pair: Term<'p>) -> NativeResult<'p> {
    let [position, length] = pair.as_array().or_badarg()?;
    binary_part(heap, term, position, length)
}

fn split_binary<'p>(env: Env<'p>, term: Term<'p>, position: Term<'p>) -> NativeResult<'p> {
    let length = bits(term)?.length;
    let first = 8 * position.as_usize().filter(|&position| position <= length / 8).or_badarg()?;
    let parts = [env.sub_bits(term, 0, first), env.sub_bits(term, first, length - first)];
    Ok(env.tuple(&parts))
}

/// The bytes from `from` to `to` inclusive, counted from one.
fn between<'p>(term: Term<'p>, from: Term<'p>, to: Term<'p>) -> Option<Bits<'p>> {
    let (bits, start, end) = (binary(term).ok()?, from.as_usize()?.checked_sub(1)?, to.as_usize()?);
    (start < end && end <= bits.length / 8).then(|| bits.slice(8 * start, 8 * (end - start)))
}

/// A list of the whole bytes, and then any remaining bits as a bit string.
async fn to_list<'p>(env: Env<'p>, pace: &Pace, bits: Option<Bits<'p>>) -> NativeResult<'p> {
    let bits = bits.or_badarg()?;
    let (mut end, odd) = (bits.length / 8, bits.length % 8);
    let mut list = env.list((odd > 0).then(|| env.bits(bits.slice(8 * end, odd))));
    while end > 0 {
        let size = end.min(WORK_PER_BREAK);
        pace.spend(size).await;
        end -= size;
        list = env.byte_list(&bits.slice(8 * end, 8 * size).to_bytes(), list);
    }
    Ok(list)
}
