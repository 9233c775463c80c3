//! Standard input. Neither a console nor an inherited pipe can be polled, so a thread makes one
//! blocking read whenever someone waits, and keeps what it gets until that is taken.

use std::io::{self, Read};
use std::mem::MaybeUninit;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::{Kind, read_file};
use crate::Errno;
use crate::os::stdio::Stream;
use crate::os::{console, lock};

const READ_BYTES: usize = 64 << 10;

struct Input {
    /// What the last read gave, less what has been taken. No bytes are the end of the input.
    outcome: Option<Result<Vec<u8>, Errno>>,
    is_wanted: bool,
    has_thread: bool,
}

static INPUT: Mutex<Input> =
    Mutex::new(Input { outcome: None, is_wanted: false, has_thread: false });
static CHANGED: Condvar = Condvar::new();

fn is_regular_file() -> bool {
    matches!(Stream::Input.kind(), Kind::RegularFile)
}

/// Returns whether a read would now give something other than `EAGAIN`.
pub fn wait(timeout: Option<Duration>) -> bool {
    let mut input = lock(&INPUT);
    if is_regular_file() || input.outcome.is_some() {
        return true;
    }
    if !input.has_thread {
        match std::thread::Builder::new().name("input".into()).spawn(serve) {
            Ok(_) => input.has_thread = true,
            Err(error) => input.outcome = Some(Err(Errno::from_io(error))),
        }
    }
    input.is_wanted = input.has_thread;
    CHANGED.notify_all();
    let timeout = timeout.unwrap_or(Duration::MAX);
    let waited = CHANGED.wait_timeout_while(input, timeout, |input| input.is_wanted);
    waited.unwrap_or_else(PoisonError::into_inner).0.outcome.is_some()
}

pub fn read(buffer: &mut [MaybeUninit<u8>]) -> Result<&[u8], Errno> {
    if is_regular_file() {
        return read_file(&Stream::Input.file(), buffer);
    }
    let mut input = lock(&INPUT);
    let bytes = input.outcome.take().ok_or(Errno::EAGAIN)??;
    let (taken, rest) = bytes.split_at(bytes.len().min(buffer.len()));
    input.outcome = (!rest.is_empty()).then(|| Ok(rest.into()));
    Ok(buffer[..taken.len()].write_copy_of_slice(taken))
}

fn serve() {
    loop {
        drop(CHANGED.wait_while(lock(&INPUT), |input| !input.is_wanted));
        let outcome = Some(read_once().map_err(Errno::from_io));
        *lock(&INPUT) = Input { outcome, is_wanted: false, has_thread: true };
        CHANGED.notify_all();
    }
}

fn read_once() -> io::Result<Vec<u8>> {
    if let Kind::Terminal = Stream::Input.kind() {
        return console::read();
    }
    let mut bytes = vec![0; READ_BYTES];
    let count = Stream::Input.file().read(&mut bytes)?;
    bytes.truncate(count);
    Ok(bytes)
}
