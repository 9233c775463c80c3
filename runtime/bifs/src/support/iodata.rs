//! Walks iodata: a binary, or a nested list of bytes and binaries.

use std::borrow::Cow;

use joist_term::pace::{CHUNK_BYTES, Pace, WORK_PER_BREAK};

use super::byte_buffer::{ByteBuffer, Tails};
use crate::prelude::*;

#[derive(Clone, Copy)]
pub enum Piece<'p> {
    Byte(u8),
    Bits(Term<'p>, Bits<'p>),
}

/// Whether a walk continues after a piece.
#[derive(PartialEq, Eq)]
pub enum Flow {
    Continue,
    Pause,
}

pub struct Walk<'p> {
    rest: Term<'p>,
    /// The tails of the enclosing lists.
    pending: Tails<'p>,
}

impl<'p> Walk<'p> {
    #[inline(always)]
    pub fn new(data: Term<'p>) -> Self {
        Self { rest: data, pending: Tails::new() }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.rest.is_nil() && self.pending.is_empty()
    }

    /// Moves the next pieces to a buffer while they are short, and gives the number of steps.
    #[inline(always)]
    pub fn take_short(&mut self, buffer: &mut ByteBuffer) -> usize {
        let steps;
        (steps, self.rest) = buffer.take_run::<0xFF>(self.rest, &mut self.pending);
        steps
    }

    /// Adds the sizes of the next pieces to `size`, and gives the number of steps.
    #[inline(never)]
    pub fn measure(&mut self, size: &mut u64) -> Option<usize> {
        self.advance(|piece| {
            *size = size.saturating_add(piece.size()? as u64);
            Some(Flow::Continue)
        })
    }

    /// Visits the next pieces, and gives the number of steps. `None` means that the
    /// data is malformed or that the visitor refused a piece.
    #[inline(always)]
    pub fn advance(&mut self, mut visit: impl FnMut(Piece<'p>) -> Option<Flow>) -> Option<usize> {
        let (mut rest, mut cells) = (self.rest, 0);
        while cells < WORK_PER_BREAK {
            cells += 1;
            let item;
            (item, rest) = match rest.as_cons() {
                Some(cell) => cell,
                None if rest.is_small() => return None,
                None if !rest.is_nil() => (rest, Term::NIL),
                None => match self.pending.pop() {
                    Some(tail) => (Term::NIL, tail),
                    None => break,
                },
            };
            let piece = if let Some(byte) = item.as_small() {
                Piece::Byte(byte.try_into().ok()?)
            } else if item.is_cons() {
                if !rest.is_nil() {
                    self.pending.push(rest);
                }
                rest = item;
                continue;
            } else if item.is_nil() {
                continue;
            } else {
                Piece::Bits(item, item.as_bits()?)
            };
            if visit(piece)? == Flow::Pause {
                break;
            }
        }
        self.rest = rest;
        Some(cells)
    }
}

/// Visits every piece without yielding. Bit strings need not be whole bytes.
#[inline]
pub fn for_each_piece<'p>(
    data: Term<'p>,
    mut visit: impl FnMut(Piece<'p>) -> Option<()>,
) -> Option<()> {
    let mut walk = Walk::new(data);
    while !walk.is_done() {
        walk.advance(|piece| visit(piece).map(|()| Flow::Continue))?;
    }
    Some(())
}

impl Piece<'_> {
    /// `None` for a bit string that is not a binary.
    #[inline(always)]
    pub fn size(self) -> Option<usize> {
        match self {
            Self::Byte(_) => Some(1),
            Self::Bits(_, bits) => bits.is_binary().then_some(bits.length / 8),
        }
    }

    #[inline(always)]
    pub fn with_bytes(self, consume: impl FnOnce(&[u8])) -> Option<()> {
        match self {
            Self::Byte(byte) => consume(&[byte]),
            Self::Bits(_, bits) => match bits.as_bytes() {
                Some(bytes) => consume(bytes),
                None => consume(&bits.is_binary().then(|| bits.to_bytes())?),
            },
        }
        Some(())
    }
}

/// Passes the bytes to `consume` in order. If the data is malformed, it may already have had some.
#[inline]
pub fn for_each(data: Term<'_>, mut consume: impl FnMut(&[u8])) -> Option<()> {
    for_each_piece(data, |piece| piece.with_bytes(&mut consume))
}

/// Adds the bytes to a buffer, or nothing if the data is malformed.
pub fn append(data: Term<'_>, buffer: &mut Vec<u8>) -> Option<()> {
    let length = buffer.len();
    for_each(data, |bytes| buffer.extend_from_slice(bytes)).or_else(|| {
        buffer.truncate(length);
        None
    })
}

/// The bytes, borrowed if they are one binary.
pub fn to_bytes(data: Term<'_>) -> Option<Cow<'_, [u8]>> {
    data.as_binary().or_else(|| {
        let mut bytes = Vec::new();
        append(data, &mut bytes).map(|()| Cow::Owned(bytes))
    })
}

/// As [`for_each`], but may yield. Each byte costs as much as copying `weight` bytes.
#[inline(always)]
pub async fn paced_for_each(
    pace: &Pace,
    data: Term<'_>,
    weight: usize,
    mut consume: impl FnMut(&[u8]),
) -> Option<()> {
    const CHUNK_BITS: usize = 8 * CHUNK_BYTES;
    let mut walk = Walk::new(data);
    while !walk.is_done() {
        let (mut consumed, mut long) = (0, Bits::from_bytes(&[]));
        let steps = walk.advance(|piece| {
            let size = piece.size()?;
            if let Piece::Bits(_, bits) = piece
                && size > CHUNK_BYTES
            {
                long = bits;
                return Some(Flow::Pause);
            }
            piece.with_bytes(&mut consume)?;
            consumed += size;
            Some(if consumed > CHUNK_BYTES { Flow::Pause } else { Flow::Continue })
        })?;
        pace.note(steps);
        pace.spend_bytes(weight * consumed).await;
        for start in (0..long.length).step_by(CHUNK_BITS) {
            let chunk = long.slice(start, CHUNK_BITS.min(long.length - start));
            consume(&chunk.to_bytes());
            pace.spend_bytes(weight * chunk.bytes.len()).await;
        }
    }
    Some(())
}
