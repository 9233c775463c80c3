//! The services that construct bit strings.
//!
//! One pass checks and measures the segments, and another writes them, so a construction that
//! fails has not touched the bit string that it would have appended to.

use joist_abi::bits::{MAX_HEAP_BYTES, Segment, SegmentKind};
use joist_term::WORD_FIELD_BITS;
use joist_term::encoding::Encoding;
use joist_term::field::{self, Writer};
use joist_term::number::{self, Integer};

use super::services;
use crate::prelude::*;

/// A size hint is only a guess, so it reserves no more than this.
const MAX_RESERVED_BYTES: usize = 1 << 30;

/// OTP accepts only a size that is one of its small integers, which have this many bits.
const SIZE_BITS: u32 = 59;

services! {
    variadic "build_bits"(env, segments, operands) =>
        build_word(env.heap(), segments, operands)
            .or_else(|| build(env.heap(), segments, operands))
            .ok_or_else(|| diagnose(env.heap(), segments, operands));
    terms "writable_bits"(env, bytes) =>
        env.writable_bits(bytes.as_usize().unwrap_or(0).min(MAX_RESERVED_BYTES));
}

#[derive(Clone, Copy)]
struct Field<'p> {
    segment: Segment,
    value: Term<'p>,
    size: Term<'p>,
}

/// What is wrong with a segment. OTP finds the first three before it writes anything.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    Size,
    TooLarge,
    Unmeasurable,
    Type,
    Unit,
    Short,
    FloatSize(usize),
    NoFloat,
}

#[inline(always)]
fn fields<'p>(
    segments: Term<'p>,
    operands: &[Term<'p>],
) -> impl Iterator<Item = Field<'p>> + Clone {
    let codes = segments.as_tuple().unwrap_or_default();
    codes.iter().zip(operands.as_chunks().0).map(|(code, &[value, size])| {
        let segment = code.as_small().and_then(|code| Segment::decode(code as i64));
        Field { segment: segment.expect("the compiler encodes a segment"), value, size }
    })
}

/// The common case that generated code leaves to the runtime: a few small integers whose sizes
/// vary or are not whole bytes, perhaps appended to a writable bit string.
#[inline(always)]
fn build_word<'p>(heap: Heap<'p>, segments: Term<'p>, operands: &[Term<'p>]) -> Option<Term<'p>> {
    let (mut base, mut word, mut length) = (None, 0usize, 0);
    for field in fields(segments, operands) {
        match field.segment.kind {
            SegmentKind::Integer if !field.segment.little => {
                let size = field.size.as_usize()?.checked_mul(field.segment.unit.into())?;
                let value = field.value.as_small().filter(|_| size <= WORD_FIELD_BITS - length)?;
                word |= (value as usize).unbounded_shl(usize::BITS - size as u32) >> length;
                length += size;
            }
            SegmentKind::Append | SegmentKind::PrivateAppend
                if field.value.is_kind(Kind::WritableBits) =>
            {
                field.measure().ok()?;
                base = Some((field.value, field.segment.kind == SegmentKind::PrivateAppend));
            }
            _ => return None,
        }
    }
    Some(match base {
        // SAFETY: the base is an operand, and no bits are being read. Bytecode marks an append as
        // private only if nothing else uses the base.
        Some((base, private)) => unsafe { heap.append_word(base, word, length, private) },
        None => heap.word_bits(word, length),
    })
}

#[inline(never)]
fn build<'p>(heap: Heap<'p>, segments: Term<'p>, operands: &[Term<'p>]) -> Option<Term<'p>> {
    let mut fields = fields(segments, operands);
    let mut length = 0usize;
    for field in fields.clone() {
        length = length.checked_add(field.measure().ok()?)?;
    }
    if length > Term::MAX_SMALL as usize {
        return None;
    }
    if let Some(Field { segment, value: base, .. }) = fields.clone().next()
        && matches!(segment.kind, SegmentKind::Append | SegmentKind::PrivateAppend)
        && (length > 8 * MAX_HEAP_BYTES || base.is_kind(Kind::WritableBits))
    {
        fields.next();
        let (extra, private) =
            (length - base.as_bits()?.length, segment.kind != SegmentKind::Append);
        heap.charge_bytes(extra / 8);
        // The append rewrites the base's last byte, so operands that share it are copied first.
        // A private one lengthens the base itself, which only damaged code has as an operand.
        let is_rewritten = |field: Field<'p>| {
            field.value.shares_last_byte_with(base) || (private && field.value == base)
        };
        if !fields.clone().any(is_rewritten) {
            let fill = |bytes: &mut [u8], at| write(bytes, at, fields);
            // SAFETY: no operand shares that byte. The base is an operand, and bytecode marks an
            // append as private only if nothing else uses the base.
            return Some(unsafe { heap.append_bits(base, extra, private, fill) });
        }
        let tail = heap.bits_with(extra, |bytes| write(bytes, 0, fields)).as_bits()?;
        let fill = |bytes: &mut [u8], at| Writer::new(bytes, at).put_bits(tail);
        // SAFETY: as above, and the new bits are a copy.
        return Some(unsafe { heap.append_bits(base, extra, private, fill) });
    }
    heap.charge_bytes(length / 8);
    Some(heap.bits_with(length, |bytes| write(bytes, 0, fields)))
}

fn write<'p>(bytes: &mut [u8], position: usize, fields: impl Iterator<Item = Field<'p>>) {
    let mut writer = Writer::new(bytes, position);
    for field in fields {
        field.write(&mut writer).expect("the segment was checked");
    }
}

impl<'p> Field<'p> {
    #[inline(always)]
    fn given_length(self) -> Result<usize, Fault> {
        let is_huge = || self.size.is_kind(Kind::PositiveBig);
        let size = self
            .size
            .as_usize()
            .ok_or_else(|| if is_huge() { Fault::TooLarge } else { Fault::Size })?;
        let fits =
            |bits: &usize| size as u64 >> SIZE_BITS == 0 && *bits <= Term::MAX_SMALL as usize;
        size.checked_mul(self.segment.unit.into()).filter(fits).ok_or(Fault::TooLarge)
    }

    #[inline(always)]
    fn encoded_character(self) -> Option<(u32, usize)> {
        let (character, little) = (self.value.as_char()?, self.segment.little);
        Some(match self.segment.kind {
            SegmentKind::Utf8 => Encoding::Utf8.encode(character),
            SegmentKind::Utf16 => Encoding::Utf16 { little }.encode(character),
            _ => Encoding::Utf32 { little }.encode(character),
        })
    }

    /// The number of bits, if the segment can be written.
    #[inline(always)]
    fn measure(self) -> Result<usize, Fault> {
        use SegmentKind::*;
        let value = self.value;
        match self.segment.kind {
            Integer => {
                let length = self.given_length()?;
                if value.is_integer() { Ok(length) } else { Err(Fault::Type) }
            }
            Float => match self.given_length()? {
                length @ (16 | 32 | 64) if number::to_float(value).is_some() => Ok(length),
                16 | 32 | 64 => Err(if value.is_number() { Fault::NoFloat } else { Fault::Type }),
                length => Err(Fault::FloatSize(length)),
            },
            Bits => {
                let length = self.given_length()?;
                let is_long_enough = value.as_bits().ok_or(Fault::Type)?.length >= length;
                if is_long_enough { Ok(length) } else { Err(Fault::Short) }
            }
            AllBits | Append | PrivateAppend => {
                let length = value.as_bits().ok_or(Fault::Unmeasurable)?.length;
                let is_whole = match self.segment.unit {
                    0 | 1 => true,
                    8 => length.is_multiple_of(8),
                    unit => length.is_multiple_of(unit.into()),
                };
                if is_whole { Ok(length) } else { Err(Fault::Unit) }
            }
            Utf8 | Utf16 | Utf32 => Ok(8 * self.encoded_character().ok_or(Fault::Unmeasurable)?.1),
        }
    }

    #[inline(always)]
    fn write(self, writer: &mut Writer<'_>) -> Option<()> {
        use SegmentKind::*;
        let little = self.segment.little;
        let ordered = |bits, length| if little { field::to_little(bits, length) } else { bits };
        match self.segment.kind {
            Integer => match (self.value.as_small(), self.given_length().ok()?) {
                (Some(value), length @ ..=64) => writer.put(ordered(value as u64, length), length),
                (_, length) => writer.put_integer(self::Integer::new(self.value)?, length, little),
            },
            Float => {
                let length = self.given_length().ok()?;
                let bits = field::encode_float(number::to_float(self.value)?, length);
                writer.put(ordered(bits, length), length);
            }
            Bits => writer.put_bits(self.value.as_bits()?.slice(0, self.given_length().ok()?)),
            AllBits | Append | PrivateAppend => writer.put_bits(self.value.as_bits()?),
            Utf8 | Utf16 | Utf32 => {
                let (bytes, size) = self.encoded_character()?;
                writer.put(bytes.into(), 8 * size);
            }
        }
        Some(())
    }

    fn type_name(self) -> Atom {
        use SegmentKind::*;
        match self.segment.kind {
            Integer => atom!("integer"),
            Float => atom!("float"),
            Bits | AllBits | Append | PrivateAppend => atom!("binary"),
            Utf8 => atom!("utf8"),
            Utf16 => atom!("utf16"),
            Utf32 => atom!("utf32"),
        }
    }
}

/// The error that OTP gives for a construction that has failed.
#[cold]
#[inline(never)]
fn diagnose<'p>(heap: Heap<'p>, segments: Term<'p>, operands: &[Term<'p>]) -> Failure<'p> {
    let is_late = |fault| !matches!(fault, Fault::Size | Fault::TooLarge | Fault::Unmeasurable);
    let faults =
        fields(segments, operands).filter_map(|field| Some((field, field.measure().err()?)));
    let Some((field, fault)) = faults.min_by_key(|&(_, fault)| is_late(fault)) else {
        return Failure::SystemLimit;
    };
    let (problem, value) = match fault {
        Fault::Size | Fault::TooLarge => (atom!("size"), field.size),
        Fault::Unmeasurable | Fault::Type => (atom!("type"), field.value),
        Fault::Unit => (atom!("unit"), field.value),
        Fault::Short => (atom!("short"), field.value),
        Fault::FloatSize(length) => (atom!("invalid"), heap.integer(length)),
        Fault::NoFloat => (atom!("no_float"), field.value),
    };
    let cause = [heap.integer(field.segment.number), field.type_name(), problem, value];
    let info = heap.map_of(&[
        (atom!("cause"), heap.tuple(&cause)),
        (atom!("function"), atom!("format_bs_fail")),
        (atom!("module"), atom!("erl_erts_errors")),
    ]);
    let reason = if fault == Fault::TooLarge { atom!("system_limit") } else { atom!("badarg") };
    Failure::with_info(heap, reason, info)
}
