//! A buffer for text that comes in many short pieces.

use crate::prelude::*;

const INITIAL_BYTES: usize = 512;
const RUN_BYTES: usize = 64;

/// Its spare capacity is initialised, so that bytes can be written first and committed afterwards.
pub struct ByteBuffer {
    bytes: Vec<u8>,
    length: usize,
}

impl ByteBuffer {
    #[inline]
    pub fn new() -> Self {
        Self { bytes: vec![0; INITIAL_BYTES], length: 0 }
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    /// The next `count` bytes, to be written and then committed.
    #[inline(always)]
    pub fn spare(&mut self, count: usize) -> &mut [u8] {
        if self.bytes.len() - self.length < count {
            self.grow(count);
        }
        &mut self.bytes[self.length..][..count]
    }

    /// `Vec` doubles the allocation. Zeroing only a bounded part of it spares bytes that stay
    /// unused.
    #[cold]
    fn grow(&mut self, count: usize) {
        self.bytes.resize(self.length + count + self.length.min(16 * INITIAL_BYTES), 0);
    }

    #[inline(always)]
    pub fn commit(&mut self, count: usize) {
        self.length += count;
    }

    #[inline(always)]
    pub fn extend(&mut self, bytes: &[u8]) {
        match *bytes {
            [byte] => self.spare(1)[0] = byte,
            _ => self.spare(bytes.len()).copy_from_slice(bytes),
        }
        self.commit(bytes.len());
    }

    /// Takes some of the integers that a list starts with, while they have no bit outside `mask`.
    /// Gives how many, and the rest of the list.
    #[inline(always)]
    pub fn take_run<'p>(&mut self, mut list: Term<'p>, mask: u8) -> (usize, Term<'p>) {
        let (spare, mut taken) = (self.spare(RUN_BYTES), 0);
        while let Some((head, tail)) = list.as_cons()
            && head.word() & !Term::count(mask.into()).word() == 0
            && let Some(place) = spare.get_mut(taken)
        {
            *place = (head.word() >> joist_abi::term::TAG_BITS) as u8;
            (list, taken) = (tail, taken + 1);
        }
        self.commit(taken);
        (taken, list)
    }
}
