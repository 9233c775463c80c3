//! The natives behind the standard I/O servers: reading, writing and terminal queries.

use joist_sys::descriptor::{BorrowedDescriptor, Direction};
use joist_sys::stdio::stdin;
use joist_vm::scheduler;

use crate::prelude::*;
use crate::support::io_limits::CALL_REDUCTIONS;
use crate::support::output::Stream;
use crate::support::read_queue::read_some;
use crate::support::{errno, iodata};

natives! {
    task "joist" "write_output" 2 => write_output;
    task "joist" "read_input" 0 => read_input;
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

async fn read_input(env: Env<'_>) -> NativeResult<'_> {
    let is_ready = stdin().is_ready(Direction::Read);
    let read = || read_some(stdin());
    let bytes = if is_ready { read() } else { scheduler::run_blocking(env, read).await };
    Ok(errno::reply(env.heap(), bytes, |bytes| {
        if bytes.is_empty() { atom!("eof") } else { env.binary(&bytes) }
    }))
}

fn terminal_size<'p>(env: Env<'p>, name: Term<'p>) -> NativeResult<'p> {
    Ok(match descriptor(name)?.terminal_size() {
        Some((columns, rows)) if columns > 0 => {
            env.tuple(&[env.integer(columns), env.integer(rows)])
        }
        _ => atom!("error"),
    })
}
