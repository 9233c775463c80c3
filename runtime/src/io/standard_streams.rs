//! The natives beneath the standard I/O servers.

use std::os::fd::BorrowedFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::stdio::stdin;

use super::errno;
use super::file::CALL_REDUCTIONS;
use super::output::Stream;
use super::queue::READ_SIZE;
use super::writer;
use crate::prelude::*;
use crate::scheduler;
use crate::support::iodata;

natives! {
    task "joist" "write_output" 2 => write_output;
    task "joist" "read_input" 0 => read_input;
    leaf "joist" "is_terminal" 1 => |_, name| Ok(rustix::termios::isatty(descriptor(name)?).into());
    leaf "joist" "terminal_size" 1 => terminal_size;
}

fn stream<'p>(name: Term<'_>) -> Result<Stream, Failure<'p>> {
    match name {
        atom!("output") => Ok(Stream::Output),
        atom!("error") => Ok(Stream::Error),
        _ => Err(Failure::Badarg),
    }
}

fn descriptor<'p>(name: Term<'_>) -> Result<BorrowedFd<'static>, Failure<'p>> {
    if name == atom!("input") { Ok(stdin()) } else { Ok(stream(name)?.descriptor()) }
}

async fn write_output<'p>(
    process: &'p Process,
    name: Term<'p>,
    data: Term<'p>,
) -> NativeResult<'p> {
    let (stream, bytes) = (stream(name)?, iodata::to_bytes(data).or_badarg()?);
    process.charge(CALL_REDUCTIONS);
    process.charge_bytes(bytes.len());
    Ok(errno::status(process, stream.write(process, &bytes).await))
}

async fn read_input(process: &Process) -> NativeResult<'_> {
    let mut wanted = [PollFd::from_borrowed_fd(stdin(), PollFlags::IN)];
    let is_ready = poll(&mut wanted, Some(&Timespec::default())) == Ok(1);
    let read = || read_some(stdin());
    let bytes = if is_ready { read() } else { scheduler::run_blocking(process, read).await };
    Ok(errno::reply(process, bytes, |bytes| {
        if bytes.is_empty() { atom!("eof") } else { process.binary(&bytes) }
    }))
}

/// Waits for at least a byte, or gives none at the end.
pub fn read_some(descriptor: BorrowedFd<'_>) -> Result<Vec<u8>, Errno> {
    let mut bytes = Vec::with_capacity(READ_SIZE);
    loop {
        match rustix::io::read(descriptor, rustix::buffer::spare_capacity(&mut bytes)) {
            Ok(_) => return Ok(bytes),
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => writer::wait_until(descriptor, PollFlags::IN),
            Err(error) => return Err(error),
        }
    }
}

fn terminal_size<'p>(process: &'p Process, name: Term<'p>) -> NativeResult<'p> {
    Ok(match rustix::termios::tcgetwinsize(descriptor(name)?) {
        Ok(size) if size.ws_col > 0 => {
            process.tuple(&[process.integer(size.ws_col), process.integer(size.ws_row)])
        }
        _ => atom!("error"),
    })
}
