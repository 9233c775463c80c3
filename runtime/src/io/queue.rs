//! What has been read from a descriptor and not yet delivered.

use std::mem::MaybeUninit;
use std::os::fd::BorrowedFd;

use rustix::io::Errno;

use crate::prelude::*;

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
}

/// Received bytes as a port's mode has them.
pub fn payload<'p>(heap: &'p Heap, bytes: &[u8], is_binary: bool) -> Term<'p> {
    if is_binary { heap.binary(bytes) } else { heap.byte_list(bytes, Term::NIL) }
}
