//! The buffer in front of standard output and standard error.
//!
//! Everything goes through one queue, so the two streams keep their order. Whoever writes holds
//! `WRITING` and swaps the queue out, so that a slow reader never holds up those who only append.

use std::os::fd::BorrowedFd;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::FileType;
use rustix::io::Errno;

/// How much standard output may wait.
const CAPACITY: usize = 64 << 10;

/// A pipe that is writable at all takes this much without blocking.
const PIPE_ROOM: usize = 4096;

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
            Self::Output => rustix::stdio::stdout(),
            Self::Error => rustix::stdio::stderr(),
        }
    }
}

/// When an append must be flushed.
pub enum Urgency {
    /// An earlier append has arranged for it.
    Arranged,
    Soon,
    Now,
}

struct Queue {
    bytes: Vec<u8>,
    /// Each stretch of `bytes` that is for one stream, by its end.
    runs: Vec<(Stream, usize)>,
}

impl Queue {
    const fn new() -> Self {
        Self { bytes: Vec::new(), runs: Vec::new() }
    }
}

static WAITING: Mutex<Queue> = Mutex::new(Queue::new());
static WRITING: Mutex<Queue> = Mutex::new(Queue::new());
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

pub fn append(stream: Stream, bytes: &[u8]) -> Urgency {
    static IS_TERMINAL: LazyLock<bool> =
        LazyLock::new(|| rustix::termios::isatty(Stream::Output.descriptor()));
    let mut queue = WAITING.lock();
    let was_empty = queue.runs.is_empty();
    queue.bytes.extend_from_slice(bytes);
    let end = queue.bytes.len();
    match queue.runs.last_mut() {
        Some((last, last_end)) if *last == stream => *last_end = end,
        _ => queue.runs.push((stream, end)),
    }
    if stream == Stream::Error || end >= CAPACITY || *IS_TERMINAL {
        Urgency::Now
    } else if was_empty {
        Urgency::Soon
    } else {
        Urgency::Arranged
    }
}

pub fn write_now(stream: Stream, bytes: &[u8]) {
    append(stream, bytes);
    flush();
}

/// Whether a flush could have to wait for a reader, or for another flush.
pub fn may_block() -> bool {
    let queue = WAITING.lock();
    let takes = |&(stream, _): &(Stream, usize)| {
        let descriptor = stream.descriptor();
        let mut wanted = [PollFd::from_borrowed_fd(descriptor, PollFlags::OUT)];
        queue.bytes.len() <= PIPE_ROOM && poll(&mut wanted, Some(&Timespec::default())) == Ok(1)
            || rustix::fs::fstat(descriptor)
                .is_ok_and(|status| FileType::from_raw_mode(status.st_mode).is_file())
    };
    WRITING.is_locked() || !queue.runs.iter().all(takes)
}

/// Writes all that waits. It runs when memory is refused, so it must not allocate.
///
/// If standard output has lost its reader the program ends as SIGPIPE ends one, and if it fails
/// otherwise the program ends with a message.
pub fn flush() {
    if !finish() {
        crate::scheduler::halt(FAILED_STATUS);
    }
}

/// As [`flush`], for a program that is ending: it gives false if any output was lost.
pub fn finish() -> bool {
    // This thread may have been refused memory in the middle of an append.
    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);
    let mut queue = WRITING.lock();
    if let Some(mut waiting) = WAITING.try_lock_for(PATIENCE) {
        std::mem::swap(&mut *queue, &mut *waiting);
    }
    let mut start = 0;
    for &(stream, end) in &queue.runs {
        match (write_all(stream.descriptor(), &queue.bytes[start..end]), stream) {
            (Err(Errno::PIPE), Stream::Output) => super::signals::die_by(libc::SIGPIPE),
            (Err(error), Stream::Output) => report(error),
            // A failure of standard error has nowhere to be reported.
            (Ok(()), _) | (Err(_), Stream::Error) => {}
        }
        start = end;
    }
    queue.runs.clear();
    queue.bytes.clear();
    queue.bytes.shrink_to(2 * CAPACITY);
    !HAS_FAILED.load(Ordering::Relaxed)
}

/// As [`finish`], after which nothing more is written: processes run on until the program is gone.
pub fn finish_for_good() -> bool {
    let is_whole = finish();
    std::mem::forget(WRITING.lock());
    is_whole
}

#[cold]
fn report(error: Errno) {
    if !HAS_FAILED.swap(true, Ordering::Relaxed) {
        let message = format!("cannot write to standard output: {error}\n");
        let _ = write_all(Stream::Error.descriptor(), message.as_bytes());
    }
}

/// Also waits on a descriptor that another program has made non-blocking.
pub fn write_all(descriptor: BorrowedFd<'_>, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        match rustix::io::write(descriptor, bytes) {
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
