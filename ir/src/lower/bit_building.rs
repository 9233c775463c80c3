//! Builds a binary inline, when its segments group into whole bytes.
//!
//! The operands are checked and measured first, so that anything unusual can still go to the
//! runtime. Adjacent integers are packed into one word and stored at once. Such a store may run
//! past them: the next piece overwrites the excess, and every binary has a spare word at its end.

use joist_abi::bits::{MAX_HEAP_BYTES, Segment, SegmentKind};
use joist_abi::term::{self, Kind};

use super::bit_matching::ViewField;
use super::builder::{Builder, condition, equal, not_equal};
use super::function::FunctionLowering;
use super::instructions::TypedInstruction;
use super::terms::{Typed, bits, heap_word};
use crate::Constant;
use crate::frame::{Block, Comparison, Memory, Operand, Region, UnaryOperator, Width};
use crate::ssa::{Service, Value};
use crate::types::{Kinds, Range, Type};

/// With more pieces than this, the inline code would be too large.
const MAX_PIECES: usize = 16;

/// A segment of a fixed size that fits a word.
#[derive(Clone, Copy)]
struct Number {
    value: Typed,
    size: u32,
    little: bool,
    is_float: bool,
}

/// What is written by one store or one copy.
enum Piece {
    Numbers(Vec<Number>),
    Binary(Typed),
    Character(Typed),
}

/// A piece that has been checked: a word of bytes or their address, and how many there are.
#[derive(Clone, Copy)]
struct Bytes {
    source: Operand,
    is_address: bool,
    count: Operand,
}

fn size_of_numbers(numbers: &[Number]) -> u32 {
    numbers.iter().map(|number| number.size).sum()
}

impl FunctionLowering<'_, '_, '_> {
    /// Returns `None`, and emits nothing, for a construction with no inline path.
    pub fn lower_build_bits(&mut self, inst: TypedInstruction<'_>) -> Option<Operand> {
        let Constant::Tuple(codes) = self.function.constant(inst.instruction.operands[0])? else {
            return None;
        };
        let segments: Vec<Segment> =
            codes.iter().map(|code| Segment::decode(code.as_integer()?)).collect::<Option<_>>()?;
        let first = segments.first().filter(|_| self.use_long_fast_paths)?;
        let appends = matches!(first.kind, SegmentKind::Append | SegmentKind::PrivateAppend)
            && 8 % first.unit.max(1) == 0;
        let skipped = usize::from(appends);
        let operands = inst.instruction.operands[1..].chunks(2).zip(inst.operands[1..].chunks(2));
        let pieces = self.pieces(segments.iter().copied().zip(operands).skip(skipped))?;

        let slow = self.body.code.cold_block();
        let pieces: Vec<Bytes> = pieces.iter().map(|piece| self.check(piece, slow)).collect();
        let total =
            pieces.iter().fold(0.into(), |total, piece| self.body.code.add(total, piece.count));
        let (binary, mut cursor) = if appends {
            let is_private = first.kind == SegmentKind::PrivateAppend;
            // A long copy must cost reductions, which the service charges.
            if pieces.iter().any(|piece| piece.is_address) {
                self.append_in_runtime(inst.operands[1].word, total, is_private, slow)
            } else {
                self.append(inst.operands[1], total, is_private, slow)
            }
        } else {
            self.new_binary(total)
        };
        for piece in pieces {
            if piece.is_address {
                self.body.service(Service::CopyBytes, &[cursor, piece.source, piece.count]);
            } else {
                let memory =
                    Memory { base: cursor, offset: 0, width: Width::Word, region: Region::Bytes };
                self.body.code.store(memory, piece.source);
            }
            cursor = self.body.code.add(cursor, piece.count);
        }
        Some(self.join_runtime_path(binary, slow, inst))
    }

    fn pieces<'u>(
        &self,
        segments: impl Iterator<Item = (Segment, (&'u [Value], &'u [Typed]))>,
    ) -> Option<Vec<Piece>> {
        let width = self.body.options.word.bits();
        let mut pieces = Vec::new();
        // The numbers since the last byte boundary.
        let mut open = Vec::new();
        for (segment, (values, operands)) in segments {
            let &[value, size] = operands else { return None };
            match self.as_numbers(segment, self.function.constant(values[0]), value, size) {
                Some(numbers) => open.extend(numbers),
                None if !open.is_empty() => return None,
                None if segment.kind == SegmentKind::Utf8 => pieces.push(Piece::Character(value)),
                None if segment.kind == SegmentKind::AllBits && 8 % segment.unit.max(1) == 0 => {
                    pieces.push(Piece::Binary(value))
                }
                None => return None,
            }
            let size = Some(size_of_numbers(&open)).filter(|&size| size <= width)?;
            if size > 0 && size.is_multiple_of(8) {
                match pieces.last_mut() {
                    Some(Piece::Numbers(last)) if size_of_numbers(last) + size <= width => {
                        last.append(&mut open)
                    }
                    _ => pieces.push(Piece::Numbers(std::mem::take(&mut open))),
                }
            }
        }
        (open.is_empty() && (1..=MAX_PIECES).contains(&pieces.len())).then_some(pieces)
    }

    /// A segment as numbers, if it is one that fits a word, or a short constant string.
    fn as_numbers(
        &self,
        segment: Segment,
        constant: Option<&Constant>,
        value: Typed,
        size: Typed,
    ) -> Option<Vec<Number>> {
        let width = self.body.options.word.bits();
        if let (SegmentKind::AllBits, Some(Constant::Bits(text))) = (segment.kind, constant) {
            let number = |&byte: &u8| {
                let value = Typed {
                    word: bits(term::small(byte.into())),
                    known: Type::integers(Range::new(0, 255)),
                };
                Number { value, size: 8, little: false, is_float: false }
            };
            let fits = text.bits() <= width as usize
                && text.bits().is_multiple_of(8)
                && 8 % segment.unit.max(1) == 0;
            return fits.then(|| text.bytes().iter().map(number).collect());
        }
        let size = u32::try_from(size.known.integer()?.checked_mul(segment.unit.into())?).ok()?;
        let (little, is_float) = (segment.little && size > 8, segment.kind == SegmentKind::Float);
        let is_number = segment.kind == SegmentKind::Integer || (is_float && size == u64::BITS);
        let fits = (1..=width).contains(&size) && (!little || size.is_multiple_of(8));
        (is_number && fits).then(|| vec![Number { value, size, little, is_float }])
    }

    fn check(&mut self, piece: &Piece, slow: Block) -> Bytes {
        let code = &mut self.body.code;
        match *piece {
            Piece::Numbers(ref numbers) => {
                let count = i64::from(size_of_numbers(numbers) / 8).into();
                Bytes { source: code.pack(numbers, slow), is_address: false, count }
            }
            Piece::Binary(binary) => code.bytes_of(binary, slow),
            Piece::Character(character) => {
                let (join, [source, count]) = code.block_with_parameters();
                let longer = code.block();
                code.require_smalls(&[character], slow);
                let number = code.untag_small(character.word);
                code.require(condition(number, Comparison::Below, 0x80), longer);
                code.jump(join, &[number, 1.into()]);
                code.switch_to(longer);
                let encoded = self.body.service(Service::EncodeUtf8, &[character.word]);
                let code = &mut self.body.code;
                code.require(not_equal(encoded, bits(term::NONE)), slow);
                let three_or_four =
                    code.select(condition(number, Comparison::Below, 0x1_0000), 3.into(), 4.into());
                let length = code.select(
                    condition(number, Comparison::Below, 0x800),
                    2.into(),
                    three_or_four,
                );
                code.continue_at(join, &[encoded, length]);
                Bytes { source, is_address: false, count }
            }
        }
    }

    /// A binary of this many bytes, and the address to write them at.
    fn new_binary(&mut self, bytes: Operand) -> (Operand, Operand) {
        let count = match bytes {
            Operand::Word(count) if count as usize <= MAX_HEAP_BYTES => count as usize,
            _ => {
                return (
                    self.body.service(Service::NewBytes, &[bytes]),
                    self.body.code.reserved_bytes_address(),
                );
            }
        };
        let words = 1 + count.div_ceil(self.body.options.word.bytes());
        // With its header, and a word for the last store to run into.
        let address = self.body.allocate(words + 2);
        let code = &mut self.body.code;
        code.store(heap_word(address, code.words(words)), 0);
        let start = [bits(Kind::HeapBits.header(words)), Operand::Word(count as i64 * 8)];
        let binary = code.write_words((address, 0), &start, term::TAG_BOXED);
        (binary, code.heap_bytes(binary))
    }
}

impl Builder {
    /// The address to write at, which `new_bytes` and `append_bytes` leave in `x[0]`.
    pub fn reserved_bytes_address(&mut self) -> Operand {
        self.get_registers(0..1)[0]
    }

    /// The numbers as a word of bytes in the order of memory, with zeros after them.
    fn pack(&mut self, numbers: &[Number], slow: Block) -> Operand {
        let integers = numbers.iter().filter(|number| !number.is_float).map(|number| number.value);
        self.require_smalls(&integers.collect::<Vec<_>>(), slow);
        let (mut packed, mut used) = (Operand::Word(0), 0);
        for number in numbers {
            let value = if number.is_float {
                self.require_kind(number.value, Kinds::FLOAT, Kind::Float, slow);
                self.load_boxed(number.value.word, 1)
            } else {
                self.untag_small(number.value.word)
            };
            let unused = self.word.bits() - number.size;
            let mut top = self.shift_left(value, unused);
            if number.little {
                let swapped = self.unary(UnaryOperator::ByteSwap, top);
                top = self.shift_left(swapped, unused);
            }
            let placed = self.shift_right_unsigned(top, used);
            packed = self.or(placed, packed);
            used += number.size;
        }
        self.unary(UnaryOperator::ByteSwap, packed)
    }

    /// The contents of a binary that starts at a byte boundary.
    fn bytes_of(&mut self, binary: Typed, slow: Block) -> Bytes {
        self.require_bit_string(binary, slow);
        let end = self.load_view_field(binary.word, ViewField::End);
        let (start, data, _) = self.view_fields(binary.word);
        let either = self.or(start, end);
        let odd = self.and(either, 7);
        self.require(equal(odd, 0), slow);
        let (size, skipped) = (self.subtract(end, start), self.shift_right_unsigned(start, 3));
        Bytes {
            source: self.add(data, skipped),
            is_address: true,
            count: self.shift_right_unsigned(size, 3),
        }
    }
}
