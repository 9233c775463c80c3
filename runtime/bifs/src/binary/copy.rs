//! `binary:copy` and `list_to_bin`, which copy bytes into a new binary.

use joist_term::BinaryBuilder;
use joist_term::pace::{CHUNK_BYTES, Pace};
use joist_vm::paced_natives;

use crate::erlang::iolists::flatten;
use crate::prelude::*;

/// A binary shorter than this is first repeated into a chunk, so that each copy moves many bytes.
const SHORT_PIECE: usize = 512;

paced_natives! {
    pure "binary" "copy" 1 (term) =>
        |env, pace, term| copy(env, pace, term, Term::small(1));
    pure "binary" "copy" 2 (term, times) => copy;
    pure "binary" "list_to_bin" 1 (list) =>
        |env, pace, list| flatten(env, pace, list, false);
}

async fn copy<'p>(env: Env<'p>, pace: &Pace, term: Term<'p>, times: Term<'p>) -> NativeResult<'p> {
    let (mut bytes, times) = term.as_binary().zip(times.as_integer::<usize>()).or_badarg()?;
    let size = bytes.len().checked_mul(times).filter(|&size| size <= Term::MAX_SMALL as usize / 8);
    let mut missing = size.ok_or(Failure::SystemLimit)?;
    pace.before_allocating(missing).await;
    let mut copy = BinaryBuilder::new(env.heap(), missing);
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
