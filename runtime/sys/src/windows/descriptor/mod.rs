//! Reads, writes and waits on anything that is open: a file, a pipe, a socket or a standard stream.
//!
//! Windows has other calls for each of these. The caller handles `EAGAIN`.

mod input;
pub(super) mod pipe;

use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::mem::MaybeUninit;
use std::os::windows::io::AsRawHandle;
use std::time::{Duration, Instant};

use self::pipe::Pipe;
use super::console;
use super::net::Socket;
use super::stdio::Stream;
use crate::Errno;
pub use crate::common::descriptor::{AsDescriptor, Direction, Kind};

/// It is closed when dropped, unless it stands for a standard stream.
pub struct Descriptor(pub(super) Object<File, Socket, Pipe>);

#[derive(Clone, Copy)]
pub struct BorrowedDescriptor<'a>(pub(super) Object<&'a File, &'a Socket, &'a Pipe>);

#[derive(Clone, Copy)]
pub(super) enum Object<F, S, P> {
    Standard(Stream),
    File(F),
    Socket(S),
    Pipe(P),
}

impl AsDescriptor for Descriptor {
    fn as_descriptor(&self) -> BorrowedDescriptor<'_> {
        BorrowedDescriptor(match &self.0 {
            Object::Standard(stream) => Object::Standard(*stream),
            Object::File(file) => Object::File(file),
            Object::Socket(socket) => Object::Socket(socket),
            Object::Pipe(pipe) => Object::Pipe(pipe),
        })
    }
}

impl AsDescriptor for File {
    fn as_descriptor(&self) -> BorrowedDescriptor<'_> {
        BorrowedDescriptor(Object::File(self))
    }
}

impl Descriptor {
    /// A new descriptor for one that the Erlang program names by number: a standard stream or a
    /// socket.
    pub fn duplicate(number: i32) -> io::Result<Self> {
        let number = usize::try_from(number).map_err(|_| Errno::EBADF)?;
        Ok(Self(match Stream::ALL.get(number) {
            Some(stream) => Object::Standard(*stream),
            None => Object::Socket(Socket::duplicate(number).map_err(|_| Errno::EBADF)?),
        }))
    }

    pub fn into_file(self) -> io::Result<File> {
        self.as_descriptor().duplicate_file()
    }
}

/// The reading end and the writing end of a new pipe. The program keeps the end for `ours`, which
/// never blocks, and gives the other to a subprocess.
pub fn pipe(ours: Direction) -> io::Result<(Descriptor, Descriptor)> {
    let (own, other) = Pipe::new(ours)?;
    let (own, other) = (Descriptor(Object::Pipe(own)), Descriptor(Object::File(other)));
    Ok(match ours {
        Direction::Read => (own, other),
        Direction::Write => (other, own),
    })
}

impl BorrowedDescriptor<'_> {
    /// Libraries of NIFs have no descriptors here.
    ///
    /// # Safety
    /// The descriptor stays open while the result is used.
    pub unsafe fn of_number(_number: i32) -> Option<Self> {
        None
    }

    pub(super) fn duplicate_file(self) -> io::Result<File> {
        match self.0 {
            Object::Standard(stream) => stream.file().try_clone(),
            Object::File(file) => file.try_clone(),
            Object::Socket(_) | Object::Pipe(_) => Err(Errno::EBADF.into()),
        }
    }

    /// The number by which the Erlang program names it. Only 32 bits of a handle count.
    pub fn number(self) -> i32 {
        match self.0 {
            Object::Standard(stream) => stream as i32,
            Object::File(file) => file.as_raw_handle() as i32,
            Object::Socket(socket) => socket.raw() as i32,
            Object::Pipe(pipe) => pipe.handle() as i32,
        }
    }

    pub fn kind(self) -> Kind {
        match self.0 {
            Object::Standard(stream) => stream.kind(),
            Object::File(_) | Object::Socket(_) | Object::Pipe(_) => Kind::Other,
        }
    }

    pub fn is_terminal(self) -> bool {
        matches!(self.kind(), Kind::Terminal)
    }

    /// Columns and rows, if it writes to a console.
    pub fn terminal_size(self) -> Option<(u16, u16)> {
        if let Object::Standard(stream) = self.0 { console::size(stream) } else { None }
    }

    pub fn set_nonblocking(self) -> Result<(), Errno> {
        match self.0 {
            Object::Socket(socket) => socket.set_nonblocking().map_err(Errno::from_io),
            Object::Pipe(_) => Ok(()),
            Object::Standard(_) | Object::File(_) => Err(Errno::ENOTSUP),
        }
    }

    /// Returns the part of the buffer that was filled.
    pub fn read(self, buffer: &mut [MaybeUninit<u8>]) -> Result<&[u8], Errno> {
        match self.0 {
            Object::Standard(Stream::Input) => input::read(buffer),
            Object::Standard(stream) => read_file(&stream.file(), buffer),
            Object::File(file) => read_file(file, buffer),
            Object::Socket(socket) => socket.read(buffer),
            Object::Pipe(pipe) => pipe.read(buffer),
        }
    }

    /// Appends to the vector, up to its capacity.
    pub fn read_into_spare(self, bytes: &mut Vec<u8>) -> Result<usize, Errno> {
        let count = self.read(bytes.spare_capacity_mut())?.len();
        // SAFETY: the read has filled that much of the spare room, from its start.
        unsafe { bytes.set_len(bytes.len() + count) };
        Ok(count)
    }

    pub fn write(self, bytes: &[u8]) -> Result<usize, Errno> {
        self.write_vectored(&[IoSlice::new(bytes)])
    }

    /// After `EAGAIN`, the next write must start with the same bytes.
    pub fn write_vectored(self, slices: &[IoSlice<'_>]) -> Result<usize, Errno> {
        let first = slices.iter().find(|slice| !slice.is_empty()).map_or(&[][..], |it| it);
        match self.0 {
            Object::Standard(stream) => stream.write(first).map_err(Errno::from_io),
            Object::File(file) => write_file(file, slices, first).map_err(Errno::from_io),
            Object::Socket(socket) => socket.write(slices),
            Object::Pipe(pipe) => pipe.write(slices),
        }
    }

    /// Returns whether it became ready in time. Only a regular file is known to take a write.
    pub fn wait_until_ready(self, direction: Direction, timeout: Option<Duration>) -> bool {
        match (self.0, direction) {
            (Object::Standard(Stream::Input), Direction::Read) => input::wait(timeout),
            (Object::Socket(socket), _) => socket.wait_until_ready(direction, timeout),
            (Object::Pipe(pipe), _) => pipe.wait_until_ready(timeout),
            (_, Direction::Read) => true,
            (_, Direction::Write) => matches!(self.kind(), Kind::RegularFile),
        }
    }

    pub fn has_error(self) -> bool {
        matches!(self.0, Object::Socket(socket) if socket.has_error())
    }

    pub fn is_ready(self, direction: Direction) -> bool {
        self.wait_until_ready(direction, Some(Duration::ZERO))
    }
}

fn read_file<'b>(mut file: &File, buffer: &'b mut [MaybeUninit<u8>]) -> Result<&'b [u8], Errno> {
    buffer.fill(MaybeUninit::new(0));
    // SAFETY: it has just been filled.
    let buffer = unsafe { buffer.assume_init_mut() };
    let count = file.read(buffer).map_err(Errno::from_io)?;
    Ok(&buffer[..count])
}

/// The system takes one buffer. Short slices are joined, so that what is appended stays together.
fn write_file(mut file: &File, slices: &[IoSlice<'_>], first: &[u8]) -> io::Result<usize> {
    const MAX_JOINED: usize = 1 << 20;
    if slices.len() == 1 || first.len() >= MAX_JOINED {
        return file.write(first);
    }
    file.write(&join(slices, MAX_JOINED))
}

fn join(slices: &[IoSlice<'_>], most: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    for slice in slices {
        bytes.extend_from_slice(&slice[..slice.len().min(most - bytes.len())]);
    }
    bytes
}

/// Waits until any of them can be written, and returns how many can. No call waits for sockets and
/// pipes together, so it polls.
pub fn wait_until_any_writable<'a>(
    descriptors: impl Iterator<Item = BorrowedDescriptor<'a>>,
    timeout: Option<Duration>,
) -> Result<usize, Errno> {
    let (descriptors, start): (Vec<_>, _) = (descriptors.collect(), Instant::now());
    loop {
        let count = descriptors.iter().filter(|it| it.is_ready(Direction::Write)).count();
        if count > 0 || timeout.is_some_and(|timeout| start.elapsed() >= timeout) {
            return Ok(count);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// A pipe that is writable at all takes this many bytes without blocking.
pub const PIPE_BUF: usize = 512;
