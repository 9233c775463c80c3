//! Static bytes under construction.

use joist_abi::WordSize;

use crate::frame::{Data, Operand, Relocation, Symbol};

pub(crate) struct Blob {
    word: WordSize,
    data: Data,
}

impl Blob {
    pub fn new(symbol: Symbol, word: WordSize) -> Self {
        let data = Data { symbol, writable: false, bytes: Vec::new(), addresses: Vec::new() };
        Self { word, data }
    }

    pub fn writable(mut self) -> Self {
        self.data.writable = true;
        self
    }

    pub fn word(&self) -> WordSize {
        self.word
    }

    pub fn is_empty(&self) -> bool {
        self.data.bytes.is_empty()
    }

    /// Adds zeroed bytes, up to a whole number of words, and returns their offset.
    pub fn reserve(&mut self, bytes: usize) -> usize {
        let offset = self.data.bytes.len();
        self.data.bytes.resize(offset + bytes.next_multiple_of(self.word.bytes()), 0);
        offset
    }

    pub fn reserve_words(&mut self, words: usize) -> usize {
        self.reserve(words * self.word.bytes())
    }

    /// Adds the bytes and returns their address.
    pub fn append(&mut self, bytes: &[u8]) -> Operand {
        let offset = self.reserve(bytes.len());
        self.put_bytes(offset, bytes);
        self.address(offset)
    }

    /// Adds the words and returns their offset.
    pub fn append_words(&mut self, words: &[Operand]) -> usize {
        let offset = self.reserve_words(words.len());
        for (index, &word) in words.iter().enumerate() {
            self.put(offset + index * self.word.bytes(), word);
        }
        offset
    }

    pub fn address(&self, offset: usize) -> Operand {
        Operand::Address(self.data.symbol, offset as i32)
    }

    pub fn put_bytes(&mut self, offset: usize, bytes: &[u8]) {
        self.data.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Writes a word, which is a number or an address.
    pub fn put(&mut self, offset: usize, word: Operand) {
        match word {
            Operand::Word(value) => {
                self.put_bytes(offset, &value.to_le_bytes()[..self.word.bytes()])
            }
            Operand::Address(symbol, addend) => {
                self.data.addresses.push(Relocation { offset: offset as u32, symbol, addend });
            }
            Operand::Value(_) | Operand::Float(_) => unreachable!("{word:?} is not a static word"),
        }
    }

    pub fn put_count(&mut self, offset: usize, count: usize) {
        self.put(offset, Operand::Word(count as i64));
    }

    pub fn finish(mut self) -> Data {
        self.data.addresses.sort_unstable_by_key(|relocation| relocation.offset);
        self.data
    }
}
