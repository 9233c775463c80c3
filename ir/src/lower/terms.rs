//! Emits the tag tests, loads and stores of the term layout.

use joist_abi::term::{self, Kind};

use super::builder::{Builder, condition, equal};
use crate::frame::{Block, Comparison, Condition, Memory, Operand, Region, Width};
use crate::types::{Kinds, Type};

/// An operand, with its type at this use.
#[derive(Clone, Copy)]
pub(super) struct Typed {
    pub word: Operand,
    pub known: Type,
}

pub(super) fn words_of(operands: &[Typed]) -> Vec<Operand> {
    operands.iter().map(|operand| operand.word).collect()
}

/// A constant of `joist_abi::term`.
pub(super) fn bits(constant: u64) -> Operand {
    Operand::Word(constant as i64)
}

pub(super) fn heap_word(base: Operand, offset: i32) -> Memory {
    Memory { base, offset, width: Width::Word, region: Region::Heap }
}

impl Builder {
    pub fn tag_small(&mut self, value: Operand) -> Operand {
        let small = self.shift_left(value, term::TAG_BITS);
        if let Operand::Value(small) = small {
            self.untagged[small] = Some(value);
        }
        small
    }

    pub fn untag_small(&mut self, small: Operand) -> Operand {
        match small {
            Operand::Value(small) if let Some(value) = self.untagged[small] => value,
            _ => self.shift_right(small, term::TAG_BITS),
        }
    }

    pub fn has_tag(&mut self, word: Operand, tag: u64, mask: u64) -> Condition {
        // Taking the tag off first lets a test instruction do the rest.
        let untagged = self.subtract(word, bits(tag));
        equal(self.and(untagged, bits(mask)), 0)
    }

    pub fn has_primary_tag(&mut self, word: Operand, tag: u64) -> Condition {
        self.has_tag(word, tag, term::TAG_MASK)
    }

    /// Continues if all the operands are small integers. One test covers all not known to be small.
    pub fn require_smalls(&mut self, operands: &[Typed], otherwise: Block) {
        let word = self.word;
        let mut unproven = words_of(
            &operands.iter().copied().filter(|each| !each.known.is_small(word)).collect::<Vec<_>>(),
        );
        unproven.dedup();
        if let Some(together) = unproven.into_iter().reduce(|left, right| self.or(left, right)) {
            let is_small = self.has_primary_tag(together, term::TAG_SMALL);
            self.require(is_small, otherwise);
        }
    }

    pub fn require_boxed(&mut self, operand: Typed, otherwise: Block) {
        let always_boxed =
            Kinds::FLOAT | Kinds::TUPLE | Kinds::MAP | Kinds::FUN | Kinds::BIT_STRING;
        if !operand.known.is(always_boxed) {
            let is_boxed = self.has_primary_tag(operand.word, term::TAG_BOXED);
            self.require(is_boxed, otherwise);
        }
    }

    /// Whether a boxed term's kind is one from `first` to `last`.
    pub fn has_kind(&mut self, boxed: Operand, first: Kind, last: Kind) -> Condition {
        let byte = self.load(Memory { width: Width::Bits8, ..self.boxed_word(boxed, 0) });
        if first == last {
            return equal(byte, i64::from(first.header_byte()));
        }
        let distance = self.subtract(byte, i64::from(first.header_byte()));
        let span = i64::from(last.header_byte() - first.header_byte());
        condition(distance, Comparison::BelowOrEqual, span)
    }

    /// Continues if the operand is of one class, whose terms all have one kind of header.
    pub fn require_kind(&mut self, operand: Typed, class: Kinds, kind: Kind, otherwise: Block) {
        if !operand.known.is(class) {
            self.require_boxed(operand, otherwise);
            let has_kind = self.has_kind(operand.word, kind, kind);
            self.require(has_kind, otherwise);
        }
    }

    /// A word of a boxed term; the header is word 0.
    pub fn boxed_word(&self, boxed: Operand, index: usize) -> Memory {
        heap_word(boxed, self.words(index) - term::TAG_BOXED as i32)
    }

    pub fn load_boxed(&mut self, boxed: Operand, index: usize) -> Operand {
        self.load(self.boxed_word(boxed, index))
    }

    /// The number of words after a boxed term's header.
    pub fn boxed_words(&mut self, boxed: Operand) -> Operand {
        let header = self.load_boxed(boxed, 0);
        self.shift_right_unsigned(header, term::HEADER_SIZE_SHIFT)
    }

    /// The same as a small integer.
    pub fn boxed_size(&mut self, boxed: Operand) -> Operand {
        let words = self.boxed_words(boxed);
        self.tag_small(words)
    }

    pub fn load_head(&mut self, cons: Operand) -> Operand {
        self.load(heap_word(cons, -(term::TAG_CONS as i32)))
    }

    pub fn load_tail(&mut self, cons: Operand) -> Operand {
        self.load(heap_word(cons, self.words(1) - term::TAG_CONS as i32))
    }

    pub fn load_float(&mut self, boxed: Operand) -> Operand {
        self.load(Memory { width: Width::Float, ..self.boxed_word(boxed, 1) })
    }

    /// The words of a float on the heap, with its header.
    pub fn float_words(&self) -> usize {
        1 + size_of::<f64>() / self.word.bytes()
    }

    /// Fills fresh heap words, `offset` bytes above `base`, with a float and returns its term.
    pub fn write_float(&mut self, (base, offset): (Operand, i32), value: Operand) -> Operand {
        self.store(heap_word(base, offset), bits(Kind::Float.header(self.float_words() - 1)));
        self.store(
            Memory { width: Width::Float, ..heap_word(base, offset + self.words(1)) },
            value,
        );
        self.add(base, i64::from(offset) + term::TAG_BOXED as i64)
    }

    /// Fills fresh heap words with a header and its fields, and returns the term.
    pub fn write_boxed(
        &mut self,
        place: (Operand, i32),
        kind: Kind,
        fields: &[Operand],
    ) -> Operand {
        let words = [&[bits(kind.header(fields.len()))], fields].concat();
        self.write_words(place, &words, term::TAG_BOXED)
    }

    /// Fills fresh heap words, and returns their address with a tag.
    pub fn write_words(
        &mut self,
        (base, offset): (Operand, i32),
        words: &[Operand],
        tag: u64,
    ) -> Operand {
        for (index, &word) in words.iter().enumerate() {
            self.store(heap_word(base, offset + self.words(index)), word);
        }
        self.add(base, i64::from(offset) + tag as i64)
    }
}
