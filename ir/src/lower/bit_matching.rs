//! The inline paths of bit-syntax matching: positions, sizes, and fields that fit a word.

use joist_abi::bits::{self as layout, VIEW_WORDS, View};
use joist_abi::offset;
use joist_abi::term::{self, Kind};

use super::builder::{Builder, condition, equal};
use super::function::FunctionLowering;
use super::instructions::Use;
use super::terms::{Typed, bits, heap_word};
use crate::Constant;
use crate::frame::{
    BinaryOperator, Block, Comparison, Memory, Operand, Region, UnaryOperator, Width,
};
use crate::ssa::{Raise, Service};
use crate::types::Kinds;

#[derive(Clone, Copy)]
pub(super) enum Part {
    End,
    Start,
    Data,
    Owner,
}

impl FunctionLowering<'_, '_, '_> {
    /// Gives `None`, having written nothing, for a service with no inline path.
    pub fn lower_match(&mut self, service: Service, it: Use<'_>) -> Option<Operand> {
        let subject = *it.operands.first()?;
        let context = subject.word;
        let constant = |position: usize| it.operands[position].known.integer();
        match service {
            Service::MatchStart => return Some(self.start_match(subject, it)),
            Service::MatchPosition => {
                let start = self.body.code.load_part(context, Part::Start);
                return Some(self.body.code.tag_small(start));
            }
            Service::MatchSetPosition => {
                let start = self.body.code.untag_small(it.operands[1].word);
                self.body.code.store_part(context, Part::Start, start);
            }
            Service::MatchSkipTail => {
                let end = self.body.code.load_part(context, Part::End);
                self.body.code.store_part(context, Part::Start, end);
            }
            Service::MatchAtLeast => {
                let size = constant(1).filter(|&size| self.is_modest(size))?;
                let unit = constant(2).filter(|&unit| unit > 0 && unit.count_ones() == 1)?;
                let failed = self.mismatch_block(it);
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
                let size = constant(1).filter(|&size| self.is_modest(size))?;
                let (failed, left) = (self.mismatch_block(it), self.body.code.bits_left(context));
                self.body.code.require(equal(left, size), failed);
            }
            Service::MatchSkip => {
                let size =
                    constant(1)?.checked_mul(constant(2)?).filter(|&size| self.is_modest(size))?;
                let start = self.field_start(context, size, it);
                self.body.code.advance(context, start, size);
            }
            Service::MatchInteger => {
                return self.match_integer(
                    constant(1)?.checked_mul(constant(2)?)?,
                    constant(3)?,
                    it,
                );
            }
            Service::MatchLiteral => self.match_literal(it)?,
            Service::MatchUtf8 => return Some(self.match_ascii(it)),
            Service::MatchTail if self.is_busy => return Some(self.match_tail(it)),
            _ => return None,
        }
        Some(bits(term::NIL))
    }

    /// Whether a size can be added to a position on any target.
    fn is_modest(&self, size: i64) -> bool {
        (0..1 << 24).contains(&size)
    }

    /// A field may start at any bit of its first byte, and must leave room for a tag.
    pub fn widest_field(&self) -> i64 {
        i64::from(self.body.options.word.bits()) - 8
    }

    /// Where a failed match goes. With no edge it is known to succeed.
    fn mismatch_block(&mut self, it: Use<'_>) -> Block {
        if it.failure.is_guard() {
            self.failure_block(it.failure, Raise::Recorded)
        } else {
            self.body.code.cold_block()
        }
    }

    /// The position of a field, which is checked to be there unless that is known.
    fn field_start(&mut self, context: Operand, size: i64, it: Use<'_>) -> Operand {
        let start = self.body.code.load_part(context, Part::Start);
        if it.failure.is_guard() && it.can_fail() {
            let failed = self.mismatch_block(it);
            let code = &mut self.body.code;
            let (after, end) = (code.add(start, size), code.load_part(context, Part::End));
            code.require(condition(after, Comparison::BelowOrEqual, end), failed);
        }
        start
    }

    fn start_match(&mut self, subject: Typed, it: Use<'_>) -> Operand {
        if subject.known.is(Kinds::CONTEXT) {
            return subject.word;
        }
        let failed = self.mismatch_block(it);
        let code = &mut self.body.code;
        code.require_boxed(subject, failed);
        let (is_context, other) =
            (code.has_kind(subject.word, Kind::MatchContext, Kind::MatchContext), code.block());
        code.require(is_context, other);
        if !self.is_busy {
            return self.or_runtime(subject.word, other, it);
        }
        let (join, [context]) = code.block_taking();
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
        let (start, data, owner) = code.origin(subject.word);
        let end = code.load_part(subject.word, Part::End);
        code.write_boxed((address, 0), Kind::MatchContext, &[end, start, data, owner])
    }

    fn match_integer(&mut self, size: i64, flags: i64, it: Use<'_>) -> Option<Operand> {
        let is_little = flags & layout::LITTLE != 0 && size > 8;
        if !(1..=self.widest_field()).contains(&size) || (is_little && size % 8 != 0) {
            return None;
        }
        let context = it.operands[0].word;
        let start = self.field_start(context, size, it);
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

    fn match_literal(&mut self, it: Use<'_>) -> Option<()> {
        let Constant::Bits(literal) = self.function.constant(it.instruction.operands[1])? else {
            return None;
        };
        let size =
            Some(literal.bits() as i64).filter(|size| (1..=self.widest_field()).contains(size))?;
        let padded = literal.bytes().iter().fold(0, |value, &byte| value << 8 | i64::from(byte));
        let expected = padded >> (literal.bytes().len() as i64 * 8 - size);
        let context = it.operands[0].word;
        let (start, failed) = (self.field_start(context, size, it), self.mismatch_block(it));
        let code = &mut self.body.code;
        let field = code.peek(context, start);
        let field = code.shift_right_unsigned(field, code.word.bits() - size as u32);
        code.require(equal(field, expected), failed);
        code.advance(context, start, size);
        Some(())
    }

    /// Makes a view, unless the tail is a short part of something long, which the runtime copies.
    fn match_tail(&mut self, it: Use<'_>) -> Operand {
        let (context, code) = (it.operands[0].word, &mut self.body.code);
        let [end, start] = [Part::End, Part::Start].map(|part| code.load_part(context, part));
        let (short, shared, copied) =
            (8 * layout::MAX_HEAP_BYTES as i64, code.block(), code.block());
        code.leave_if(condition(end, Comparison::BelowOrEqual, short), shared);
        let length = code.subtract(end, start);
        code.branch(condition(short, Comparison::Below, length), shared, copied);
        code.switch_to(shared);
        let [data, owner] = [Part::Data, Part::Owner].map(|part| code.load_part(context, part));
        let view = self.body.make_boxed(Kind::BitsView, &[end, start, data, owner]);
        self.or_runtime(view, copied, it)
    }

    fn match_ascii(&mut self, it: Use<'_>) -> Operand {
        let context = it.operands[0].word;
        let start = self.field_start(context, 8, it);
        let code = &mut self.body.code;
        let (field, longer) = (code.peek(context, start), code.cold_block());
        code.require(condition(0, Comparison::LessOrEqual, field), longer);
        code.advance(context, start, 8);
        let character = code.shift_right_unsigned(field, code.word.bits() - 8);
        let character = code.tag_small(character);
        self.or_runtime(character, longer, it)
    }
}

impl Builder {
    fn part(&self, view: Operand, part: Part) -> Memory {
        let offset = match part {
            Part::End => offset!(self.word, View, end),
            Part::Start => offset!(self.word, View, start),
            Part::Data => offset!(self.word, View, data),
            Part::Owner => offset!(self.word, View, owner),
        };
        heap_word(view, offset as i32 - term::TAG_BOXED as i32)
    }

    pub fn load_part(&mut self, view: Operand, part: Part) -> Operand {
        self.load(self.part(view, part))
    }

    pub fn store_part(&mut self, view: Operand, part: Part, value: Operand) {
        self.store(self.part(view, part), value);
    }

    /// The address of a heap bit string's first byte.
    pub fn heap_bytes(&mut self, on_heap: Operand) -> Operand {
        self.add(on_heap, i64::from(self.boxed_word(on_heap, 2).offset))
    }

    /// The start, data and owner that a view of any bit string has.
    pub fn origin(&mut self, subject: Operand) -> (Operand, Operand, Operand) {
        let (join, [start, data, owner]) = self.block_taking();
        let (is_on_heap, view) =
            (self.has_kind(subject, Kind::HeapBits, Kind::HeapBits), self.block());
        self.require(is_on_heap, view);
        let bytes = self.heap_bytes(subject);
        self.jump(join, &[0.into(), bytes, subject]);
        self.switch_to(view);
        let parts =
            [Part::Start, Part::Data, Part::Owner].map(|part| self.load_part(subject, part));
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
        let (end, view) = (self.load_part(operand.word, Part::End), self.block());
        let is_on_heap = self.has_kind(operand.word, Kind::HeapBits, Kind::HeapBits);
        self.require(is_on_heap, view);
        self.merge(end, view, |code| {
            let start = code.load_part(operand.word, Part::Start);
            code.subtract(end, start)
        })
    }

    fn bits_left(&mut self, context: Operand) -> Operand {
        let (start, end) =
            (self.load_part(context, Part::Start), self.load_part(context, Part::End));
        self.subtract(end, start)
    }

    fn advance(&mut self, context: Operand, start: Operand, size: i64) {
        let after = self.add(start, size);
        self.store_part(context, Part::Start, after);
    }

    /// The bits from a position on, in the top of a word.
    fn peek(&mut self, context: Operand, start: Operand) -> Operand {
        let (data, byte) =
            (self.load_part(context, Part::Data), self.shift_right_unsigned(start, 3));
        let base = self.add(data, byte);
        let word = self.load(Memory { base, offset: 0, width: Width::Word, region: Region::Bytes });
        let (ordered, skipped) = (self.unary(UnaryOperator::ByteSwap, word), self.and(start, 7));
        self.binary(BinaryOperator::ShiftLeft, ordered, skipped)
    }
}
