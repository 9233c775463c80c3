//! The encoding of file names, arguments, the environment and the standard streams.
//!
//! It is UTF-8 if the system or the locale's name says so, and Latin-1 otherwise. Only the name is
//! read, since loading the locale itself would take a good part of a short program's time.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};

use joist_sys::os_string;

use super::environment;
use crate::prelude::*;

/// Whether names are UTF-8, if the flag `+fnu` or `+fnl` has said.
pub static NAMES_ARE_UTF8: OnceLock<bool> = OnceLock::new();

/// Of names, and not of the standard streams.
pub fn is_utf8() -> bool {
    os_string::IS_UNICODE || NAMES_ARE_UTF8.get().copied().unwrap_or_else(has_utf8_locale)
}

static IS_UTF8: LazyLock<AtomicBool> =
    LazyLock::new(|| chooses_utf8(|name| std::env::var_os(name).map(os_string::into_bytes)).into());

pub fn has_utf8_locale() -> bool {
    os_string::IS_UNICODE || IS_UTF8.load(Relaxed)
}

/// The flag `-env` may have changed the locale since the program started.
pub fn reread() {
    let variables = environment::snapshot();
    IS_UTF8.store(chooses_utf8(|name| variables.get(name.as_bytes()).cloned()), Relaxed);
}

fn chooses_utf8(variable: impl Fn(&str) -> Option<Vec<u8>>) -> bool {
    let mut names = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().filter_map(variable);
    names.find(|name| !name.is_empty()).is_some_and(|name| names_utf8(&name))
}

fn names_utf8(locale: &[u8]) -> bool {
    let codeset = locale.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    let codeset = codeset.split(|&byte| byte == b'@').next().unwrap_or_default();
    codeset.eq_ignore_ascii_case(b"UTF-8") || codeset.eq_ignore_ascii_case(b"UTF8")
}

/// The characters of a name, unless it is not valid in the locale's encoding.
pub fn try_decode<'p>(heap: Heap<'p>, name: &[u8]) -> Option<Term<'p>> {
    if is_utf8() {
        Some(heap.string(str::from_utf8(name).ok()?))
    } else {
        Some(heap.byte_list(name, Term::NIL))
    }
}

/// The characters of a name, or else its bytes.
pub fn decode<'p>(heap: Heap<'p>, name: &[u8]) -> Term<'p> {
    try_decode(heap, name).unwrap_or_else(|| heap.byte_list(name, Term::NIL))
}

/// An argument of the program. One that is not valid comes as `unicode:characters_to_list/1` would
/// give it, since its bytes alone would pass for other characters.
pub fn decode_argument<'p>(heap: Heap<'p>, argument: &[u8]) -> Term<'p> {
    match str::from_utf8(argument) {
        Err(error) if is_utf8() => {
            let (valid, rest) = argument.split_at(error.valid_up_to());
            let tag =
                if error.error_len().is_some() { atom!("error") } else { atom!("incomplete") };
            heap.tuple(&[tag, decode(heap, valid), heap.binary(rest)])
        }
        _ => decode(heap, argument),
    }
}

/// The bytes for a file name: a binary as it is, or an atom or a deep list of characters. A name
/// holds no zero.
pub fn encode(name: Term<'_>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(binary) = name.as_binary() {
        bytes = binary.into_owned();
    } else if let Some(text) = name.atom_text() {
        text.chars().try_for_each(|character| push(&mut bytes, character))?;
    } else {
        let mut lists = vec![name];
        while let Some(mut list) = lists.pop() {
            while let Some((head, tail)) = list.as_cons() {
                list = tail;
                if head.is_list() {
                    lists.push(tail);
                    list = head;
                } else {
                    push(&mut bytes, head.as_char()?)?;
                }
            }
            list.is_nil().then_some(())?;
        }
    }
    (!bytes.contains(&0)).then_some(bytes)
}

/// As [`encode`], for a list alone.
pub fn encode_string(text: Term<'_>) -> Option<Vec<u8>> {
    text.is_list().then(|| encode(text))?
}

fn push(bytes: &mut Vec<u8>, character: char) -> Option<()> {
    if character.is_ascii() || !is_utf8() {
        bytes.push(character.try_into().ok()?);
    } else {
        bytes.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_codeset_decides() {
        for name in ["C.UTF-8", "sv_SE.utf8", "de_DE.UTF-8@euro", "UTF-8"] {
            assert!(names_utf8(name.as_bytes()), "{name}");
        }
        for name in ["C", "POSIX", "sv_SE.ISO-8859-1"] {
            assert!(!names_utf8(name.as_bytes()), "{name}");
        }
    }
}
