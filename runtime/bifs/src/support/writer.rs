//! Writes to descriptors that other programs share, and that may therefore not be made
//! non-blocking: the standard streams, and those of `{fd, In, Out}` ports.
//!
//! What a descriptor takes at once is written by the caller. The rest goes, in order, to a thread,
//! so that a slow reader delays only the processes that wait for that output.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use joist_sys::Errno;
use joist_sys::descriptor::{AsDescriptor, BorrowedDescriptor, Direction, Kind};
use joist_vm::scheduler;
use parking_lot::{Condvar, Mutex};

use super::io_limits::QUICK_BYTES;
use super::signals::without_sigpipe;

/// How many writers have a thread at work. Its lock also covers the writes that are made at once,
/// since two descriptors may lead to one pipe.
static BUSY: Mutex<usize> = Mutex::new(0);
static ALL_IDLE: Condvar = Condvar::new();

pub type Outcome = Result<(), Errno>;
pub type OnDone = Box<dyn FnOnce(Outcome) + Send>;
type Write = (Vec<u8>, OnDone);

pub struct Writer {
    descriptor: Box<dyn AsDescriptor + Send + Sync>,
    kind: Kind,
    /// Absent while no thread is at work.
    queue: Mutex<Option<VecDeque<Write>>>,
}

impl Writer {
    pub fn new(descriptor: impl AsDescriptor + Send + Sync + 'static) -> Arc<Self> {
        let kind = descriptor.as_descriptor().kind();
        Arc::new(Self { descriptor: Box::new(descriptor), kind, queue: Mutex::new(None) })
    }

    /// Returns the outcome if it is known at once. Otherwise `later` gets the number of bytes left
    /// for the thread, and returns the callback to run once they are written.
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
            if let Err(error) = write_all(self.descriptor.as_descriptor(), part) {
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
        let is_writable = || self.descriptor.as_descriptor().is_ready(Direction::Write);
        match self.kind {
            _ if bytes as u64 > QUICK_BYTES => 0,
            Kind::RegularFile => bytes,
            Kind::Other if busy_writers == 0 && is_writable() => {
                bytes.min(joist_sys::descriptor::PIPE_BUF)
            }
            // A terminal may block on a write however short, whatever `poll` says.
            Kind::Other | Kind::Terminal => 0,
        }
    }

    fn drain(&self) {
        while let Some((bytes, done)) = self.next_or_go_idle() {
            done(write_all(self.descriptor.as_descriptor(), &bytes));
        }
    }

    fn next_or_go_idle(&self) -> Option<Write> {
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

/// Waits until every writer has emptied its queue. Returns `false` if the deadline came first.
pub fn finish(deadline: Option<Instant>) -> bool {
    let (busy, is_busy) = (&mut BUSY.lock(), |busy: &mut usize| *busy > 0);
    match deadline {
        Some(deadline) => _ = ALL_IDLE.wait_while_until(busy, is_busy, deadline),
        None => ALL_IDLE.wait_while(busy, is_busy),
    }
    **busy == 0
}

/// Also waits on a descriptor that another program has made non-blocking.
fn write_all(descriptor: BorrowedDescriptor<'_>, mut bytes: &[u8]) -> Outcome {
    while !bytes.is_empty() {
        match without_sigpipe(|| descriptor.write(bytes)) {
            Ok(count) => bytes = &bytes[count..],
            Err(Errno::EINTR) => {}
            // If the wait fails, the next write reports why.
            Err(Errno::EAGAIN) => _ = descriptor.wait_until_ready(Direction::Write, None),
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
