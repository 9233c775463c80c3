//! The standard streams.

use std::os::fd::IntoRawFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags};
use rustix::fs::{Mode, OFlags};

use super::descriptor::{BorrowedDescriptor, poll};

#[inline]
pub fn stdin() -> BorrowedDescriptor<'static> {
    BorrowedDescriptor(rustix::stdio::stdin())
}

#[inline]
pub fn stdout() -> BorrowedDescriptor<'static> {
    BorrowedDescriptor(rustix::stdio::stdout())
}

#[inline]
pub fn stderr() -> BorrowedDescriptor<'static> {
    BorrowedDescriptor(rustix::stdio::stderr())
}

/// Opens `/dev/null` in the place of each standard stream that is closed. Otherwise the first file
/// that the program opens would take its number, and get what is printed.
pub fn fill_closed_streams() {
    let mut streams =
        [stdin(), stdout(), stderr()].map(|it| PollFd::from_borrowed_fd(it.0, PollFlags::empty()));
    // If this fails, none is reported closed.
    let _ = poll(&mut streams, Some(Duration::ZERO));
    // macOS says the same of devices that it cannot poll.
    let suspects = streams.iter().filter(|stream| stream.revents().contains(PollFlags::NVAL));
    for _ in suspects.filter(|stream| rustix::io::fcntl_getfd(stream).is_err()) {
        // `open` takes the lowest free number. Without /dev, a folder will do: writes to it fail.
        let null = rustix::fs::open("/dev/null", OFlags::RDWR, Mode::empty());
        let _ = null
            .or_else(|_| rustix::fs::open("/", OFlags::RDONLY, Mode::empty()))
            .map(IntoRawFd::into_raw_fd);
    }
}
