//! The inline paths of small maps: making one of known keys, and finding or changing immediate
//! keys.

use std::collections::BTreeMap;

use joist_abi::term::{self, Kind, MAX_SMALL_MAP};

use super::builder::{Builder, condition, not_equal};
use super::function::FunctionLowering;
use super::instructions::TypedInstruction;
use super::terms::{Typed, bits};
use crate::Constant;
use crate::frame::{Block, Comparison, Operand};
use crate::natives::Intrinsic;
use crate::ssa::{Raise, Service, TypeTest};

/// Each key that is changed inline has a search loop of its own.
const MAX_INLINE_CHANGES: usize = 4;

impl FunctionLowering<'_, '_, '_> {
    pub fn lower_map_get_service(&mut self, inst: TypedInstruction<'_>) -> Option<Operand> {
        if !inst.failure.is_guard() {
            return None;
        }
        let missing = self.failure_block(inst.failure, Raise::Recorded);
        Some(self.look_up(inst.operands[0].word, inst.operands[1], missing))
    }

    pub fn lower_map_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        inst: TypedInstruction<'_>,
    ) -> Option<Operand> {
        let (key, map) = (inst.operands[0], inst.operands[1]);
        Some(self.with_error_path(inst, |this, invalid| {
            this.require_type(TypeTest::Map, map, invalid);
            if intrinsic == Intrinsic::MapGet {
                return this.look_up(map.word, key, invalid);
            }
            let missing = this.body.code.block();
            this.look_up(map.word, key, missing);
            let (yes, no) = (this.body.boolean(true), this.body.boolean(false));
            this.body.code.merge(yes, missing, |_| no)
        }))
    }

    /// Lowers `=>` or `:=`. Returns `None`, and emits nothing, if there is no inline path.
    pub fn lower_map_change(
        &mut self,
        service: Service,
        inst: TypedInstruction<'_>,
    ) -> Option<Operand> {
        if service == Service::MapPut
            && let Some(map) = self.make_map(inst)
        {
            return Some(map);
        }
        let (map, (pairs, _)) = (inst.operands[0].word, inst.operands[1..].as_chunks());
        let word = self.body.options.word;
        // `=>` often adds its key, and the search would then be made twice.
        let is_inline = self.use_long_fast_paths
            && service == Service::MapUpdate
            && pairs.len() <= MAX_INLINE_CHANGES
            && pairs.iter().all(|[key, _]| key.known.is_immediate(word));
        if !is_inline {
            return None;
        }
        let code = &mut self.body.code;
        let (is_small, slow) =
            (code.has_kind(map, Kind::SmallMap, Kind::SmallMap), code.cold_block());
        code.require(is_small, slow);
        let offsets: Vec<Operand> =
            pairs.iter().map(|[key, _]| code.find_key(map, key.word, slow)).collect();
        let words = code.boxed_words(map);
        let words = code.add(words, 1);
        let copy = self.copy_words(map, words);
        let code = &mut self.body.code;
        for (offset, [_, value]) in offsets.into_iter().zip(pairs) {
            let place = code.add(copy, offset);
            code.store(code.boxed_word(place, 1), value.word);
        }
        Some(self.join_runtime_path(copy, slow, inst))
    }

    /// A constant map with more constant keys. All such maps share one static tuple of keys.
    fn make_map(&mut self, inst: TypedInstruction<'_>) -> Option<Operand> {
        let function = self.function;
        let Constant::Map(source) = function.constant(inst.instruction.operands[0])? else {
            return None;
        };
        let mut fields: BTreeMap<&Constant, Result<Operand, &Constant>> = BTreeMap::new();
        fields.extend(source.iter().take(MAX_SMALL_MAP + 1).map(|(key, value)| (key, Err(value))));
        for (&key, [_, value]) in
            inst.instruction.operands[1..].iter().step_by(2).zip(inst.operands[1..].as_chunks().0)
        {
            fields.insert(function.constant(key)?, Ok(value.word));
        }
        if fields.len() > MAX_SMALL_MAP {
            return None;
        }
        let mut words = vec![self.body.constant(&Constant::tuple(fields.keys().copied().cloned()))];
        words.extend(
            fields.values().map(|field| field.unwrap_or_else(|kept| self.body.constant(kept))),
        );
        self.state.note_allocation();
        Some(self.body.make_boxed(Kind::SmallMap, &words))
    }

    fn look_up(&mut self, map: Operand, key: Typed, missing: Block) -> Operand {
        let service = self.body.object.service(Service::MapGet);
        let in_runtime = |code: &mut Builder| {
            let value = code.call(service, &[map, key.word]);
            code.require(not_equal(value, bits(term::NONE)), missing);
            value
        };
        let code = &mut self.body.code;
        if !(self.use_long_fast_paths && key.known.is_immediate(code.word)) {
            return in_runtime(code);
        }
        let (is_small, hashed) =
            (code.has_kind(map, Kind::SmallMap, Kind::SmallMap), code.cold_block());
        code.require(is_small, hashed);
        let offset = code.find_key(map, key.word, missing);
        let place = code.add(map, offset);
        let value = code.load_boxed(place, 1);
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

    /// The offset in bytes of a key in a small map's tuple of keys. Its value lies one word further
    /// into the map.
    fn find_key(&mut self, map: Operand, key: Operand, missing: Block) -> Operand {
        let (words, keys) = (self.boxed_words(map), self.load_boxed(map, 1));
        let end = self.bytes_in(words);
        let (step, [above]) = self.block_with_parameters();
        self.continue_at(step, &[end]);
        let offset = self.subtract(above, i64::from(self.words(1)));
        self.require(condition(0, Comparison::Less, offset), missing);
        let place = self.add(keys, offset);
        let (candidate, again) = (self.load_boxed(place, 0), self.block());
        self.in_block(again, |code| code.jump(step, &[offset]));
        self.branch_if(not_equal(candidate, key), again);
        offset
    }
}
