//! Starts subprocesses, from a thread that has its own descriptor table.
//!
//! A child gets no copy of the memory, but starts with all the descriptors of the thread that
//! made it. Until the child's `exec`, a listener that was closed would still hold its address,
//! and a script that was just written could not be run. This thread holds nothing but the standard
//! streams, and gets each child's pipes through a socket.
//!
//! The numbers of the program's descriptors mean nothing on that thread, so it does nothing else.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixDatagram;
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};

use super::spawn::spawn;
use crate::Errno;
use crate::descriptor::BorrowedDescriptor;
use crate::process::spawn::{PAST_TARGETS, above_targets};
use crate::process::{ChildId, Program};
use crate::signal;

/// A child gets at most its input, its output and its errors.
const CONTROL_BYTES: usize = rustix::cmsg_space!(ScmRights(3));

/// A program, the numbers that its descriptors get, and where the outcome goes.
type Request = (Program, Vec<RawFd>, mpsc::Sender<io::Result<ChildId>>);

struct Launcher {
    requests: mpsc::Sender<Request>,
    socket: UnixDatagram,
    /// The thread's end, which must stay open here until the thread has its own table.
    _other_end: Arc<UnixDatagram>,
}

static LAUNCHER: Mutex<Option<Launcher>> = Mutex::new(None);

/// Starts the launcher's thread. That thread begins with a copy of what is open, so call this
/// before opening anything.
pub fn prepare_launcher() -> io::Result<()> {
    with_launcher(|_| Ok(()))
}

fn with_launcher<T>(action: impl FnOnce(&Launcher) -> io::Result<T>) -> io::Result<T> {
    let mut launcher = LAUNCHER.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(launcher) = &*launcher {
        return action(launcher);
    }
    let ((socket, other_end), (requests, received)) = (UnixDatagram::pair()?, mpsc::channel());
    let _other_end = Arc::new(other_end);
    let its_end = _other_end.clone();
    std::thread::Builder::new().name("launcher".into()).spawn(move || serve(&its_end, received))?;
    action(launcher.insert(Launcher { requests, socket, _other_end }))
}

/// Starts a program in a new session, and gives it each descriptor under the number beside it: at
/// most three, with numbers below 5. It blocks.
pub fn launch(
    program: Program,
    descriptors: &[(BorrowedDescriptor<'_>, i32)],
) -> io::Result<ChildId> {
    let (passed, numbers): (Vec<_>, Vec<_>) =
        descriptors.iter().map(|(descriptor, number)| (descriptor.0, *number)).unzip();
    if numbers.len() > 3 || !numbers.iter().all(|number| (0..PAST_TARGETS).contains(number)) {
        return Err(io::ErrorKind::InvalidInput.into());
    }
    with_launcher(|launcher| {
        let mut room = [MaybeUninit::uninit(); CONTROL_BYTES];
        let mut control = SendAncillaryBuffer::new(&mut room);
        control.push(SendAncillaryMessage::ScmRights(&passed));
        let data = [IoSlice::new(&[0])];
        rustix::net::sendmsg(&launcher.socket, &data, &mut control, SendFlags::empty())?;
        let (reply, outcome) = mpsc::channel();
        launcher.requests.send((program, numbers, reply)).expect("the launcher never ends");
        outcome.recv().expect("the launcher answers every request")
    })
}

fn serve(socket: &UnixDatagram, requests: mpsc::Receiver<Request>) {
    signal::block_all();
    keep_only(socket.as_raw_fd());
    for (program, numbers, reply) in requests {
        let started = receive(socket, numbers.len()).and_then(|it| spawn(&program, &it, &numbers));
        // The caller is waiting.
        let _ = reply.send(started);
    }
}

/// Gives the thread a table with only this descriptor and the standard streams. Before Linux 5.9
/// the first call fails, and the thread goes on sharing the program's table.
fn keep_only(descriptor: RawFd) {
    // SAFETY: nothing is closed unless the table has become this thread's own, and on this thread
    // nothing uses the others.
    unsafe {
        let close = |first: RawFd, last: RawFd, flags: u32| {
            libc::syscall(libc::SYS_close_range, first, last, flags) == 0
        };
        if close(descriptor + 1, RawFd::MAX, libc::CLOSE_RANGE_UNSHARE) {
            close(libc::STDERR_FILENO + 1, descriptor - 1, 0);
        }
    }
}

/// Receives a child's descriptors.
fn receive(socket: &UnixDatagram, count: usize) -> io::Result<Vec<OwnedFd>> {
    let (mut room, mut byte) = ([MaybeUninit::uninit(); CONTROL_BYTES], [0]);
    let mut control = RecvAncillaryBuffer::new(&mut room);
    let data = &mut [IoSliceMut::new(&mut byte)];
    rustix::net::recvmsg(socket, data, &mut control, RecvFlags::CMSG_CLOEXEC)?;
    let mut descriptors = Vec::new();
    if let Some(RecvAncillaryMessage::ScmRights(received)) = control.drain().next() {
        for descriptor in received {
            descriptors.push(above_targets(descriptor)?);
        }
    }
    if descriptors.len() == count { Ok(descriptors) } else { Err(Errno::EMFILE.into()) }
}
