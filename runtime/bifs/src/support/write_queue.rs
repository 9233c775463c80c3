//! A queue of bytes that wait to be written to a non-blocking descriptor.
//!
//! Large binaries are held by reference, so one that goes to many slow readers is stored once.

use std::collections::VecDeque;
use std::io::IoSlice;
use std::ops::Range;

use joist_sys::Errno;
use joist_sys::descriptor::BorrowedDescriptor;
use smallvec::SmallVec;

use super::signals::without_sigpipe;
use crate::prelude::*;
use crate::support::iodata;
use crate::support::iodata::Piece;

/// A shorter binary is cheaper to copy than to refer to.
const MIN_SHARED_BYTES: usize = 512;
const SEGMENTS_AT_ONCE: usize = 64;

/// What is appended a little at a time starts a new segment after this many bytes.
const FULL_SEGMENT: usize = 64 << 10;

enum Segment {
    Copied(Vec<u8>),
    /// A byte-aligned binary.
    Shared(OwnedTerm),
}

/// Bytes to append, with the byte-aligned binary that has just these, if there is one.
#[derive(Clone, Copy)]
pub struct Chunk<'a>(pub &'a [u8], pub Option<Term<'a>>);

impl Chunk<'_> {
    pub fn len(self) -> usize {
        self.0.len()
    }
}

impl Segment {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Shared(binary) => binary.term().as_bits().map_or(&[], |bits| bits.bytes),
        }
    }
}

/// It holds no memory while it is empty, since most connections are idle.
#[derive(Default)]
pub struct WriteQueue {
    segments: VecDeque<Segment>,
    /// How much of the first segment has been written.
    start: usize,
    len: usize,
}

impl WriteQueue {
    /// The bytes of iodata, after their length in `prefix` bytes.
    pub fn packet(data: Term<'_>, prefix: usize) -> Result<Self, Errno> {
        let (mut segments, mut copied) = (VecDeque::new(), vec![0; prefix]);
        let mut pieces = 0;
        iodata::for_each_piece(data, |piece| {
            pieces += 1;
            match piece {
                Piece::Bits(binary, bits)
                    if bits.as_bytes().is_some_and(|it| it.len() >= MIN_SHARED_BYTES) =>
                {
                    if !copied.is_empty() {
                        segments.push_back(Segment::Copied(std::mem::take(&mut copied)));
                    }
                    segments.push_back(Segment::Shared(binary.into()));
                    Some(())
                }
                _ => piece.with_bytes(|bytes| copied.extend_from_slice(bytes)),
            }
        })
        .ok_or(Errno::EINVAL)?;
        if !copied.is_empty() {
            segments.push_back(Segment::Copied(copied));
        }
        let len: usize = segments.iter().map(|segment| segment.bytes().len()).sum();
        joist_term::reductions::charge_words(pieces + len / 64);
        if let (1.., Some(Segment::Copied(first))) = (prefix, segments.front_mut()) {
            let length = ((len - prefix) as u64).to_be_bytes();
            let (excess, length) = length.split_at(length.len() - prefix);
            if excess.iter().any(|&byte| byte != 0) {
                return Err(Errno::EMSGSIZE);
            }
            first[..prefix].copy_from_slice(length);
        }
        Ok(Self { segments, start: 0, len })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The bytes of one call stay in one segment.
    pub fn push_bytes(&mut self, bytes: &[u8]) {
        self.len += bytes.len();
        match self.segments.back_mut() {
            Some(Segment::Copied(last)) if last.len() < FULL_SEGMENT => {
                last.extend_from_slice(bytes)
            }
            _ => {
                let mut segment = Vec::with_capacity(bytes.len().max(MIN_SHARED_BYTES));
                segment.extend_from_slice(bytes);
                self.segments.push_back(Segment::Copied(segment));
            }
        }
    }

    pub fn push(&mut self, chunk: Chunk<'_>) {
        self.push_part(chunk, 0..chunk.len());
    }

    pub fn push_part(&mut self, Chunk(bytes, binary): Chunk<'_>, part: Range<usize>) {
        let Some(binary) = binary.filter(|_| part.len() >= 4 * MIN_SHARED_BYTES) else {
            return self.push_bytes(&bytes[part]);
        };
        scratch_heap!(heap);
        self.len += part.len();
        let part = heap.sub_bits(binary, 8 * part.start, 8 * part.len());
        self.segments.push_back(Segment::Shared(part.into()));
    }

    /// Takes what one call of [`push_bytes`](Self::push_bytes) has put at the front.
    pub fn take_array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let bytes = *self.slices().next()?.first_chunk()?;
        self.consume(N);
        Some(bytes)
    }

    /// Takes up to `count` bytes, as a list of binaries.
    pub fn take_binaries<'p>(&mut self, heap: Heap<'p>, mut count: usize) -> Term<'p> {
        let mut binaries = ListBuilder::new(heap);
        while let Some(first) = self.segments.front().filter(|_| count > 0) {
            let length = count.min(first.bytes().len() - self.start);
            binaries.push(match first {
                Segment::Copied(bytes) => heap.binary(&bytes[self.start..][..length]),
                Segment::Shared(it) => heap.sub_bits(it.copy_to(heap), 8 * self.start, 8 * length),
            });
            self.consume(length);
            count -= length;
        }
        binaries.finish()
    }

    fn slices(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [self.start].into_iter().chain(std::iter::repeat(0));
        self.segments.iter().zip(starts).map(|(segment, start)| &segment.bytes()[start..])
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.slices().collect::<Vec<_>>().concat()
    }

    /// Writes what the descriptor takes of a new packet now, and keeps the rest in order.
    pub fn send(
        &mut self,
        descriptor: BorrowedDescriptor<'_>,
        mut packet: Self,
    ) -> Result<(), Errno> {
        if self.is_empty() {
            *self = packet;
            return self.drain_to(descriptor);
        }
        self.segments.append(&mut packet.segments);
        self.len += packet.len;
        Ok(())
    }

    /// For a descriptor that blocks.
    pub fn write_all(mut self, descriptor: BorrowedDescriptor<'_>) -> std::io::Result<()> {
        self.drain_to(descriptor)?;
        if self.is_empty() { Ok(()) } else { Err(Errno::EAGAIN.into()) }
    }

    /// Writes as much as the descriptor takes now.
    pub fn drain_to(&mut self, descriptor: BorrowedDescriptor<'_>) -> Result<(), Errno> {
        while !self.is_empty() {
            match self.write_once(descriptor) {
                Ok(count) => self.consume(count),
                Err(Errno::EINTR) => {}
                Err(Errno::EAGAIN) => return Ok(()),
                Err(error) => return Err(error),
            }
        }
        *self = Self::default();
        Ok(())
    }

    fn write_once(&self, descriptor: BorrowedDescriptor<'_>) -> Result<usize, Errno> {
        let slices: SmallVec<[_; 4]> =
            self.slices().take(SEGMENTS_AT_ONCE).map(IoSlice::new).collect();
        without_sigpipe(|| descriptor.write_vectored(&slices))
    }

    fn consume(&mut self, count: usize) {
        self.len -= count;
        self.start += count;
        while let Some(done) = self.segments.pop_front_if(|first| first.bytes().len() <= self.start)
        {
            self.start -= done.bytes().len();
        }
    }
}
