//! Prints terms as `erlang:display/1` does, for diagnostics that cannot rely on `io_lib`.

use std::fmt::{self, Formatter, Write};

use joist_abi::term::Kind;

use crate::{Bits, Term};

enum Work<'p> {
    Term(Term<'p>),
    Text(&'static str),
    /// What follows an element of a list.
    Tail(Term<'p>),
}

impl fmt::Debug for Term<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl fmt::Display for Term<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let mut pending = vec![Work::Term(*self)];
        while let Some(work) = pending.pop() {
            match work {
                Work::Text(text) => out.write_str(text)?,
                Work::Term(term) => open(term, &mut pending, out)?,
                Work::Tail(tail) if tail.is_nil() => out.write_char(']')?,
                Work::Tail(tail) => pending.extend(match tail.as_cons() {
                    Some((head, tail)) => [Work::Tail(tail), Work::Term(head), Work::Text(",")],
                    None => [Work::Text("]"), Work::Term(tail), Work::Text("|")],
                }),
            }
        }
        Ok(())
    }
}

/// Prints how a term starts, and leaves the rest as work.
fn open<'p>(term: Term<'p>, pending: &mut Vec<Work<'p>>, out: &mut Formatter<'_>) -> fmt::Result {
    if let Some((head, tail)) = term.as_cons() {
        let is_printable = |element: Term<'_>| element.as_char().is_some_and(is_printable);
        if term.iter().all(is_printable) && term.list_length().is_some() {
            return quoted(term.iter().filter_map(Term::as_char), '"', out);
        }
        pending.extend([Work::Tail(tail), Work::Term(head)]);
        out.write_char('[')
    } else if term.is_map() {
        pending.push(Work::Text("}"));
        for (index, (key, value)) in crate::map::pairs(term).into_iter().enumerate().rev() {
            pending.extend([Work::Term(value), Work::Text("=>"), Work::Term(key)]);
            pending.extend((index > 0).then_some(Work::Text(",")));
        }
        out.write_str("#{")
    } else if let Some(elements) = term.as_tuple().or(term.fields(Kind::NativeRecord)) {
        pending.push(Work::Text("}"));
        for (index, element) in elements.iter().enumerate().rev() {
            pending.push(Work::Term(*element));
            pending.extend((index > 0).then_some(Work::Text(",")));
        }
        out.write_str(if term.is_tuple() { "{" } else { "#Record{" })
    } else {
        leaf(term, out)
    }
}

fn is_printable(character: char) -> bool {
    matches!(character, ' '..='~' | '\u{A0}'..='\u{FF}' | '\n' | '\t' | '\r')
}

fn quoted(text: impl Iterator<Item = char>, quote: char, out: &mut Formatter<'_>) -> fmt::Result {
    out.write_char(quote)?;
    for character in text {
        match character {
            '\n' => out.write_str("\\n")?,
            '\t' if quote == '\'' => out.write_str("\\t")?,
            '\r' if quote == '\'' => out.write_str("\\r")?,
            '\\' if quote == '\'' => out.write_str("\\\\")?,
            _ if character == quote => write!(out, "\\{character}")?,
            _ if character < ' ' && quote == '\'' => write!(out, "\\{:03o}", character as u32)?,
            _ => out.write_char(character)?,
        }
    }
    out.write_char(quote)
}

fn leaf(term: Term<'_>, out: &mut Formatter<'_>) -> fmt::Result {
    if let Some(small) = term.as_small() {
        write!(out, "{small}")
    } else if let Some(text) = term.atom_text() {
        let is_bare = text.starts_with(char::is_lowercase)
            && text.chars().all(|next| next <= '\u{FF}' && (next.is_alphanumeric() || next == '_'));
        if is_bare { out.write_str(text) } else { quoted(text.chars(), '\'', out) }
    } else if term.is_nil() {
        out.write_str("[]")
    } else if let Some(float) = term.as_float() {
        let text = format!("{float:.6e}");
        let (mantissa, exponent) = text.split_once('e').ok_or(fmt::Error)?;
        write!(out, "{mantissa}e{:+03}", exponent.parse::<i32>().map_err(|_| fmt::Error)?)
    } else if let Some(big) = term.as_big() {
        let bytes: Vec<u8> = big.limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect();
        let sign = if big.negative { "-" } else { "" };
        write!(out, "{sign}{}", dashu_int::UBig::from_le_bytes(&bytes))
    } else if let Some(bits) = term.as_bits() {
        print_bits(bits, out)
    } else if let Some(fun) = term.as_fun() {
        match (fun.closure(), fun.module().atom_text()) {
            (Some(local), Some(module)) => {
                write!(out, "#Fun<{module}.{}.{}>", local.index, local.checksum)
            }
            _ => write!(out, "fun {}:{}/{}", fun.module(), fun.name(), fun.arity()),
        }
    } else {
        identifier(term, out)
    }
}

fn identifier(term: Term<'_>, out: &mut Formatter<'_>) -> fmt::Result {
    if let Some([number, serial]) = term.as_pid_parts() {
        write!(out, "<0.{number}.{serial}>")
    } else if let Some(number) = term.as_port() {
        write!(out, "#Port<0.{number}>")
    } else if let Some(reference) = term.as_reference() {
        let [high, middle, low] = reference.to_printed();
        write!(out, "#Ref<0.{high}.{middle}.{low}>")
    } else if let Some(external) = term.as_external() {
        let node = crate::Node::printed_number(external.node);
        let number = |index: usize| external.numbers.get(index).copied().map_or(0, u64::from);
        if term.is_pid() {
            return write!(out, "<{node}.{}.{}>", number(0), number(1));
        } else if term.is_port() {
            return write!(out, "#Port<{node}.{}>", number(1) << 32 | number(0));
        }
        write!(out, "#Ref<{node}")?;
        external.numbers.iter().rev().try_for_each(|number| write!(out, ".{number}"))?;
        out.write_char('>')
    } else {
        out.write_str("#Internal<>")
    }
}

fn print_bits(bits: Bits<'_>, out: &mut Formatter<'_>) -> fmt::Result {
    let bytes = bits.to_bytes();
    out.write_str("<<")?;
    if bits.is_binary() && !bytes.is_empty() && bytes.iter().all(|byte| matches!(byte, b' '..=b'~'))
    {
        quoted(bytes.iter().map(|byte| char::from(*byte)), '"', out)?;
    } else {
        for (index, byte) in bytes.iter().enumerate() {
            let separator = if index > 0 { "," } else { "" };
            match bits.length - 8 * index {
                left @ ..8 => write!(out, "{separator}{}:{left}", byte >> (8 - left))?,
                _ => write!(out, "{separator}{byte}")?,
            }
        }
    }
    out.write_str(">>")
}
