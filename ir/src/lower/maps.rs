//! Looks an immediate key up in a small map inline.

use joist_abi::term::{self, Kind};

use super::builder::{Builder, condition, not_equal};
use super::function::FunctionLowering;
use super::instructions::Use;
use super::terms::{Typed, bits};
use crate::builtin::Builtin;
use crate::frame::{Block, Comparison, Operand};
use crate::ssa::{Raise, Service, TypeTest};

impl FunctionLowering<'_, '_, '_> {
    pub fn lower_map_get_service(&mut self, it: Use<'_>) -> Option<Operand> {
        if !it.failure.is_guard() {
            return None;
        }
        let missing = self.failure_block(it.failure, Raise::Recorded);
        Some(self.look_up(it.operands[0].word, it.operands[1], missing))
    }

    pub fn lower_map_builtin(&mut self, builtin: Builtin, it: Use<'_>) -> Option<Operand> {
        let (key, map) = (it.operands[0], it.operands[1]);
        Some(self.unless_invalid(it, |this, invalid| {
            this.require_type(TypeTest::Map, map, invalid);
            if builtin == Builtin::MapGet {
                return this.look_up(map.word, key, invalid);
            }
            let missing = this.body.code.block();
            this.look_up(map.word, key, missing);
            let (yes, no) = (this.body.boolean(true), this.body.boolean(false));
            this.body.code.merge(yes, missing, |_| no)
        }))
    }

    fn look_up(&mut self, map: Operand, key: Typed, missing: Block) -> Operand {
        let service = self.body.object.service(Service::MapGet);
        let in_runtime = |code: &mut Builder| {
            let value = code.call(service, &[map, key.word]);
            code.require(not_equal(value, bits(term::NONE)), missing);
            value
        };
        let code = &mut self.body.code;
        if !(self.is_busy && key.known.is_immediate(code.word)) {
            return in_runtime(code);
        }
        let (is_small, hashed) =
            (code.has_kind(map, Kind::SmallMap, Kind::SmallMap), code.cold_block());
        code.require(is_small, hashed);
        let value = code.search_small_map(map, key.word, missing);
        code.merge(value, hashed, in_runtime)
    }
}

impl Builder {
    pub fn map_size(&mut self, map: Operand) -> Operand {
        let first = self.load_boxed(map, 1);
        let (is_hashed, small) = (self.has_kind(map, Kind::HashMap, Kind::HashMap), self.block());
        self.require(is_hashed, small);
        self.merge(first, small, |code| code.boxed_size(first))
    }

    /// Searches from the last key down. A value lies one word further into the map than its key
    /// does into the tuple of keys.
    fn search_small_map(&mut self, map: Operand, key: Operand, missing: Block) -> Operand {
        let (header, keys) = (self.load_boxed(map, 0), self.load_boxed(map, 1));
        let words = self.shift_right_unsigned(header, term::HEADER_SIZE_SHIFT);
        let end = self.shift_left(words, self.word.bytes().ilog2());
        let (step, [above]) = self.block_taking();
        self.continue_at(step, &[end]);
        let offset = self.subtract(above, i64::from(self.words(1)));
        self.require(condition(0, Comparison::Less, offset), missing);
        let place = self.add(keys, offset);
        let (candidate, again) = (self.load_boxed(place, 0), self.block());
        self.aside(again, |code| code.jump(step, &[offset]));
        self.leave_if(not_equal(candidate, key), again);
        let place = self.add(map, offset);
        self.load_boxed(place, 1)
    }
}
