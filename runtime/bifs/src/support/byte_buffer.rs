//! A buffer for text that comes in many short pieces.

use joist_abi::term::TAG_BITS;
use joist_sys::processor::prefetch;
use joist_term::WORD_BYTES;
use smallvec::SmallVec;

use crate::prelude::*;

const INITIAL_BYTES: usize = 256;
const RUN_BYTES: usize = 128;
const PREFETCH_BYTES: usize = 384;
const RUN_STEPS: usize = 512;

/// The tails of the lists that a walk is inside.
pub type Tails<'p> = SmallVec<[Term<'p>; 16]>;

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
        self.bytes.resize(self.length + count + self.length.min(32 * INITIAL_BYTES), 0);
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

    /// Takes the plain text that a nested list starts with: integers and short binaries, with no
    /// bit outside `MASK` in any byte. `pending` has the tails of the enclosing lists, and gets
    /// none that is empty. Gives the number of steps, and the list whose head is next.
    #[inline(never)]
    pub fn take_run<'p, const MASK: u8>(
        &mut self,
        mut list: Term<'p>,
        pending: &mut Tails<'p>,
    ) -> (usize, Term<'p>) {
        self.spare(RUN_BYTES);
        let (spare, mut taken, mut steps) = (&mut self.bytes[self.length..], 0, 0);
        let room = spare.len() - 2 * WORD_BYTES;
        while steps < RUN_STEPS && taken < room {
            steps += 1;
            let Some((head, tail)) = list.as_cons() else {
                match list.is_nil().then(|| pending.pop()).flatten() {
                    Some(outer) => list = outer,
                    None => break,
                }
                continue;
            };
            if head.word() & !Term::count(MASK.into()).word() == 0 {
                (spare[taken], taken) = ((head.word() >> TAG_BITS) as u8, taken + 1);
            } else if head.is_cons() {
                // A collection puts the lists of one depth side by side, in the order of this walk.
                prefetch(head.word() + PREFETCH_BYTES);
                if !tail.is_nil() {
                    pending.push(tail);
                }
                list = head;
                continue;
            } else if !head.is_nil() {
                let Some(bytes) = copy_binary(head, &mut spare[taken..]) else { break };
                if MASK != 0xFF && !bytes.is_ascii() {
                    break;
                }
                taken += bytes.len();
            }
            list = tail;
        }
        self.commit(taken);
        (steps, list)
    }
}

/// Copies a short binary, and gives its bytes. It may overwrite some more.
#[inline(always)]
fn copy_binary<'p>(binary: Term<'p>, to: &mut [u8]) -> Option<&'p [u8]> {
    let bytes = binary.as_bits()?.as_bytes()?;
    // Sizes are hard to predict, so one or two words are copied in the same way.
    if let Some(words @ ([_] | [_, _])) = binary.heap_words() {
        to[..WORD_BYTES].copy_from_slice(&words[0].to_ne_bytes());
        to[WORD_BYTES..][..WORD_BYTES].copy_from_slice(&words[words.len() - 1].to_ne_bytes());
    } else {
        to.get_mut(..bytes.len()).filter(|_| bytes.len() <= RUN_BYTES)?.copy_from_slice(bytes);
    }
    Some(bytes)
}
