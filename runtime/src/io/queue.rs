//! The byte queues on both sides of a descriptor that never blocks.

use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;

use rustix::io::Errno;

use crate::prelude::*;
use crate::text::iodata;

/// The most that one read takes.
pub const READ_SIZE: usize = 64 << 10;

/// It holds no memory while it is empty, since most connections are idle.
#[derive(Default)]
pub struct ByteQueue {
    bytes: Vec<u8>,
    start: usize,
}

impl ByteQueue {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    pub fn len(&self) -> usize {
        self.bytes.len() - self.start
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
        if self.is_empty() {
            *self = Self::default();
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        if self.start > self.len() {
            self.bytes.drain(..self.start);
            self.start = 0;
        }
        self.bytes.extend_from_slice(bytes);
    }

    pub fn push_front(&mut self, bytes: &[u8]) {
        *self = Self { bytes: [bytes, self.bytes()].concat(), start: 0 };
    }

    /// Appends what one read of at most `limit` bytes gives, and says how much that was.
    pub fn read_from(&mut self, descriptor: BorrowedFd<'_>, limit: usize) -> Result<usize, Errno> {
        let mut room = [MaybeUninit::uninit(); READ_SIZE];
        let (bytes, _) = rustix::io::read(descriptor, &mut room[..limit.min(READ_SIZE)])?;
        self.push(bytes);
        Ok(bytes.len())
    }

    /// Writes what the descriptor takes now, and keeps the rest in order.
    pub fn send(&mut self, descriptor: BorrowedFd<'_>, bytes: Cow<'_, [u8]>) -> Result<(), Errno> {
        if !self.is_empty() {
            self.push(&bytes);
            return Ok(());
        }
        let written = write_some(descriptor, &bytes)?;
        match bytes {
            Cow::Owned(bytes) if written < bytes.len() => *self = Self { bytes, start: written },
            _ => self.push(&bytes[written..]),
        }
        Ok(())
    }

    /// Writes as much of what was kept as the descriptor takes now.
    pub fn drain_to(&mut self, descriptor: BorrowedFd<'_>) -> Result<(), Errno> {
        let written = write_some(descriptor, self.bytes())?;
        self.consume(written);
        Ok(())
    }
}

fn write_some(descriptor: BorrowedFd<'_>, bytes: &[u8]) -> Result<usize, Errno> {
    let mut written = 0;
    while written < bytes.len() {
        match rustix::io::write(descriptor, &bytes[written..]) {
            Ok(count) => written += count,
            Err(Errno::INTR) => {}
            Err(Errno::AGAIN) => break,
            Err(error) => return Err(error),
        }
    }
    Ok(written)
}

/// The bytes of iodata, after their length in `prefix` bytes.
pub fn packet(data: Term<'_>, prefix: usize) -> Result<Cow<'_, [u8]>, Errno> {
    if prefix == 0 {
        return iodata::to_bytes(data).ok_or(Errno::INVAL);
    }
    let mut bytes = vec![0; prefix];
    iodata::append(data, &mut bytes).ok_or(Errno::INVAL)?;
    let length = ((bytes.len() - prefix) as u64).to_be_bytes();
    let (excess, length) = length.split_at(length.len() - prefix);
    if excess.iter().any(|&byte| byte != 0) {
        return Err(Errno::MSGSIZE);
    }
    bytes[..prefix].copy_from_slice(length);
    Ok(bytes.into())
}

/// Received bytes as a port's mode has them.
pub fn payload<'p>(heap: &'p Heap, bytes: &[u8], is_binary: bool) -> Term<'p> {
    if is_binary { heap.binary(bytes) } else { heap.byte_list(bytes, Term::NIL) }
}
