//! The external term format: `term_to_binary`, `term_to_iovec`, `external_size` and
//! `binary_to_term`.

mod compress;
pub mod decode;
mod encode;
mod funs;
mod read;
mod size;
mod tag;
#[cfg(test)]
mod tests;

use joist_term::pace::Pace;
use joist_vm::paced_natives;

use self::decode::Origin;
use self::encode::Style;
pub use self::encode::{Encoded, Encoder};
use crate::prelude::*;

const DEFAULT_COMPRESSION: i32 = 6;
/// The version, the tag and the checksum that the `local` form starts with.
const LOCAL_PREFIX: usize = 6;

paced_natives! {
    pure "erlang" "term_to_binary" 1 (term) => |p, pace, term| to_binary(p, pace, term, Term::NIL);
    pure "erlang" "term_to_binary" 2 (term, options) => to_binary;
    pure "erlang" "term_to_iovec" 1 (term) => |p, pace, term| to_iovec(p, pace, term, Term::NIL);
    pure "erlang" "term_to_iovec" 2 (term, options) => to_iovec;
    pure "erlang" "external_size" 1 (term) => |p, pace, term| size(p, pace, term, Term::NIL);
    pure "erlang" "external_size" 2 (term, options) => size;
    pure "erlang" "binary_to_term" 1 (data) => |p, pace, data| to_term(p, pace, data, Term::NIL);
    pure "erlang" "binary_to_term" 2 (data, options) => to_term;
}

#[derive(Clone, Copy)]
struct Options {
    style: Style,
    compression: i32,
}

impl Options {
    fn parse(list: Term<'_>) -> Option<Self> {
        let style =
            Style { minor_version: 2, sorts_maps: false, shares_binaries: false, is_local: false };
        let mut options = Self { style, compression: 0 };
        let mut elements = list.iter();
        for option in elements.by_ref() {
            let pair = option.as_array().and_then(|[name, value]| Some((name, value.as_small()?)));
            match (option, pair) {
                (atom!("compressed"), _) => options.compression = DEFAULT_COMPRESSION,
                (atom!("deterministic"), _) => options.style.sorts_maps = true,
                (atom!("local"), _) => options.style.is_local = true,
                (_, Some((atom!("compressed"), level @ 0..=9))) => options.compression = level as _,
                (_, Some((atom!("minor_version"), version @ 0..=2))) => {
                    options.style.minor_version = version as u8;
                }
                _ => return None,
            }
        }
        let is_consistent = !(options.style.is_local && options.style.sorts_maps);
        (elements.rest().is_nil() && is_consistent).then_some(options)
    }
}

/// Depends on the OS process, so that a `local` encoding from another run is refused.
fn local_checksum(body: &[u8]) -> [u8; 4] {
    (crc32fast::hash(body) ^ std::process::id()).to_be_bytes()
}

async fn encode_with<'p>(
    pace: &Pace,
    term: Term<'p>,
    mut options: Options,
) -> Result<Encoded<'p>, Failure<'p>> {
    options.style.shares_binaries &= !options.style.is_local && options.compression == 0;
    let prefix: &[u8] = if options.style.is_local {
        &[tag::VERSION, tag::LOCAL, 0, 0, 0, 0]
    } else {
        &[tag::VERSION]
    };
    let mut encoded = encode::encode(pace, prefix, term, options.style).await?;
    if options.style.is_local {
        let (prefix, body) = encoded.bytes.split_at_mut(LOCAL_PREFIX);
        prefix[2..].copy_from_slice(&local_checksum(body));
    } else if options.compression > 0
        && let Some(smaller) = compress::pack(pace, &encoded.bytes, options.compression).await
    {
        encoded.bytes = smaller;
    }
    Ok(encoded)
}

async fn to_binary<'p>(
    env: Env<'p>,
    pace: &Pace,
    term: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    Ok(env.binary(&encode_with(pace, term, Options::parse(options).or_badarg()?).await?.bytes))
}

async fn to_iovec<'p>(
    env: Env<'p>,
    pace: &Pace,
    term: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let mut options = Options::parse(options).or_badarg()?;
    options.style.shares_binaries = true;
    let Encoded { bytes, shared, .. } = encode_with(pace, term, options).await?;
    let (mut pieces, mut done) = (ListBuilder::new(env.heap()), 0);
    for (offset, binary) in shared {
        pieces.extend([env.binary(&bytes[done..offset]), binary]);
        done = offset;
    }
    pieces.extend((done < bytes.len()).then(|| env.binary(&bytes[done..])));
    Ok(pieces.finish())
}

async fn size<'p>(
    env: Env<'p>,
    pace: &Pace,
    term: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let mut options = Options::parse(options).or_badarg()?;
    (options.compression, options.style.shares_binaries) = (0, true);
    if options.style.minor_version == 2 && !options.style.is_local {
        return Ok(env.integer(1 + size::size(pace, term, options.style).await?));
    }
    Ok(env.integer(encode_with(pace, term, options).await?.len()))
}

async fn to_term<'p>(
    env: Env<'p>,
    pace: &Pace,
    data: Term<'p>,
    options: Term<'p>,
) -> NativeResult<'p> {
    let known = |option| matches!(option, atom!("safe") | atom!("used"));
    if options.list_length().is_none() || !options.iter().all(known) {
        return Err(Failure::BadargBecause(atom!("badopt")));
    }
    let [safe, wants_used] =
        [atom!("safe"), atom!("used")].map(|name| options.iter().any(|option| option == name));
    let bytes = data.as_binary().or_badarg()?;
    let (term, used) = decode_whole(env.heap(), pace, &bytes, safe).await.or_badarg()?;
    Ok(if wants_used { env.tuple(&[term, env.integer(used)]) } else { term })
}

/// As `term_to_binary/1`, for a caller that cannot yield.
pub fn encode_at_once(term: Term<'_>) -> Option<Vec<u8>> {
    let (pace, options) = (&Pace::new(), Options::parse(Term::NIL)?);
    Some(joist_term::pace::without_yielding(pace, encode_with(pace, term, options)).ok()?.bytes)
}

/// As `binary_to_term/2` with `used`, for a caller that cannot yield.
pub fn decode_at_once<'p>(heap: Heap<'p>, bytes: &[u8], safe: bool) -> Option<(Term<'p>, usize)> {
    let pace = &Pace::new();
    joist_term::pace::without_yielding(pace, decode_whole(heap, pace, bytes, safe))
}

/// Decodes data that the compiler embedded. It leaves zlib out of the executable.
pub fn decode_uncompressed<'p>(heap: Heap<'p>, bytes: &[u8]) -> Option<Term<'p>> {
    let (pace, body) = (&Pace::new(), bytes.strip_prefix(&[tag::VERSION])?);
    Some(
        joist_term::pace::without_yielding(
            pace,
            decode::build(heap, pace, body, false, Origin::default()),
        )?
        .0,
    )
}

/// The term that `bytes` starts with, and how many of them it takes.
async fn decode_whole<'p>(
    heap: Heap<'p>,
    pace: &Pace,
    bytes: &[u8],
    safe: bool,
) -> Option<(Term<'p>, usize)> {
    let unpacked;
    // The body, and either what precedes it or, if it was compressed, the length of the whole.
    let (body, prefix, whole) = match bytes {
        [tag::VERSION, tag::COMPRESSED, ..] => {
            unpacked = compress::unpack(pace, bytes).await?;
            (&unpacked.0[..], 0, Some(unpacked.1))
        }
        [tag::VERSION, tag::LOCAL, a, b, c, d, body @ ..] => {
            let length = decode::measure(pace, body).await?;
            let is_ours = local_checksum(&body[..length]) == [*a, *b, *c, *d];
            is_ours.then_some((body, LOCAL_PREFIX, None))?
        }
        [tag::VERSION, body @ ..] => (body, 1, None),
        _ => return None,
    };
    let (term, length) = decode::build(heap, pace, body, safe, Origin::default()).await?;
    Some((term, whole.unwrap_or(prefix + length)))
}
