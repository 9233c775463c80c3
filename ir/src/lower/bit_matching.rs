//! The inline paths of bit-syntax matching: positions, sizes, and fields that fit a word.

use joist_abi::bits::{self as layout, VIEW_WORDS, View};
use joist_abi::offset;
use joist_abi::term::{self, Kind};

use super::builder::{Builder, condition, equal};
use super::function::FunctionLowering;
use super::instructions::TypedInstruction;
use super::terms::{Typed, bits, heap_word};
use crate::Constant;
use crate::frame::{
    BinaryOperator, Block, Comparison, Memory, Operand, Region, UnaryOperator, Width,
};
use crate::ssa::{Raise, Service};
use crate::types::Kinds;

#[derive(Clone, Copy)]
pub(super) enum ViewField {
    End,
    Start,
    Data,
    Owner,
}

impl FunctionLowering<'_, '_, '_> {
    /// Returns `None`, and emits nothing, for a service with no inline path.
    pub fn lower_match(&mut self, service: Service, inst: TypedInstruction<'_>) -> Option<Operand> {
        let subject = *inst.operands.first()?;
        let context = subject.word;
        let constant = |position: usize| inst.operands[position].known.integer();
        match service {
            Service::MatchStart => return Some(self.start_match(subject, inst)),
            Service::MatchPosition => {
                let start = self.body.code.load_view_field(context, ViewField::Start);
                return Some(self.body.code.tag_small(start));
            }
            Service::MatchSetPosition => {
                let start = self.body.code.untag_small(inst.operands[1].word);
                self.body.code.store_view_field(context, ViewField::Start, start);
            }
            Service::MatchSkipTail => {
                let end = self.body.code.load_view_field(context, ViewField::End);
                self.body.code.store_view_field(context, ViewField::Start, end);
            }
            Service::MatchAtLeast => {
                let size = constant(1).filter(|&size| self.is_small_size(size))?;
                let unit = constant(2).filter(|&unit| unit > 0 && unit.count_ones() == 1)?;
                let failed = self.mismatch_block(inst);
                let code = &mut self.body.code;
                let left = code.bits_left(context);
                code.require(condition(size, Comparison::BelowOrEqual, left), failed);
                if unit > 1 {
                    let beyond = code.subtract(left, size % unit);
                    let odd = code.and(beyond, unit - 1);
                    code.require(equal(odd, 0), failed);
                }
            }
            Service::MatchExactly => {
                let size = constant(1).filter(|&size| self.is_small_size(size))?;
                let (failed, left) = (self.mismatch_block(inst), self.body.code.bits_left(context));
                self.body.code.require(equal(left, size), failed);
            }
            Service::MatchSkip => {
                let size = constant(1)?
                    .checked_mul(constant(2)?)
                    .filter(|&size| self.is_small_size(size))?;
                let start = self.field_start(context, size, inst);
                self.body.code.advance(context, start, size);
            }
            Service::MatchInteger => {
                return self.match_integer(
                    constant(1)?.checked_mul(constant(2)?)?,
                    constant(3)?,
                    inst,
                );
            }
            Service::MatchLiteral => self.match_literal(inst)?,
            Service::MatchUtf8 => return Some(self.match_utf8(inst)),
            Service::MatchTail if self.use_long_fast_paths => return Some(self.match_tail(inst)),
            _ => return None,
        }
        Some(bits(term::NIL))
    }

    /// Whether a size can be added to a bit position without overflow, on any target.
    fn is_small_size(&self, size: i64) -> bool {
        (0..1 << 24).contains(&size)
    }

    /// A field may start at any bit of its first byte, and must leave room for a tag.
    pub fn widest_field(&self) -> i64 {
        i64::from(self.body.options.word.bits()) - 8
    }

    /// Where a failed match goes. With no edge it is known to succeed.
    fn mismatch_block(&mut self, inst: TypedInstruction<'_>) -> Block {
        if inst.failure.is_guard() {
            self.failure_block(inst.failure, Raise::Recorded)
        } else {
            self.body.code.cold_block()
        }
    }

    /// The position of a field, which is checked to be there unless that is known.
    pub fn field_start(
        &mut self,
        context: Operand,
        size: i64,
        inst: TypedInstruction<'_>,
    ) -> Operand {
        let start = self.body.code.load_view_field(context, ViewField::Start);
        if inst.failure.is_guard() && inst.can_fail() {
            let failed = self.mismatch_block(inst);
            let code = &mut self.body.code;
            let (after, end) =
                (code.add(start, size), code.load_view_field(context, ViewField::End));
            code.require(condition(after, Comparison::BelowOrEqual, end), failed);
        }
        start
    }

    fn start_match(&mut self, subject: Typed, inst: TypedInstruction<'_>) -> Operand {
        if subject.known.is(Kinds::CONTEXT) {
            return subject.word;
        }
        let failed = self.mismatch_block(inst);
        let code = &mut self.body.code;
        code.require_boxed(subject, failed);
        let (is_context, other) =
            (code.has_kind(subject.word, Kind::MatchContext, Kind::MatchContext), code.block());
        code.require(is_context, other);
        if !self.use_long_fast_paths {
            return self.join_runtime_path(subject.word, other, inst);
        }
        let (join, [context]) = code.block_with_parameters();
        code.jump(join, &[subject.word]);
        code.switch_to(other);
        let made = self.new_context(subject, failed);
        self.body.code.continue_at(join, &[made]);
        context
    }

    fn new_context(&mut self, subject: Typed, failed: Block) -> Operand {
        let code = &mut self.body.code;
        code.require_bit_string(subject, failed);
        self.state.note_allocation();
        let address = self.body.allocate(VIEW_WORDS);
        let code = &mut self.body.code;
        let (start, data, owner) = code.view_fields(subject.word);
        let end = code.load_view_field(subject.word, ViewField::End);
        code.write_boxed((address, 0), Kind::MatchContext, &[end, start, data, owner])
    }

    fn match_integer(
        &mut self,
        size: i64,
        flags: i64,
        inst: TypedInstruction<'_>,
    ) -> Option<Operand> {
        let is_little = flags & layout::LITTLE != 0 && size > 8;
        if !(1..=self.widest_field()).contains(&size) || (is_little && size % 8 != 0) {
            return None;
        }
        let context = inst.operands[0].word;
        let start = self.field_start(context, size, inst);
        if size == 8 && flags & layout::SIGNED == 0 && self.use_long_fast_paths {
            return Some(self.match_byte(start, inst));
        }
        let code = &mut self.body.code;
        let unused = code.word.bits() - size as u32;
        let mut field = code.peek(context, start);
        if is_little {
            let swapped = code.unary(UnaryOperator::ByteSwap, field);
            field = code.shift_left(swapped, unused);
        }
        code.advance(context, start, size);
        let is_signed = flags & layout::SIGNED != 0;
        let value = if is_signed {
            code.shift_right(field, unused)
        } else {
            code.shift_right_unsigned(field, unused)
        };
        Some(code.tag_small(value))
    }

    /// A byte is nearly always aligned, and then needs no shifts.
    fn match_byte(&mut self, start: Operand, inst: TypedInstruction<'_>) -> Operand {
        let (context, code) = (inst.operands[0].word, &mut self.body.code);
        let (odd, unaligned) = (code.and(start, 7), code.cold_block());
        code.require(equal(odd, 0), unaligned);
        let base = code.byte_address(context, start);
        let byte =
            code.load(Memory { base, offset: 0, width: Width::Bits8, region: Region::Bytes });
        let byte = code.merge(byte, unaligned, |code| {
            let field = code.peek(context, start);
            code.shift_right_unsigned(field, code.word.bits() - 8)
        });
        code.advance(context, start, 8);
        code.tag_small(byte)
    }

    fn match_literal(&mut self, inst: TypedInstruction<'_>) -> Option<()> {
        let Constant::Bits(literal) = self.function.constant(inst.instruction.operands[1])? else {
            return None;
        };
        let size =
            Some(literal.bits() as i64).filter(|size| (1..=self.widest_field()).contains(size))?;
        let padded = literal.bytes().iter().fold(0, |value, &byte| value << 8 | i64::from(byte));
        let expected = padded >> (literal.bytes().len() as i64 * 8 - size);
        let context = inst.operands[0].word;
        let (start, failed) = (self.field_start(context, size, inst), self.mismatch_block(inst));
        let code = &mut self.body.code;
        let field = code.peek(context, start);
        let field = code.shift_right_unsigned(field, code.word.bits() - size as u32);
        code.require(equal(field, expected), failed);
        code.advance(context, start, size);
        Some(())
    }

    /// Makes a view, unless the tail is a short part of something long, which the runtime copies.
    fn match_tail(&mut self, inst: TypedInstruction<'_>) -> Operand {
        let (context, code) = (inst.operands[0].word, &mut self.body.code);
        let [end, start] =
            [ViewField::End, ViewField::Start].map(|part| code.load_view_field(context, part));
        let (short, shared, copied) =
            (8 * layout::MAX_HEAP_BYTES as i64, code.block(), code.block());
        code.branch_if(condition(end, Comparison::BelowOrEqual, short), shared);
        let length = code.subtract(end, start);
        code.branch(condition(short, Comparison::Below, length), shared, copied);
        code.switch_to(shared);
        let [data, owner] =
            [ViewField::Data, ViewField::Owner].map(|part| code.load_view_field(context, part));
        let view = self.body.make_boxed(Kind::BitsView, &[end, start, data, owner]);
        self.join_runtime_path(view, copied, inst)
    }
}

impl Builder {
    fn part(&self, view: Operand, part: ViewField) -> Memory {
        let offset = match part {
            ViewField::End => offset!(self.word, View, end),
            ViewField::Start => offset!(self.word, View, start),
            ViewField::Data => offset!(self.word, View, data),
            ViewField::Owner => offset!(self.word, View, owner),
        };
        heap_word(view, offset as i32 - term::TAG_BOXED as i32)
    }

    pub fn load_view_field(&mut self, view: Operand, part: ViewField) -> Operand {
        self.load(self.part(view, part))
    }

    pub fn store_view_field(&mut self, view: Operand, part: ViewField, value: Operand) {
        self.store(self.part(view, part), value);
    }

    /// The address of a heap bit string's first byte.
    pub fn heap_bytes(&mut self, on_heap: Operand) -> Operand {
        self.add(on_heap, i64::from(self.boxed_word(on_heap, 2).offset))
    }

    /// The start, data and owner fields for a view of a bit string, whether or not it is one
    /// already.
    pub fn view_fields(&mut self, subject: Operand) -> (Operand, Operand, Operand) {
        let (join, [start, data, owner]) = self.block_with_parameters();
        let (is_on_heap, view) =
            (self.has_kind(subject, Kind::HeapBits, Kind::HeapBits), self.block());
        self.require(is_on_heap, view);
        let bytes = self.heap_bytes(subject);
        self.jump(join, &[0.into(), bytes, subject]);
        self.switch_to(view);
        let parts = [ViewField::Start, ViewField::Data, ViewField::Owner]
            .map(|part| self.load_view_field(subject, part));
        self.continue_at(join, &parts);
        (start, data, owner)
    }

    pub fn require_bit_string(&mut self, operand: Typed, otherwise: Block) {
        if !operand.known.is(Kinds::BIT_STRING) {
            self.require_boxed(operand, otherwise);
            let is_bits = self.has_kind(operand.word, Kind::HeapBits, Kind::MatchContext);
            self.require(is_bits, otherwise);
        }
    }

    /// The size of any bit string, without a tag.
    pub fn bit_size(&mut self, operand: Typed) -> Operand {
        let (end, view) = (self.load_view_field(operand.word, ViewField::End), self.block());
        let is_on_heap = self.has_kind(operand.word, Kind::HeapBits, Kind::HeapBits);
        self.require(is_on_heap, view);
        self.merge(end, view, |code| {
            let start = code.load_view_field(operand.word, ViewField::Start);
            code.subtract(end, start)
        })
    }

    fn bits_left(&mut self, context: Operand) -> Operand {
        let (start, end) = (
            self.load_view_field(context, ViewField::Start),
            self.load_view_field(context, ViewField::End),
        );
        self.subtract(end, start)
    }

    fn advance(&mut self, context: Operand, start: Operand, size: i64) {
        let after = self.add(start, size);
        self.store_view_field(context, ViewField::Start, after);
    }

    fn byte_address(&mut self, context: Operand, position: Operand) -> Operand {
        let data = self.load_view_field(context, ViewField::Data);
        let byte = self.shift_right_unsigned(position, 3);
        self.add(data, byte)
    }

    /// The bits from a position on, in the top of a word.
    pub fn peek(&mut self, context: Operand, start: Operand) -> Operand {
        let base = self.byte_address(context, start);
        let word = self.load(Memory { base, offset: 0, width: Width::Word, region: Region::Bytes });
        let (ordered, skipped) = (self.unary(UnaryOperator::ByteSwap, word), self.and(start, 7));
        self.binary(BinaryOperator::ShiftLeft, ordered, skipped)
    }
}
