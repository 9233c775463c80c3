//! The natives of `prim_file`: files and folders.
//!
//! A short operation on a regular file is over sooner than a thread can be woken, so it runs on
//! the scheduler. Whatever may wait for a device, a peer or much data runs on a blocking thread.

pub mod handle;
mod info;
mod names;
mod owner;
mod paths;

use std::path::PathBuf;

use joist_sys::os_string;
use joist_vm::scheduler;

use crate::prelude::*;
use crate::support::io_limits::CALL_REDUCTIONS;

async fn run<T: Send + 'static>(
    env: Env<'_>,
    is_quick: bool,
    job: impl FnOnce() -> T + Send + 'static,
) -> T {
    if is_quick {
        env.work(CALL_REDUCTIONS).await;
        job()
    } else {
        scheduler::run_blocking(env, job).await
    }
}

/// A name that `prim_file:internal_name2native/1` has encoded.
fn path<'p>(name: Term<'_>) -> Result<PathBuf, Failure<'p>> {
    Ok(os_string::from_bytes(name.as_binary().or_badarg()?.into_owned()).into())
}

/// What was read. A lot of it stays where it is, and so is never in memory twice.
fn into_binary(env: Env<'_>, mut bytes: Vec<u8>) -> Term<'_> {
    const MAX_COPIED: usize = 16 << 20;
    if bytes.len() <= MAX_COPIED {
        return env.binary(&bytes);
    }
    bytes.shrink_to(bytes.len() + joist_term::WORD_BYTES);
    env.adopted_binary(bytes)
}
