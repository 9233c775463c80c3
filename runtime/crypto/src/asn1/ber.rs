//! BER's tags, lengths and values, as `{Tag, Binary | [Tlv]}`. A tag's class is in its bits 16
//! and 17.

use crate::call::named;
use crate::prelude::*;

bodies! {
    task "asn1rt_nif" "decode_ber_tlv_raw" 1 (a) => decode;
    task "asn1rt_nif" "encode_ber_tlv" 1 (a) => encode;
}

const CONSTRUCTED: u8 = 0x20;
const LONG_TAG: u8 = 0x1F;
const MORE: u8 = 0x80;
const CLASS_SHIFT: u32 = 10;
/// OTP's limit is a size of the C stack, which comes to a few hundred levels.
const MAX_DEPTH: usize = 1000;
const COST_OF_VALUE: usize = 20;

struct Decoder<'a, 'p> {
    heap: Heap<'p>,
    bytes: &'a [u8],
    position: usize,
}

/// A constructed value whose end has not been reached.
struct Open<'p> {
    tag: usize,
    items: ListBuilder<'p>,
    /// For an indefinite length, the end of what encloses it.
    end: usize,
    is_definite: bool,
}

/// OTP's reason. It also reports the position.
type Flaw = &'static str;

impl<'p> Decoder<'_, 'p> {
    fn next(&mut self) -> u8 {
        self.position += 1;
        self.bytes[self.position - 1]
    }

    /// The tag, and whether its value is constructed. A byte is left after it.
    fn tag(&mut self, end: usize) -> Result<(usize, bool), Flaw> {
        let (start, Some(&first)) = (self.position, self.bytes.get(self.position)) else {
            return Err("invalid_value");
        };
        let is_long = first & LONG_TAG == LONG_TAG;
        if start + 2 + usize::from(is_long) > end {
            return Err("invalid_value");
        }
        let mut number = usize::from(self.next() & LONG_TAG);
        if is_long {
            let has_high_part = self.bytes[self.position] & MORE != 0;
            number = if has_high_part { usize::from(self.next() & !MORE) << 7 } else { 0 };
            if self.bytes[self.position] & MORE != 0 {
                return Err("invalid_tag");
            }
            number |= usize::from(self.next());
        }
        let tag = usize::from(first & 0xC0) << CLASS_SHIFT | number;
        if self.position < end { Ok((tag, first & CONSTRUCTED != 0)) } else { Err("invalid_tag") }
    }

    /// `None` is the indefinite length. A flaw's position is that of the last byte that was read.
    fn length(&mut self, end: usize) -> Result<Option<usize>, Flaw> {
        let mut length = usize::from(self.bytes[self.position]);
        if let Some(digits) = length.checked_sub(MORE.into()) {
            if digits == 0 {
                self.position += 1;
                return Ok(None);
            }
            if digits >= end - self.position {
                return Err("invalid_length");
            }
            length = 0;
            for _ in 0..digits {
                self.position += 1;
                if length >= 1 << 24 {
                    return Err("invalid_length");
                }
                length = length << 8 | usize::from(self.bytes[self.position]);
            }
        }
        if length >= end - self.position {
            return Err("invalid_value");
        }
        self.position += 1;
        Ok(Some(length))
    }

    /// Passes the end of the value, if it is here.
    fn is_at_end_of(&mut self, open: &Open) -> Result<bool, Flaw> {
        match self.bytes[self.position..open.end] {
            _ if open.is_definite => Ok(self.position == open.end),
            [0, 0, ..] => {
                self.position += 2;
                Ok(true)
            }
            [] | [_] => Err("invalid_length"),
            _ => Ok(false),
        }
    }

    fn value(&mut self) -> Result<Term<'p>, Flaw> {
        let (heap, mut stack) = (self.heap, Vec::<Open>::new());
        loop {
            let is_closed = stack.last().map_or(Ok(false), |open| self.is_at_end_of(open))?;
            let (tag, value) = if let Some(open) = stack.pop_if(|_| is_closed) {
                (open.tag, open.items.finish())
            } else {
                let end = stack.last().map_or(self.bytes.len(), |open| open.end);
                let (tag, is_constructed) = self.tag(end)?;
                if stack.len() == MAX_DEPTH {
                    return Err("unknown");
                }
                let length = self.length(end)?;
                let end = length.map_or(end, |length| self.position + length);
                if is_constructed {
                    let (items, is_definite) = (ListBuilder::new(heap), length.is_some());
                    stack.push(Open { tag, items, end, is_definite });
                    continue;
                }
                let value = &self.bytes[self.position..][..length.ok_or("invalid_length")?];
                self.position = end;
                (tag, heap.binary(value))
            };
            let tlv = heap.tuple(&[Term::count(tag), value]);
            match stack.last_mut() {
                Some(open) => open.items.push(tlv),
                None => return Ok(tlv),
            }
        }
    }
}

fn decode<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    let (heap, text) = (call.heap, call.text_of(call.arguments[0])?.ok_or(Fault::Badarg)?);
    call.spend(text.size.saturating_mul(COST_OF_VALUE / 4))?;
    let mut decoder = Decoder { heap, bytes: &text.bytes(), position: 0 };
    Ok(match decoder.value() {
        Ok(tlv) => heap.tuple(&[tlv, heap.binary(&decoder.bytes[decoder.position..])]),
        Err(flaw) => {
            let reason = heap.tuple(&[named(flaw)?, Term::count(decoder.position)]);
            heap.tuple(&[atom!("error"), reason])
        }
    })
}

/// Pushes a tag and a length, last byte first.
fn push_header(reversed: &mut Vec<u8>, tag: u32, form: u8, length: usize) {
    match u8::try_from(length) {
        Ok(short @ ..MORE) => reversed.push(short),
        _ => {
            let digits = length.ilog2() as usize / 8 + 1;
            reversed.extend(&length.to_le_bytes()[..digits]);
            reversed.push(MORE | digits as u8);
        }
    }
    let (first, number) = ((tag >> CLASS_SHIFT) as u8 & 0xC0 | form, tag & 0xFFFF);
    if number < LONG_TAG.into() {
        return reversed.push(first | number as u8);
    }
    reversed.push(number as u8 & !MORE);
    reversed.extend(
        [number >> 7, number >> 14].iter().filter(|&&it| it > 0).map(|&it| it as u8 | MORE),
    );
    reversed.push(first | LONG_TAG);
}

/// A length comes before its value, so the bytes are made from the last to the first.
fn encode<'p>(call: &Call<'_, 'p>) -> Outcome<'p> {
    enum Step<'p> {
        Value(Term<'p>),
        /// A constructed value's tag, and how many bytes there were before its items.
        Header(u32, usize),
    }
    let refusal = || Ok(call.heap.tuple(&[atom!("error"), Term::small(-1)]));
    let (mut reversed, mut steps) = (Vec::new(), vec![Step::Value(call.arguments[0])]);
    while let Some(step) = steps.pop() {
        call.spend(COST_OF_VALUE)?;
        let start = reversed.len();
        match step {
            Step::Header(tag, end) => push_header(&mut reversed, tag, CONSTRUCTED, start - end),
            Step::Value(tlv) => {
                let Some(&[tag, value, ..]) = tlv.as_tuple() else { return refusal() };
                let Some(tag) = tag.as_integer() else { return refusal() };
                if let Some(bytes) = value.as_binary() {
                    call.spend(bytes.len())?;
                    reversed.extend(bytes.iter().rev());
                    push_header(&mut reversed, tag, 0, bytes.len());
                } else {
                    let Some(items) = value.to_vec() else { return refusal() };
                    steps.push(Step::Header(tag, start));
                    steps.extend(items.into_iter().map(Step::Value));
                }
            }
        }
    }
    reversed.reverse();
    Ok(call.heap.binary(&reversed))
}
