//! MD5, CRC-32 and Adler-32 of iodata.

use joist_term::pace::Pace;
use joist_vm::paced_natives;
use md5::digest::common::hazmat::SerializableState;
use md5::{Digest, Md5};

use crate::prelude::*;
use crate::support::iodata::paced_for_each;

/// What a byte costs, in copied bytes.
const MD5_WEIGHT: usize = 16;
const SUM_WEIGHT: usize = 2;

const ADLER_MODULUS: u64 = 65521;

paced_natives! {
    pure "erlang" "md5" 1 (data) => md5;
    pure "erlang" "md5_update" 2 (context, data) => md5_update;
    pure "erlang" "crc32" 1 (data) =>
        |env, pace, data| crc32(env, pace, Term::small(0), data);
    pure "erlang" "crc32" 2 (sum, data) => crc32;
    pure "erlang" "adler32" 1 (data) =>
        |env, pace, data| adler32(env, pace, Term::small(1), data);
    pure "erlang" "adler32" 2 (sum, data) => adler32;
}

natives! {
    leaf "erlang" "md5_init" 0 => |env| Ok(env.binary(&Md5::new().serialize()));
    leaf "erlang" "md5_final" 1 =>
        |env, context| Ok(env.binary(&md5_context(context).or_badarg()?.finalize()));
    leaf "erlang" "crc32_combine" 3 => crc32_combine;
    leaf "erlang" "adler32_combine" 3 => adler32_combine;
}

fn word(term: Term<'_>) -> Result<u32, Failure<'_>> {
    term.as_integer().or_badarg()
}

fn md5_context(context: Term<'_>) -> Option<Md5> {
    Md5::deserialize(context.as_binary()?.as_ref().try_into().ok()?).ok()
}

async fn md5<'p>(env: Env<'p>, pace: &Pace, data: Term<'p>) -> NativeResult<'p> {
    let mut state = Md5::new();
    paced_for_each(pace, data, MD5_WEIGHT, |bytes| state.update(bytes)).await.or_badarg()?;
    Ok(env.binary(&state.finalize()))
}

async fn md5_update<'p>(
    env: Env<'p>,
    pace: &Pace,
    context: Term<'p>,
    data: Term<'p>,
) -> NativeResult<'p> {
    let mut state = md5_context(context).or_badarg()?;
    paced_for_each(pace, data, MD5_WEIGHT, |bytes| state.update(bytes)).await.or_badarg()?;
    Ok(env.binary(&state.serialize()))
}

async fn crc32<'p>(env: Env<'p>, pace: &Pace, sum: Term<'p>, data: Term<'p>) -> NativeResult<'p> {
    let mut state = crc32fast::Hasher::new_with_initial(word(sum)?);
    paced_for_each(pace, data, SUM_WEIGHT, |bytes| state.update(bytes)).await.or_badarg()?;
    Ok(env.integer(state.finalize()))
}

async fn adler32<'p>(env: Env<'p>, pace: &Pace, sum: Term<'p>, data: Term<'p>) -> NativeResult<'p> {
    let (high, low) = adler_halves(word(sum)?);
    let mut state = adler2::Adler32::from_checksum(adler_join(high, low));
    paced_for_each(pace, data, SUM_WEIGHT, |bytes| state.write_slice(bytes)).await.or_badarg()?;
    Ok(env.integer(state.checksum()))
}

fn adler_halves(sum: u32) -> (u64, u64) {
    ((sum >> 16).into(), (sum & 0xFFFF).into())
}

fn adler_join(high: u64, low: u64) -> u32 {
    ((high % ADLER_MODULUS) << 16 | (low % ADLER_MODULUS)) as u32
}

fn crc32_combine<'p>(
    env: Env<'p>,
    first: Term<'p>,
    second: Term<'p>,
    size: Term<'p>,
) -> NativeResult<'p> {
    let mut state = crc32fast::Hasher::new_with_initial(word(first)?);
    state.combine(&crc32fast::Hasher::new_with_initial_len(0, word(size)?.into()));
    Ok(env.integer(state.finalize() ^ word(second)?))
}

fn adler32_combine<'p>(
    env: Env<'p>,
    first: Term<'p>,
    second: Term<'p>,
    size: Term<'p>,
) -> NativeResult<'p> {
    let (first_high, first_low) = adler_halves(word(first)?);
    let (second_high, second_low) = adler_halves(word(second)?);
    // Each sum of bytes starts at one, which must count only once.
    let carried = first_low + ADLER_MODULUS - 1;
    Ok(match u64::from(word(size)?) {
        0 => first,
        size => {
            env.integer(adler_join(first_high + second_high + size * carried, carried + second_low))
        }
    })
}
