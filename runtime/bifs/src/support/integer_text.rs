//! Formats and parses integers in any radix from 2 to 36.

use dashu_int::UBig;
use joist_term::number::integer::{Integer, MAX_BITS};
use joist_term::number::limbs::{Double, Limb};
use joist_term::number::{integer, limbs};

use super::float_text::Text;
use crate::prelude::*;

const DIGITS: &[u8; 36] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Converting a limb takes about as long as this many simple operations on one.
const WORK_PER_LIMB: usize = 64;

pub fn radix(term: Term<'_>) -> Option<u32> {
    term.as_integer().filter(|radix| (2..=36).contains(radix))
}

/// Calls `consume` with the text of an integer.
#[inline]
pub fn format<T>(
    heap: Heap<'_>,
    value: Integer<'_>,
    radix: u32,
    consume: impl FnOnce(&[u8]) -> T,
) -> T {
    let Some(limb) = value.limb() else {
        integer::charge(heap, value.magnitude().len() * WORK_PER_LIMB);
        return consume(format_long(value, radix).as_bytes());
    };
    let mut buffer = [b'-'; Limb::BITS as usize + 1];
    // A constant radix turns the divisions into multiplications.
    let start = match radix {
        10 => write_digits(&mut buffer, limb, 10),
        16 => write_digits(&mut buffer, limb, 16),
        _ => write_digits(&mut buffer, limb, radix as Limb),
    };
    consume(&buffer[start - usize::from(value.negative)..])
}

/// Writes at the end of the buffer, and gives the start.
#[inline(always)]
fn write_digits(buffer: &mut [u8], mut value: Limb, radix: Limb) -> usize {
    let mut start = buffer.len();
    loop {
        start -= 1;
        buffer[start] = DIGITS[value % radix];
        value /= radix;
        if value == 0 {
            return start;
        }
    }
}

pub fn format_long(value: Integer<'_>, radix: u32) -> String {
    let sign = if value.negative { "-" } else { "" };
    let mut text = format!("{sign}{}", integer::to_dashu(value.magnitude()).in_radix(radix));
    text.make_ascii_uppercase();
    text
}

pub enum ParseError {
    NoInteger,
    TooLarge,
}

/// An optional sign and then digits, with nothing after them.
#[inline]
pub fn parse<'p>(heap: Heap<'p>, text: &[u8], radix: u32) -> Result<Term<'p>, ParseError> {
    let (negative, digits) = match text {
        [sign @ (b'+' | b'-'), digits @ ..] => (*sign == b'-', digits),
        digits => (false, digits),
    };
    if digits.is_empty() {
        return Err(ParseError::NoInteger);
    }
    let mut value: Limb = 0;
    for &digit in digits {
        let digit = char::from(digit).to_digit(radix).ok_or(ParseError::NoInteger)?;
        match limbs::split(value as Double * radix as Double + digit as Double) {
            (0, next) => value = next,
            _ => return parse_long(heap, negative, digits, radix),
        }
    }
    Ok(integer::from_double(heap, negative, value as Double))
}

fn parse_long<'p>(
    heap: Heap<'p>,
    negative: bool,
    digits: &[u8],
    radix: u32,
) -> Result<Term<'p>, ParseError> {
    let is_digit = |&byte: &u8| char::from(byte).is_digit(radix);
    let digits = str::from_utf8(digits).ok().filter(|_| digits.iter().all(is_digit));
    let digits = digits.ok_or(ParseError::NoInteger)?.trim_start_matches('0');
    if (digits.len() - 1).saturating_mul(radix.ilog2() as usize) >= MAX_BITS {
        return Err(ParseError::TooLarge);
    }
    let value = UBig::from_str_radix(digits, radix).map_err(|_| ParseError::NoInteger)?;
    let magnitude = integer::from_dashu(&value);
    integer::charge(heap, magnitude.len() * WORK_PER_LIMB);
    integer::from_magnitude(heap, negative, &magnitude).ok_or(ParseError::TooLarge)
}

/// The sign and the digits that a list starts with, and the rest of it.
pub fn split_list(list: Term<'_>, radix: u32) -> (Text, Term<'_>) {
    let (mut text, mut rest) = (Text::new(), list);
    while let Some((head, tail)) = rest.as_cons()
        && let Some(character) = head.as_char()
        && (character.is_digit(radix) || (text.is_empty() && matches!(character, '+' | '-')))
    {
        text.push(character as u8);
        rest = tail;
    }
    (text, rest)
}
