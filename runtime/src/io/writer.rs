//! Writes to descriptors that other programs share, and that may therefore not be made
//! non-blocking: the standard streams, and those of `{fd, In, Out}` ports.
//!
//! What a descriptor takes at once is written by the caller. The rest goes, in order, to a thread,
//! so that a reader who pauses holds up only those who wait for that output.

use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::FileType;
use rustix::io::Errno;

use super::file::QUICK_BYTES;
use super::signals::without_sigpipe;
use crate::scheduler;

/// A pipe that is writable at all takes this much without blocking.
const PIPE_ROOM: usize = 4096;

/// How many writers have a thread at work. Its lock also covers the writes that are made at once,
/// since two descriptors may lead to one pipe.
static BUSY: Mutex<usize> = Mutex::new(0);
static ALL_IDLE: Condvar = Condvar::new();

pub type Outcome = Result<(), Errno>;
pub type OnDone = Box<dyn FnOnce(Outcome) + Send>;
type Write = (Vec<u8>, OnDone);

enum Kind {
    File,
    /// It may block on a write however short, whatever `poll` says.
    Terminal,
    Stream,
}

pub struct Writer {
    descriptor: Box<dyn AsFd + Send + Sync>,
    kind: Kind,
    /// Absent while no thread is at work.
    queue: Mutex<Option<VecDeque<Write>>>,
}

impl Writer {
    pub fn new(descriptor: impl AsFd + Send + Sync + 'static) -> Arc<Self> {
        let status = rustix::fs::fstat(&descriptor);
        let kind = match status.map(|status| FileType::from_raw_mode(status.st_mode)) {
            Ok(FileType::RegularFile) => Kind::File,
            Ok(FileType::CharacterDevice) if rustix::termios::isatty(&descriptor) => Kind::Terminal,
            _ => Kind::Stream,
        };
        Arc::new(Self { descriptor: Box::new(descriptor), kind, queue: Mutex::new(None) })
    }

    /// Gives the outcome if it is known at once. Otherwise `later` is told how many bytes are left
    /// for the thread, and gives what that calls when it has written them.
    pub fn write(
        self: &Arc<Self>,
        mut bytes: &[u8],
        later: impl FnOnce(usize) -> OnDone,
    ) -> Option<Outcome> {
        let (mut busy, mut queue) = (BUSY.lock(), self.queue.lock());
        let is_idle = queue.is_none();
        while is_idle
            && !bytes.is_empty()
            && let Some(part) =
                bytes.split_off(..self.room_for(bytes.len(), *busy)).filter(|it| !it.is_empty())
        {
            if let Err(error) = write_all(self.descriptor.as_fd(), part) {
                return Some(Err(error));
            }
        }
        if bytes.is_empty() {
            return Some(Ok(()));
        }
        queue.get_or_insert_default().push_back((bytes.to_vec(), later(bytes.len())));
        *busy += usize::from(is_idle);
        drop((busy, queue));
        if is_idle {
            let this = self.clone();
            scheduler::spawn_urgent(move || this.drain());
        }
        None
    }

    /// How many of these bytes can be written without waiting.
    fn room_for(&self, bytes: usize, busy_writers: usize) -> usize {
        let is_writable = || {
            let mut wanted = [PollFd::new(&self.descriptor, PollFlags::OUT)];
            poll(&mut wanted, Some(&Timespec::default())) == Ok(1)
        };
        match self.kind {
            _ if bytes as u64 > QUICK_BYTES => 0,
            Kind::File => bytes,
            Kind::Stream if busy_writers == 0 && is_writable() => bytes.min(PIPE_ROOM),
            Kind::Stream | Kind::Terminal => 0,
        }
    }

    fn drain(&self) {
        while let Some((bytes, done)) = self.next_or_rest() {
            done(write_all(self.descriptor.as_fd(), &bytes));
        }
    }

    fn next_or_rest(&self) -> Option<Write> {
        let (mut busy, mut queue) = (BUSY.lock(), self.queue.lock());
        let next = queue.as_mut()?.pop_front();
        if next.is_none() {
            *queue = None;
            *busy -= 1;
            ALL_IDLE.notify_all();
        }
        next
    }
}

/// Waits until all that writers have taken is written. Gives `false` if the deadline came first.
pub fn finish(deadline: Option<Instant>) -> bool {
    let (busy, is_busy) = (&mut BUSY.lock(), |busy: &mut usize| *busy > 0);
    match deadline {
        Some(deadline) => _ = ALL_IDLE.wait_while_until(busy, is_busy, deadline),
        None => ALL_IDLE.wait_while(busy, is_busy),
    }
    **busy == 0
}

/// Also waits on a descriptor that another program has made non-blocking.
fn write_all(descriptor: BorrowedFd<'_>, mut bytes: &[u8]) -> Outcome {
    while !bytes.is_empty() {
        match without_sigpipe(|| rustix::io::write(descriptor, bytes)) {
            Ok(count) => bytes = &bytes[count..],
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => wait_until(descriptor, PollFlags::OUT),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

pub fn wait_until(descriptor: BorrowedFd<'_>, ready: PollFlags) {
    // The call that follows meets any error again.
    let _ = poll(&mut [PollFd::from_borrowed_fd(descriptor, ready)], None);
}
