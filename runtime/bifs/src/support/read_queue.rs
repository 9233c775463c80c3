//! Reads from descriptors, and queues the bytes until they are delivered.

use std::mem::MaybeUninit;

use joist_sys::Errno;
use joist_sys::descriptor::{BorrowedDescriptor, Direction};

use crate::prelude::*;

/// The most that one read takes.
pub const READ_SIZE: usize = 64 << 10;

/// It holds no memory while it is empty, since most connections are idle.
#[derive(Default)]
pub struct ReadQueue {
    bytes: Vec<u8>,
    start: usize,
}

impl ReadQueue {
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
    pub fn read_from(
        &mut self,
        descriptor: BorrowedDescriptor<'_>,
        limit: usize,
    ) -> Result<usize, Errno> {
        let mut room = [MaybeUninit::uninit(); READ_SIZE];
        let bytes = descriptor.read(&mut room[..limit.min(READ_SIZE)])?;
        self.push(bytes);
        Ok(bytes.len())
    }
}

/// Blocks until it has read at least a byte. An empty result is the end of the input.
pub fn read_some(descriptor: BorrowedDescriptor<'_>) -> Result<Vec<u8>, Errno> {
    let mut bytes = Vec::with_capacity(READ_SIZE);
    loop {
        match descriptor.read_into_spare(&mut bytes) {
            Ok(_) => return Ok(bytes),
            Err(Errno::EINTR) => {}
            // If the wait fails, the next read reports why.
            Err(Errno::EAGAIN) => _ = descriptor.wait_until_ready(Direction::Read, None),
            Err(error) => return Err(error),
        }
    }
}

/// Received bytes as a binary or a list, by the port's mode.
pub fn payload<'p>(heap: Heap<'p>, bytes: &[u8], is_binary: bool) -> Term<'p> {
    if is_binary { heap.binary(bytes) } else { heap.byte_list(bytes, Term::NIL) }
}
