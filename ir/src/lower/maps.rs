//! The inline paths of small maps: making one of known keys, and finding or changing immediate
//! keys.

use std::collections::BTreeMap;

use joist_abi::term::{self, Kind, MAX_SMALL_MAP};

use super::builder::{Builder, not_equal};
use super::function::FunctionLowering;
use super::instructions::TypedInstruction;
use super::terms::bits;
use crate::Constant;
use crate::frame::{Block, Operand};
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
        Some(self.look_up(inst, [0, 1], missing))
    }

    pub fn lower_map_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        inst: TypedInstruction<'_>,
    ) -> Option<Operand> {
        let map = inst.operands[1];
        Some(self.with_error_path(inst, |this, invalid| {
            this.require_type(TypeTest::Map, map, invalid);
            if intrinsic == Intrinsic::MapGet {
                return this.look_up(inst, [1, 0], invalid);
            }
            let missing = this.body.code.block();
            this.look_up(inst, [1, 0], missing);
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
        let keys: Vec<_> = (0..pairs.len()).map(|pair| self.key(inst, 1 + 2 * pair)).collect();
        let code = &mut self.body.code;
        let (is_small, slow) =
            (code.has_kind(map, Kind::SmallMap, Kind::SmallMap), code.cold_block());
        code.require(is_small, slow);
        let offsets: Vec<Operand> =
            keys.into_iter().map(|key| code.find_key(map, key, slow)).collect();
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

    /// The operand at this position, and whether it is a key from the first half of the order.
    fn key(&self, inst: TypedInstruction<'_>, position: usize) -> (Operand, bool) {
        let constant = self.function.constant(inst.instruction.operands[position]);
        let is_early = constant.and_then(Constant::as_atom).is_some_and(|it| it.as_str() < "m");
        (inst.operands[position].word, is_early)
    }

    /// Takes the positions of the map and the key among the operands.
    fn look_up(
        &mut self,
        inst: TypedInstruction<'_>,
        [map, key]: [usize; 2],
        missing: Block,
    ) -> Operand {
        let (map, sought, key) = (inst.operands[map].word, self.key(inst, key), inst.operands[key]);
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
        let offset = code.find_key(map, sought, missing);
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
    /// into the map. The keys are sorted, so the search starts at the end that the key is nearer.
    fn find_key(
        &mut self,
        map: Operand,
        (key, is_early): (Operand, bool),
        missing: Block,
    ) -> Operand {
        let (words, keys) = (self.boxed_words(map), self.load_boxed(map, 1));
        let (end, word) = (self.bytes_in(words), i64::from(self.words(1)));
        let last = self.subtract(end, word);
        self.require(not_equal(last, 0), missing);
        let (step, [offset]) = self.block_with_parameters();
        self.continue_at(step, &[if is_early { word.into() } else { last }]);
        let place = self.add(keys, offset);
        let (candidate, other) = (self.load_boxed(place, 0), self.block());
        self.in_block(other, |code| {
            let next = code.add(offset, if is_early { word } else { -word });
            code.require(not_equal(next, if is_early { end } else { 0.into() }), missing);
            code.jump(step, &[next]);
        });
        self.branch_if(not_equal(candidate, key), other);
        offset
    }
}
