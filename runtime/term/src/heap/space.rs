//! The memory of an old generation. It is a list of pieces, so that it takes only what it uses, and
//! the pieces that a major collection frees serve the next generation as it grows.

use std::ops::Range;

use joist_sys::allocator::Chunk;

use super::Block;
use crate::repr::layout::WORD_BYTES;
use crate::testing::stress;

/// Like a block, a chunk ends in a word of padding.
const CHUNK_WORDS: usize = Chunk::BYTES / WORD_BYTES - 1;
const MIN_PIECE_WORDS: usize = 255;

enum Memory {
    Block(Block),
    Chunk(Chunk),
}

struct Piece {
    memory: Memory,
    /// Where its objects end.
    top: usize,
}

impl Piece {
    fn bounds(&self) -> Range<usize> {
        match &self.memory {
            Memory::Block(block) => block.start()..block.end(),
            Memory::Chunk(chunk) => chunk.start()..chunk.start() + CHUNK_WORDS * WORD_BYTES,
        }
    }
}

/// Objects that lie side by side in each of its pieces. Only the last piece takes new ones.
#[derive(Default)]
pub struct Space {
    pieces: Vec<Piece>,
    words: usize,
}

impl Space {
    /// A space that holds this many words in one piece, with no room to spare.
    pub fn exactly(words: usize) -> Self {
        let mut space = Self::default();
        space.add(Memory::Block(Block::new(words)));
        space
    }

    /// The words that its objects take.
    pub fn words(&self) -> usize {
        self.words
    }

    /// The addresses of the objects of each piece.
    pub fn used(&self) -> impl Iterator<Item = Range<usize>> {
        self.pieces.iter().map(|piece| piece.bounds().start..piece.top)
    }

    pub fn piece_count(&self) -> usize {
        self.pieces.len()
    }

    /// The addresses of the objects in the piece with this number, from 1. Number 0 has none.
    pub fn used_in(&self, piece: usize) -> Range<usize> {
        self.pieces[..piece].last().map_or(0..0, |piece| piece.bounds().start..piece.top)
    }

    /// Where the next objects go.
    pub fn room(&self) -> Range<usize> {
        self.pieces.last().map_or(0..0, |piece| piece.top..piece.bounds().end)
    }

    /// Notes that objects now fill the room up to `top`.
    pub fn fill_to(&mut self, top: usize) {
        if let Some(piece) = self.pieces.last_mut() {
            self.words += (top - std::mem::replace(&mut piece.top, top)) / WORD_BYTES;
        }
    }

    /// Adds a piece with room for at least `words`. Small pieces double the space.
    pub fn grow(&mut self, words: usize) {
        let wanted = words.max(self.words).max(MIN_PIECE_WORDS);
        self.add(if stress::always_collects() {
            Memory::Block(Block::new(words.max(self.words / 4)))
        } else if words > CHUNK_WORDS {
            Memory::Block(Block::new(words))
        } else if wanted > CHUNK_WORDS / 4 {
            Memory::Chunk(Chunk::allocate())
        } else {
            Memory::Block(Block::rounded(wanted))
        });
    }

    fn add(&mut self, memory: Memory) {
        let mut piece = Piece { memory, top: 0 };
        piece.top = piece.bounds().start;
        self.pieces.push(piece);
    }
}
