//! Writes constants in Erlang's syntax.

use std::fmt::{self, Display, Formatter};

use super::{commas, quoted};
use crate::text::keyword::value_number;
use crate::{BitString, Constant, Float};

impl Display for Constant {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(value) => write!(out, "{value}"),
            Self::BigInteger(value) => write!(out, "{value}"),
            Self::Float(value) => value.fmt(out),
            // Unquoted, these two would begin something else.
            Self::Atom(atom) if atom.as_str() == "fun" || value_number(atom.as_str()).is_some() => {
                write!(out, "'{}'", atom.as_str())
            }
            Self::Atom(atom) => atom.fmt(out),
            Self::ExternalFun(name) => write!(out, "fun {name}"),
            Self::Tuple(elements) => sequence(out, "{", elements, "}"),
            Self::Map(pairs) => {
                out.write_str("#{")?;
                for (index, (key, value)) in pairs.iter().enumerate() {
                    out.write_str(if index == 0 { "" } else { ", " })?;
                    key.fmt(out)?;
                    out.write_str(" => ")?;
                    value.fmt(out)?;
                }
                out.write_str("}")
            }
            Self::Nil => out.write_str("[]"),
            Self::List(elements, tail) if **tail == Self::Nil => {
                match readable(elements.iter().map(Self::as_integer)) {
                    Some(text) => quoted(&text).fmt(out),
                    None => sequence(out, "[", elements, "]"),
                }
            }
            Self::List(elements, tail) => {
                sequence(out, "[", elements, " | ")?;
                tail.fmt(out)?;
                out.write_str("]")
            }
            Self::Bits(bits) => bits.fmt(out),
        }
    }
}

/// Avoids `write!`, whose large native frames would add up in a deeply nested constant.
fn sequence(out: &mut Formatter<'_>, open: &str, items: &[Constant], close: &str) -> fmt::Result {
    out.write_str(open)?;
    for (index, item) in items.iter().enumerate() {
        out.write_str(if index == 0 { "" } else { ", " })?;
        item.fmt(out)?;
    }
    out.write_str(close)
}

/// The codes as text, if all are printable ASCII.
fn readable(codes: impl Iterator<Item = Option<i64>>) -> Option<String> {
    let printable = |code: &i64| (0x20..0x7F).contains(code) || *code == i64::from(b'\n');
    codes.map(|code| code.filter(printable).map(|code| code as u8 as char)).collect()
}

/// The shortest digits that read back as the same float, with the point that Erlang requires.
impl Display for Float {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let text = format!("{:?}", self.get());
        match text.split_once('e') {
            Some((whole, exponent)) if !whole.contains('.') => write!(out, "{whole}.0e{exponent}"),
            _ => out.write_str(&text),
        }
    }
}

impl Display for BitString {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (whole, last) = self.bytes().split_at(self.bits() / 8);
        out.write_str("<<")?;
        match readable(whole.iter().map(|&byte| Some(byte.into()))) {
            Some(text) if !whole.is_empty() => quoted(&text).fmt(out)?,
            _ => commas(whole).fmt(out)?,
        }
        if let Some(last) = last.first() {
            let size = self.bits() % 8;
            let separator = if whole.is_empty() { "" } else { ", " };
            write!(out, "{separator}{}:{size}", last >> (8 - size))?;
        }
        out.write_str(">>")
    }
}
