//! Encodes and decodes one character as Latin-1, UTF-8, UTF-16 or UTF-32.

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Latin1,
    Utf8,
    Utf16 { little: bool },
    Utf32 { little: bool },
}

pub enum Decoded {
    /// With its length in bytes.
    Character(char, usize),
    /// The bytes end in the middle of a character.
    Short,
    Invalid,
}

impl Encoding {
    pub fn from_term(name: Term<'_>) -> Option<Self> {
        let [name, order] = match name {
            atom!("latin1") => return Some(Self::Latin1),
            atom!("unicode") | atom!("utf8") => return Some(Self::Utf8),
            _ => name.as_array().unwrap_or([name, atom!("big")]),
        };
        let little = is_little(order)?;
        match name {
            atom!("utf16") => Some(Self::Utf16 { little }),
            atom!("utf32") => Some(Self::Utf32 { little }),
            _ => None,
        }
    }

    /// The character that the bytes start with.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8]) -> Decoded {
        match self.code(bytes) {
            Some((code, length)) => char::from_u32(code)
                .map_or(Decoded::Invalid, |code| Decoded::Character(code, length)),
            None => Decoded::Short,
        }
    }

    /// The code point, which may be invalid, and its length in bytes.
    #[inline(always)]
    fn code(self, bytes: &[u8]) -> Option<(u32, usize)> {
        const INVALID: (u32, usize) = (u32::MAX, 1);
        Some(match (self, *bytes.first()?) {
            (Self::Latin1, byte) | (Self::Utf8, byte @ ..0x80) => (byte.into(), 1),
            (Self::Utf8, first @ 0xC0..0xF8) => {
                let length = first.leading_ones() as usize;
                let mut code = u32::from(first) & 0x7F >> length;
                for byte in bytes.get(1..length)? {
                    if byte & 0xC0 != 0x80 {
                        return Some(INVALID);
                    }
                    code = code << 6 | u32::from(byte & 0x3F);
                }
                if code < [0x80, 0x800, 0x10000][length - 2] { INVALID } else { (code, length) }
            }
            (Self::Utf8, _) => INVALID,
            (Self::Utf16 { little }, _) => {
                let unit = |at: usize| {
                    let unit = u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?);
                    Some(if little { unit.swap_bytes() } else { unit })
                };
                match unit(0)? {
                    high @ 0xD800..0xDC00 => match char::decode_utf16([high, unit(2)?]).next()? {
                        Ok(character) => (character.into(), 4),
                        Err(_) => INVALID,
                    },
                    unit => (unit.into(), 2),
                }
            }
            (Self::Utf32 { little }, _) => {
                let code = u32::from_be_bytes(*bytes.first_chunk()?);
                (if little { code.swap_bytes() } else { code }, 4)
            }
        })
    }

    /// The character's bytes as a big-endian number, and how many there are.
    #[inline(always)]
    pub fn encode(self, character: char) -> (u32, usize) {
        let code = u32::from(character);
        match self {
            Self::Latin1 => (code, 1),
            Self::Utf8 => {
                let mut bytes = [0; 4];
                let length = character.encode_utf8(&mut bytes).len();
                (u32::from_be_bytes(bytes) >> (32 - 8 * length), length)
            }
            Self::Utf16 { little } => {
                let mut units = [0; 2];
                let units = character.encode_utf16(&mut units).iter();
                let units = units.map(|&unit| if little { unit.swap_bytes() } else { unit });
                (
                    units.fold(0, |high, unit| high << 16 | u32::from(unit)),
                    2 * character.len_utf16(),
                )
            }
            Self::Utf32 { little } => (if little { code.swap_bytes() } else { code }, 4),
        }
    }
}

/// Reads the atom `big` or `little`.
pub fn is_little(order: Term<'_>) -> Option<bool> {
    match order {
        atom!("big") => Some(false),
        atom!("little") => Some(true),
        _ => None,
    }
}
