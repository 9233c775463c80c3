//! The natives of `prim_file` and `prim_buffer`.
//!
//! A short operation on a regular file is over sooner than a thread can be woken, so it runs on
//! the scheduler. Whatever may wait for a device, a peer or much data leaves it.

mod buffer;
mod embedded;
mod handle;
mod info;
mod owner;
mod paths;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

pub use self::handle::duplicate;
use crate::prelude::*;
use crate::scheduler;

/// The most bytes that are read or written on a scheduler.
pub const QUICK_BYTES: u64 = 512 << 10;

/// What a system call counts for.
pub const CALL_REDUCTIONS: usize = 200;

async fn run<T: Send + 'static>(
    process: &Process,
    is_quick: bool,
    job: impl FnOnce() -> T + Send + 'static,
) -> T {
    if is_quick {
        process.work(CALL_REDUCTIONS).await;
        job()
    } else {
        scheduler::run_blocking(process, job).await
    }
}

/// A name that `prim_file:internal_name2native/1` has encoded.
fn path<'p>(name: Term<'_>) -> Result<PathBuf, Failure<'p>> {
    Ok(OsString::from_vec(name.as_binary().or_badarg()?.into_owned()).into())
}
