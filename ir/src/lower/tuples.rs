//! Copies tuples and other boxed terms, with some of their words changed.

use joist_abi::term::{self, Kind};

use super::builder::condition;
use super::function::FunctionLowering;
use super::process::Field;
use super::terms::bits;
use crate::frame::{Comparison, Operand};

/// A larger tuple is copied by a loop.
const MAX_UNROLLED_COPY: u32 = 16;
const MAX_LONG_UNROLLED_COPY: u32 = 48;

/// A smaller tuple is copied a word at a time. It has often just been written, and a load that
/// spans two recent stores waits for both to finish.
const MIN_PAIRED_COPY: u32 = 8;

impl FunctionLowering<'_, '_, '_> {
    /// Writes in place only into a tuple made since the last collection.
    pub fn update_tuple(
        &mut self,
        tuple: Operand,
        arity: u32,
        changes: &[(u32, Operand)],
        in_place: bool,
    ) -> Operand {
        self.state.note_allocation();
        if !in_place {
            return self.copy_tuple(tuple, arity, changes);
        }
        let code = &mut self.body.code;
        let (start, top, old) =
            (code.get(Field::FreshStart), code.get(Field::HeapTop), code.cold_block());
        let (offset, size) = (code.subtract(tuple, start), code.subtract(top, start));
        code.require(condition(offset, Comparison::Below, size), old);
        let (join, [target]) = code.block_with_parameters();
        code.jump(join, &[tuple]);
        code.switch_to(old);
        let copy = self.copy_words(tuple, i64::from(1 + arity).into());
        self.body.code.continue_at(join, &[copy]);
        self.overwrite(target, changes)
    }

    fn copy_tuple(&mut self, tuple: Operand, arity: u32, changes: &[(u32, Operand)]) -> Operand {
        let most =
            if self.use_long_fast_paths { MAX_LONG_UNROLLED_COPY } else { MAX_UNROLLED_COPY };
        if arity > most || !self.use_fast_paths {
            let copy = self.copy_words(tuple, i64::from(1 + arity).into());
            return self.overwrite(copy, changes);
        }
        let address = self.body.allocate(1 + arity as usize);
        let code = &mut self.body.code;
        let header = bits(Kind::Tuple.header(arity as usize));
        let copy = code.write_words((address, 0), &[header], term::TAG_BOXED);
        let change = |index| changes.iter().rev().find(|change| change.0 == index);
        let mut indices = 0..arity;
        while let Some(index) = indices.next() {
            let word = 1 + index as usize;
            let (to, from) = (code.boxed_word(copy, word), code.boxed_word(tuple, word));
            let is_pair =
                arity >= MIN_PAIRED_COPY && index + 1 < arity && change(index + 1).is_none();
            match change(index) {
                Some(change) => code.store(to, change.1),
                None if is_pair => {
                    code.copy_pair(to, from);
                    indices.next();
                }
                None => {
                    let value = code.load(from);
                    code.store(to, value);
                }
            }
        }
        copy
    }

    /// Copies a boxed term of this many words with its header, which are at least two.
    pub fn copy_words(&mut self, boxed: Operand, words: Operand) -> Operand {
        let address = self.body.allocate_counted(words);
        let code = &mut self.body.code;
        let copy = code.add(address, bits(term::TAG_BOXED));
        let (step, [offset]) = code.block_with_parameters();
        let (bytes, pair) = (code.bytes_in(words), i64::from(code.words(2)));
        let last = code.subtract(bytes, pair);
        code.continue_at(step, &[last]);
        let (from, to) = (code.add(boxed, offset), code.add(copy, offset));
        code.copy_pair(code.boxed_word(to, 0), code.boxed_word(from, 0));
        let (next, again) = (code.subtract(offset, pair), code.block());
        code.in_block(again, |code| code.jump(step, &[next]));
        code.branch_if(condition(0, Comparison::Less, next), again);
        // With an odd number of words, this overlaps the pair after it.
        code.copy_pair(code.boxed_word(copy, 0), code.boxed_word(boxed, 0));
        copy
    }

    fn overwrite(&mut self, tuple: Operand, changes: &[(u32, Operand)]) -> Operand {
        for &(index, value) in changes {
            self.body.code.store(self.body.code.boxed_word(tuple, 1 + index as usize), value);
        }
        tuple
    }
}
