//! `printf`'s formats, with OTP's additions: `%T` for a term, and integer sizes such as `%b64u`.

use std::ffi::CString;

use joist_sys::c::stdio::{self, Argument};

use super::Arguments;
use crate::prelude::*;

/// Each size of an integer, with its bits. One that starts another comes after it.
const SIZES: [(&str, u32); 13] = [
    ("hh", 8),
    ("h", 16),
    ("ll", 64),
    ("l", usize::BITS),
    ("j", 64),
    ("z", usize::BITS),
    ("t", usize::BITS),
    ("be", usize::BITS),
    ("bp", usize::BITS),
    ("b8", 8),
    ("b16", 16),
    ("b32", 32),
    ("b64", 64),
];

/// `None` if the format has a directive that is unknown.
pub fn expand(mut format: &[u8], arguments: &mut Arguments) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        match byte {
            b'%' if !skip(&mut format, "%") => {
                Directive::parse(&mut format, arguments)?.print(arguments, &mut out)?
            }
            _ => out.push(byte),
        }
    }
    Some(out)
}

struct Directive {
    /// The flags and the width.
    start: String,
    precision: Option<usize>,
    bits: u32,
    conversion: char,
}

fn take_while<'f>(format: &mut &'f [u8], is_wanted: impl Fn(&u8) -> bool) -> &'f str {
    let (taken, rest) = format.split_at(format.iter().take_while(|byte| is_wanted(byte)).count());
    *format = rest;
    str::from_utf8(taken).unwrap_or_default()
}

fn skip(format: &mut &[u8], prefix: &str) -> bool {
    format.strip_prefix(prefix.as_bytes()).map(|rest| *format = rest).is_some()
}

/// Digits, or `*` for an argument.
fn number(format: &mut &[u8], arguments: &mut Arguments) -> Option<c_int> {
    match skip(format, "*") {
        true => Some(arguments.next::<usize>() as c_int),
        false => take_while(format, u8::is_ascii_digit).parse().ok(),
    }
}

impl Directive {
    fn parse(format: &mut &[u8], arguments: &mut Arguments) -> Option<Self> {
        let mut start = format!("%{}", take_while(format, |byte| b"#0- +'".contains(byte)));
        start.extend(number(format, arguments).map(|width| width.to_string()));
        let precision = skip(format, ".").then(|| number(format, arguments).unwrap_or(0));
        let precision = precision.and_then(|precision| precision.try_into().ok());
        let bits = SIZES.iter().find(|size| skip(format, size.0)).map_or(32, |size| size.1);
        Some(Self { start, precision, bits, conversion: (*format.split_off_first()?).into() })
    }

    fn print(self, arguments: &mut Arguments, out: &mut Vec<u8>) -> Option<()> {
        let Self { start, precision, bits, conversion } = self;
        let unused = u64::BITS - bits;
        let term_text;
        let mut high = || arguments.next::<u64>() << unused;
        let argument = match conversion {
            'd' | 'i' => Argument::Integer(high() as i64 >> unused),
            'o' | 'u' | 'x' | 'X' => Argument::Integer((high() >> unused) as i64),
            'c' => Argument::Character(arguments.next::<usize>() as c_int),
            'a' | 'A' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' => Argument::Float(arguments.float()),
            's' | 'p' => Argument::Pointer(arguments.next()),
            'T' => {
                let text = arguments.next::<Word>().term().to_string();
                term_text = CString::new(text).ok()?;
                Argument::Pointer(term_text.as_ptr().cast())
            }
            _ => return None,
        };
        let precision = precision.map_or(String::new(), |precision| format!(".{precision}"));
        let size = if let Argument::Integer(_) = argument { "ll" } else { "" };
        let conversion = if conversion == 'T' { 's' } else { conversion };
        let directive = CString::new(format!("{start}{precision}{size}{conversion}")).ok()?;
        // SAFETY: the directive was made for this argument, and a string is the library's or ours.
        unsafe { stdio::format(&directive, argument, out) };
        Some(())
    }
}
