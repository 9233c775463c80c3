//! Reads, writes and waits on anything that is open: a file, a pipe, a socket or a terminal.
//!
//! Each method makes its call once. The caller handles `EINTR` and `EAGAIN`.

use std::fs::File;
use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::FileType;

use crate::Errno;
pub use crate::common::descriptor::{AsDescriptor, Direction, Kind};

/// It is closed when dropped.
pub struct Descriptor(pub(crate) OwnedFd);

#[derive(Clone, Copy)]
pub struct BorrowedDescriptor<'a>(pub(crate) BorrowedFd<'a>);

impl AsDescriptor for Descriptor {
    #[inline]
    fn as_descriptor(&self) -> BorrowedDescriptor<'_> {
        BorrowedDescriptor(self.0.as_fd())
    }
}

impl AsDescriptor for File {
    #[inline]
    fn as_descriptor(&self) -> BorrowedDescriptor<'_> {
        BorrowedDescriptor(self.as_fd())
    }
}

impl Descriptor {
    /// A new descriptor for one that the Erlang program names by number.
    pub fn duplicate(number: i32) -> io::Result<Self> {
        // SAFETY: the call takes any number, and a descriptor that it returns has no other owner.
        unsafe {
            match libc::fcntl(number, libc::F_DUPFD_CLOEXEC, 0) {
                -1 => Err(io::Error::last_os_error()),
                copy => Ok(Self(OwnedFd::from_raw_fd(copy))),
            }
        }
    }

    #[inline]
    pub fn into_file(self) -> io::Result<File> {
        Ok(self.0.into())
    }
}

/// The reading end and the writing end of a new pipe. The program keeps the end for `_ours`, and
/// gives the other to a subprocess.
pub fn pipe(_ours: Direction) -> io::Result<(Descriptor, Descriptor)> {
    let (reader, writer) = io::pipe()?;
    Ok((Descriptor(reader.into()), Descriptor(writer.into())))
}

impl BorrowedDescriptor<'_> {
    /// One that a library of NIFs has open. `None` if the number is negative.
    ///
    /// # Safety
    /// The descriptor stays open while the result is used.
    pub unsafe fn of_number(number: i32) -> Option<Self> {
        // SAFETY: the caller's promise.
        (number >= 0).then(|| Self(unsafe { BorrowedFd::borrow_raw(number) }))
    }

    /// The number by which the Erlang program names it.
    #[inline]
    pub fn number(self) -> i32 {
        self.0.as_raw_fd()
    }

    pub fn kind(self) -> Kind {
        match rustix::fs::fstat(self.0).map(|status| FileType::from_raw_mode(status.st_mode)) {
            Ok(FileType::RegularFile) => Kind::RegularFile,
            Ok(FileType::CharacterDevice) if self.is_terminal() => Kind::Terminal,
            _ => Kind::Other,
        }
    }

    pub fn is_terminal(self) -> bool {
        rustix::termios::isatty(self.0)
    }

    /// Columns and rows, if it is a terminal.
    pub fn terminal_size(self) -> Option<(u16, u16)> {
        rustix::termios::tcgetwinsize(self.0).ok().map(|size| (size.ws_col, size.ws_row))
    }

    #[inline]
    pub fn set_nonblocking(self) -> Result<(), Errno> {
        rustix::io::ioctl_fionbio(self.0, true).map_err(Errno::from_rustix)
    }

    /// Returns the part of the buffer that was filled.
    #[inline]
    pub fn read(self, buffer: &mut [MaybeUninit<u8>]) -> Result<&[u8], Errno> {
        Ok(rustix::io::read(self.0, buffer).map_err(Errno::from_rustix)?.0)
    }

    /// Appends to the vector, up to its capacity.
    #[inline]
    pub fn read_into_spare(self, bytes: &mut Vec<u8>) -> Result<usize, Errno> {
        rustix::io::read(self.0, rustix::buffer::spare_capacity(bytes)).map_err(Errno::from_rustix)
    }

    #[inline]
    pub fn write(self, bytes: &[u8]) -> Result<usize, Errno> {
        rustix::io::write(self.0, bytes).map_err(Errno::from_rustix)
    }

    #[inline]
    pub fn write_vectored(self, slices: &[IoSlice<'_>]) -> Result<usize, Errno> {
        rustix::io::writev(self.0, slices).map_err(Errno::from_rustix)
    }

    /// Returns whether it became ready in time. An interrupted or failed wait returns `false`.
    #[inline]
    pub fn wait_until_ready(self, direction: Direction, timeout: Option<Duration>) -> bool {
        let flags = match direction {
            Direction::Read => PollFlags::IN,
            Direction::Write => PollFlags::OUT,
        };
        poll(&mut [PollFd::from_borrowed_fd(self.0, flags)], timeout) == Ok(1)
    }

    pub fn has_error(self) -> bool {
        let mut wanted = [PollFd::from_borrowed_fd(self.0, PollFlags::empty())];
        poll(&mut wanted, Some(Duration::ZERO)) == Ok(1)
    }

    #[inline]
    pub fn is_ready(self, direction: Direction) -> bool {
        self.wait_until_ready(direction, Some(Duration::ZERO))
    }
}

/// Waits until any of them can be written, and returns how many can.
pub fn wait_until_any_writable<'a>(
    descriptors: impl Iterator<Item = BorrowedDescriptor<'a>>,
    timeout: Option<Duration>,
) -> Result<usize, Errno> {
    let wanted = descriptors.map(|it| PollFd::from_borrowed_fd(it.0, PollFlags::OUT));
    poll(&mut wanted.collect::<Vec<_>>(), timeout)
}

#[inline]
pub(crate) fn poll(wanted: &mut [PollFd<'_>], timeout: Option<Duration>) -> Result<usize, Errno> {
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    rustix::event::poll(wanted, timeout.as_ref()).map_err(Errno::from_rustix)
}

/// A pipe that is writable at all takes this many bytes without blocking.
pub const PIPE_BUF: usize = libc::PIPE_BUF;
