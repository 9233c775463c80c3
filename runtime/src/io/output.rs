//! Standard output and standard error. Nothing is buffered: when a write returns, the system has
//! the bytes, and they survive any end of the program.

use std::os::fd::{BorrowedFd, IntoRawFd};
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::stdio::{stderr, stdin, stdout};

use super::signals;
use super::writer::{Outcome, Writer};
use crate::actor::answer;
use crate::prelude::*;

/// The status of a program whose standard output could not be written.
const FAILED_STATUS: i32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

impl Stream {
    pub fn descriptor(self) -> BorrowedFd<'static> {
        match self {
            Self::Output => stdout(),
            Self::Error => stderr(),
        }
    }

    pub fn writer(self) -> &'static Arc<Writer> {
        static WRITERS: [OnceLock<Arc<Writer>>; 2] = [const { OnceLock::new() }; 2];
        WRITERS[self as usize].get_or_init(|| Writer::new(self.descriptor()))
    }

    /// Holds up only the process, if the reader is slow.
    pub async fn write(self, process: &Process, bytes: &[u8]) -> Outcome {
        let mut pending = None;
        let at_once = self.writer().write(bytes, |_| {
            let (reply, answer) = answer::channel(process);
            pending = Some(answer);
            Box::new(|outcome| reply.send(outcome))
        });
        let outcome = match pending {
            Some(answer) => answer.await,
            None => at_once,
        };
        self.check(outcome.expect("every write has an outcome"))
    }

    /// Holds up the thread, if the reader is slow.
    pub fn write_now(self, bytes: &[u8]) {
        let done = Arc::new((Mutex::new(None), Condvar::new()));
        let told = done.clone();
        let tell = move |outcome| {
            *told.0.lock() = Some(outcome);
            told.1.notify_one();
        };
        let outcome = self.writer().write(bytes, |_| Box::new(tell)).or_else(|| {
            let mut outcome = done.0.lock();
            done.1.wait_while(&mut outcome, |outcome| outcome.is_none());
            *outcome
        });
        // The callers have nobody to tell.
        let _ = outcome.map(|outcome| self.check(outcome));
    }

    /// If standard output has lost its reader the program ends as SIGPIPE ends one, and if it fails
    /// otherwise the program ends with a message. A library leaves its host's life alone.
    fn check(self, outcome: Outcome) -> Outcome {
        match (self, outcome) {
            // A failure of standard error has nowhere to be reported.
            (Self::Error, _) | (_, Ok(())) => Ok(()),
            _ if signals::belong_to_host() => outcome,
            (_, Err(Errno::PIPE)) => signals::die_by(libc::SIGPIPE),
            (_, Err(error)) => {
                Self::Error
                    .write_now(format!("cannot write to standard output: {error}\n").as_bytes());
                crate::scheduler::halt(FAILED_STATUS)
            }
        }
    }
}

/// Opens `/dev/null` in the place of each standard stream that is closed. Otherwise the first file
/// that the program opens would take its number, and get what is printed.
pub fn fill_closed_streams() {
    let mut streams =
        [stdin(), stdout(), stderr()].map(|it| PollFd::from_borrowed_fd(it, PollFlags::empty()));
    // If this fails, none is reported closed.
    let _ = poll(&mut streams, Some(&Timespec::default()));
    for _ in streams.iter().filter(|stream| stream.revents().contains(PollFlags::NVAL)) {
        // It takes the lowest free number. Without /dev, a folder does: it refuses every write.
        let null = rustix::fs::open("/dev/null", OFlags::RDWR, Mode::empty());
        let _ = null
            .or_else(|_| rustix::fs::open("/", OFlags::RDONLY, Mode::empty()))
            .map(IntoRawFd::into_raw_fd);
    }
}
