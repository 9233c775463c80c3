//! Floats as text, in the forms of `float_to_list/2` and `list_to_float/1`.

use std::io::Write;

use smallvec::SmallVec;

pub type Text = SmallVec<[u8; 32]>;

/// OTP formats into a fixed buffer, and refuses what does not fit.
const MAX_TEXT_LENGTH: usize = 255;

/// Above this, a float cannot represent every integer.
const EXACT_INTEGER_LIMIT: f64 = (1u64 << 53) as f64;

/// Up to this many decimals OTP rounds the scaled fraction, halves upwards; with more it rounds
/// the exact value, halves to even.
const MAX_SCALED_DECIMALS: usize = 18;

#[derive(Clone, Copy)]
pub enum Notation {
    /// The fewest digits that read back as the same float.
    Short,
    Scientific(usize),
    Decimals(usize),
    /// As `Decimals`, without trailing zeros.
    Compact(usize),
}

/// The text, unless it is too long.
pub fn format(value: f64, notation: Notation) -> Option<Text> {
    match notation {
        Notation::Short => Some(short(value)),
        Notation::Scientific(decimals) => scientific(value, decimals),
        Notation::Decimals(decimals) => fixed(value, decimals),
        Notation::Compact(decimals) => {
            let mut text = fixed(value, decimals)?;
            // OTP strips the zeros of a huge float even where there is no decimal point.
            if decimals > 0 || value.abs() > EXACT_INTEGER_LIMIT {
                while text.ends_with(b"0") && !text.ends_with(b".0") {
                    text.pop();
                }
            }
            Some(text)
        }
    }
}

fn bounded(arguments: std::fmt::Arguments<'_>) -> Option<Text> {
    let mut buffer = [0; MAX_TEXT_LENGTH];
    let mut free = &mut buffer[..];
    free.write_fmt(arguments).ok()?;
    let length = MAX_TEXT_LENGTH - free.len();
    Some(Text::from_slice(&buffer[..length]))
}

fn scientific(value: f64, decimals: usize) -> Option<Text> {
    let Some((digits, exponent)) = leading_digits(value.abs(), decimals.saturating_add(1)) else {
        return any_scientific(value, decimals);
    };
    let mut text = Text::new();
    text.extend(value.is_sign_negative().then_some(b'-'));
    text.push(digits[0]);
    text.extend((decimals > 0).then_some(b'.'));
    text.extend_from_slice(&digits[1..]);
    text.extend_from_slice(if exponent < 0 { b"e-" } else { b"e+" });
    push_digits(&mut text, exponent.unsigned_abs() as u64, 2);
    Some(text)
}

/// The first `count` digits, with halves rounded to even, and the power of ten of the first. `None`
/// unless 128 bits hold the value exactly. `io_lib` asks for 21 digits, for which the standard
/// library turns to large integers.
fn leading_digits(magnitude: f64, count: usize) -> Option<(Text, isize)> {
    let (bits, stored) = (magnitude.to_bits(), f64::MANTISSA_DIGITS - 1);
    let point = (1023 + stored).checked_sub((bits >> stored) as u32);
    let point = point.filter(|point| *point <= 124 && count <= 24)?;
    let (mantissa, one) = (u128::from(bits % (1 << stored) + (1 << stored)), 1_u128 << point);
    let mut digits = Text::new();
    push_digits(&mut digits, (mantissa >> point) as u64, 0);
    let (mut fraction, mut exponent) = (mantissa & (one - 1), digits.len() as isize - 1);
    while digits.len() < count {
        match ((10 * fraction) >> point) as u8 {
            0 if digits.is_empty() => exponent -= 1,
            digit => digits.push(b'0' + digit),
        }
        fraction = (10 * fraction) & (one - 1);
    }
    let last = *digits.last()?;
    let rounds_up = 2 * fraction > one || (2 * fraction == one && last % 2 == 1);
    // Carries are rare enough to leave to the standard library.
    if digits.len() > count || (rounds_up && last == b'9') {
        return None;
    }
    digits[count - 1] += u8::from(rounds_up);
    Some((digits, exponent))
}

fn any_scientific(value: f64, decimals: usize) -> Option<Text> {
    let decimals = decimals.min(MAX_TEXT_LENGTH);
    let text = bounded(format_args!("{value:.decimals$e}"))?;
    let (mantissa, exponent) = str::from_utf8(&text).ok()?.split_once('e')?;
    bounded(format_args!("{mantissa}e{:+03}", exponent.parse::<i32>().ok()?))
}

fn fixed(value: f64, decimals: usize) -> Option<Text> {
    let magnitude = value.abs();
    if magnitude > EXACT_INTEGER_LIMIT || decimals > MAX_SCALED_DECIMALS {
        let decimals = decimals.min(MAX_TEXT_LENGTH);
        return bounded(format_args!("{value:.decimals$}"));
    }
    let scale = 10u64.pow(decimals as u32);
    let fraction = joist_sys::math::round(magnitude.fract() * scale as f64) as u64;
    let (whole, fraction) = (magnitude as u64 + fraction / scale, fraction % scale);
    let mut text = Text::new();
    text.extend(value.is_sign_negative().then_some(b'-'));
    push_digits(&mut text, whole, 1);
    if decimals > 0 {
        text.push(b'.');
        push_digits(&mut text, fraction, decimals);
    }
    Some(text)
}

/// Writes a number, with zeros in front of it if it has fewer digits than `least`.
fn push_digits(text: &mut Text, mut number: u64, least: usize) {
    let start = text.len();
    while number > 0 || text.len() < start + least {
        text.push(b'0' + (number % 10) as u8);
        number /= 10;
    }
    text[start..].reverse();
}

/// The significant digits in the text of a positive float, and the power of ten of the first.
fn significant_digits(text: &str) -> (Text, isize) {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    let point = mantissa.find('.').unwrap_or(mantissa.len());
    let mut digits: Text = mantissa.bytes().filter(u8::is_ascii_digit).collect();
    let zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
    digits.drain(..zeros);
    while digits.ends_with(b"0") {
        digits.pop();
    }
    (digits, exponent.parse().unwrap_or(0) + point as isize - zeros as isize - 1)
}

/// Plain or scientific notation, whichever is shorter. This is how terms print.
pub fn short(value: f64) -> Text {
    let mut text = Text::new();
    if value.is_sign_negative() {
        text.push(b'-');
    }
    let mut buffer = ryu::Buffer::new();
    let usual = buffer.format_finite(value.abs());
    // Without a run of zeros next to the point, an exponent cannot make the text shorter.
    let has_zeros = usual.ends_with("00.0");
    if value == 0.0 || ((0.01..EXACT_INTEGER_LIMIT).contains(&value.abs()) && !has_zeros) {
        text.extend_from_slice(usual.as_bytes());
        return text;
    }
    let (digits, exponent) = significant_digits(usual);
    let power = exponent.unsigned_abs();
    let power_digits = power.max(1).ilog10() + 1;
    let scientific_length =
        digits.len().max(2) + 2 + usize::from(exponent < 0) + power_digits as usize;
    let plain_length =
        if exponent < 0 { power + digits.len() + 1 } else { digits.len().max(power + 2) + 1 };
    let mut write_with_point = |whole_digits: usize| {
        let digit = |index: usize| digits.get(index).copied().unwrap_or(b'0');
        text.extend((0..whole_digits).map(digit));
        text.push(b'.');
        text.extend((whole_digits..digits.len().max(whole_digits + 1)).map(digit));
    };
    if plain_length > scientific_length || value.abs() >= EXACT_INTEGER_LIMIT {
        write_with_point(1);
        text.extend_from_slice(if exponent < 0 { b"e-" } else { b"e" });
        push_digits(&mut text, power as u64, 1);
    } else if exponent >= 0 {
        write_with_point(power + 1);
    } else {
        text.extend_from_slice(b"0.");
        text.extend(std::iter::repeat_n(b'0', power - 1));
        text.extend_from_slice(&digits);
    }
    text
}

/// The float that `text` starts with, and the length of its text. A comma serves as a point.
pub fn parse_prefix(text: &[u8]) -> Option<(f64, usize)> {
    let after_sign = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));
    let after_digits = |at: usize| {
        let count = text.get(at..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(at + count)
    };
    let point = after_digits(after_sign(0))?;
    if !matches!(text.get(point), Some(b'.' | b',')) {
        return None;
    }
    let mut end = after_digits(point + 1)?;
    if matches!(text.get(end), Some(b'e' | b'E')) {
        end = after_digits(after_sign(end + 1)).unwrap_or(end);
    }
    let mut number = Text::from_slice(&text[..end]);
    number[point] = b'.';
    let value: f64 = str::from_utf8(&number).ok()?.parse().ok()?;
    value.is_finite().then_some((value, end))
}

#[test]
fn the_quick_scientific_form_is_the_general_one() {
    for number in 1..3000 {
        let whole = f64::from(number);
        for value in [whole, whole / 8.0, -whole / 7.0, whole * 1e-23, 1e13 * whole, 1.0 / whole] {
            for decimals in [0, 1, 2, 5, 16, 20, 30] {
                assert_eq!(scientific(value, decimals), any_scientific(value, decimals), "{value}");
            }
        }
    }
}
