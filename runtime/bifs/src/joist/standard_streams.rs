//! The natives behind the standard I/O servers: reading, writing and terminal queries.

use joist_sys::Errno;
use joist_sys::descriptor::{BorrowedDescriptor, Direction};
use joist_sys::stdio::stdin;
use joist_vm::scheduler;

use crate::prelude::*;
use crate::support::io_limits::CALL_REDUCTIONS;
use crate::support::output::Stream;
use crate::support::read_queue::READ_SIZE;
use crate::support::{errno, iodata};

natives! {
    task "joist" "write_output" 2 => write_output;
    task "joist" "await_input" 0 => await_input;
    leaf "joist" "read_input" 1 => read_input;
    leaf "joist" "is_terminal" 1 => |_, name| Ok(descriptor(name)?.is_terminal().into());
    leaf "joist" "terminal_size" 1 => terminal_size;
}

fn stream<'p>(name: Term<'_>) -> Result<Stream, Failure<'p>> {
    match name {
        atom!("output") => Ok(Stream::Output),
        atom!("error") => Ok(Stream::Error),
        _ => Err(Failure::Badarg),
    }
}

fn descriptor<'p>(name: Term<'_>) -> Result<BorrowedDescriptor<'static>, Failure<'p>> {
    if name == atom!("input") { Ok(stdin()) } else { Ok(stream(name)?.descriptor()) }
}

async fn write_output<'p>(env: Env<'p>, name: Term<'p>, data: Term<'p>) -> NativeResult<'p> {
    let (stream, bytes) = (stream(name)?, iodata::to_bytes(data).or_badarg()?);
    env.charge(CALL_REDUCTIONS);
    env.charge_bytes(bytes.len());
    Ok(errno::status(env.heap(), stream.write(env, &bytes).await))
}

/// Waiting is apart from reading, so that a wait which nobody needs any more takes no input.
async fn await_input(env: Env<'_>) -> NativeResult<'_> {
    if !stdin().is_ready(Direction::Read) {
        scheduler::run_blocking(env, || stdin().wait_until_ready(Direction::Read, None)).await;
    }
    Ok(atom!("ok"))
}

fn read_input<'p>(env: Env<'p>, limit: Term<'p>) -> NativeResult<'p> {
    let limit = limit.as_usize().filter(|&limit| limit > 0).or_badarg()?;
    let mut bytes = Vec::with_capacity(limit.min(READ_SIZE));
    env.charge(CALL_REDUCTIONS);
    Ok(match stdin().is_ready(Direction::Read).then(|| stdin().read_into_spare(&mut bytes)) {
        Some(Ok(0)) => atom!("eof"),
        None | Some(Ok(_) | Err(Errno::EINTR | Errno::EAGAIN)) => env.binary(&bytes),
        Some(Err(error)) => errno::error(env.heap(), errno::name(&error.into())),
    })
}

/// As on OTP, the terminal on standard input counts first, even if the output goes elsewhere.
fn terminal_size<'p>(env: Env<'p>, name: Term<'p>) -> NativeResult<'p> {
    let output = descriptor(name)?;
    Ok(match stdin().terminal_size().or_else(|| output.terminal_size()) {
        Some((columns, rows)) if columns > 0 => {
            env.tuple(&[env.integer(columns), env.integer(rows)])
        }
        _ => atom!("error"),
    })
}
