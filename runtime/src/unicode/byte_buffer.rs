//! A buffer for text that comes in many short pieces.

use crate::prelude::*;

const FIRST_BYTES: usize = 512;
const RUN_BYTES: usize = 64;

/// Its spare room is initialised, so that a piece can be written first and counted afterwards.
pub struct ByteBuffer {
    room: Vec<u8>,
    length: usize,
}

impl ByteBuffer {
    #[inline]
    pub fn new() -> Self {
        Self { room: vec![0; FIRST_BYTES], length: 0 }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.room[..self.length]
    }

    /// The next `count` bytes, which are not kept yet.
    #[inline(always)]
    pub fn room(&mut self, count: usize) -> &mut [u8] {
        if self.room.len() - self.length < count {
            self.grow(count);
        }
        &mut self.room[self.length..][..count]
    }

    /// The vector doubles by itself. What is never written need not be zeroed either.
    #[cold]
    fn grow(&mut self, count: usize) {
        self.room.resize(self.length + count + self.length.min(16 * FIRST_BYTES), 0);
    }

    #[inline(always)]
    pub fn keep(&mut self, count: usize) {
        self.length += count;
    }

    #[inline(always)]
    pub fn extend(&mut self, bytes: &[u8]) {
        match *bytes {
            [byte] => self.room(1)[0] = byte,
            _ => self.room(bytes.len()).copy_from_slice(bytes),
        }
        self.keep(bytes.len());
    }

    /// Takes some of the integers that a list starts with, while they have no bit outside `mask`.
    /// Gives how many, and the rest of the list.
    #[inline(always)]
    pub fn take_run<'p>(&mut self, mut list: Term<'p>, mask: u8) -> (usize, Term<'p>) {
        let (room, mut taken) = (self.room(RUN_BYTES), 0);
        while let Some((head, tail)) = list.as_cons()
            && head.word() & !Term::count(mask.into()).word() == 0
            && let Some(place) = room.get_mut(taken)
        {
            *place = (head.word() >> joist_abi::term::TAG_BITS) as u8;
            (list, taken) = (tail, taken + 1);
        }
        self.keep(taken);
        (taken, list)
    }
}
