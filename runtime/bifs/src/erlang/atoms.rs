//! Conversions between atoms and text.

use joist_term::atom::MAX_CHARACTERS;

use crate::prelude::*;

natives! {
    leaf "erlang" "atom_to_list" 1 => |env, atom| {
        Ok(env.string(atom.atom_text().or_badarg()?))
    };
    leaf "erlang" "atom_to_binary" 2 => atom_to_binary;
    leaf "erlang" "list_to_atom" 1 => |_, list| Term::intern(&list_text(list)?);
    leaf "erlang" "list_to_existing_atom" 1 => |_, list| {
        list_text(list).ok().and_then(|text| Term::existing_atom(&text)).or_badarg()
    };
    leaf "erlang" "binary_to_atom" 2 => |_, binary, encoding| {
        with_text(binary, encoding, Term::intern, Failure::SystemLimit)
    };
    leaf "erlang" "binary_to_existing_atom" 2 => |_, binary, encoding| {
        with_text(binary, encoding, |text| Term::existing_atom(text).or_badarg(), Failure::Badarg)
    };
}

fn is_latin1(encoding: Term<'_>) -> Result<bool, Failure<'static>> {
    match encoding {
        atom!("latin1") => Ok(true),
        atom!("utf8") | atom!("unicode") => Ok(false),
        _ => Err(Failure::Badarg),
    }
}

fn atom_to_binary<'p>(env: Env<'p>, atom: Term<'p>, encoding: Term<'p>) -> NativeResult<'p> {
    let text = atom.atom_text().or_badarg()?;
    if !is_latin1(encoding)? || text.is_ascii() {
        return Ok(env.binary(text.as_bytes()));
    }
    let bytes: Option<Vec<u8>> = text.chars().map(|character| character.try_into().ok()).collect();
    Ok(env.binary(&bytes.or_badarg()?))
}

/// Whichever comes first decides the error: a bad element, or one too many.
fn list_text(list: Term<'_>) -> Result<String, Failure<'static>> {
    let (mut elements, mut text) = (list.iter(), String::with_capacity(32));
    for (count, element) in elements.by_ref().enumerate() {
        if count == MAX_CHARACTERS {
            return Err(Failure::SystemLimit);
        }
        text.push(element.as_char().or_badarg()?);
    }
    elements.rest().is_nil().then_some(text).or_badarg()
}

/// As with a list, the error for too many characters wins over that for a bad byte after them.
fn with_text(
    binary: Term<'_>,
    encoding: Term<'_>,
    find: impl FnOnce(&str) -> NativeResult<'static>,
    too_long: Failure<'static>,
) -> NativeResult<'static> {
    let bytes = binary.as_binary().or_badarg()?;
    let is_latin1 = is_latin1(encoding)?;
    if bytes.len() > MAX_CHARACTERS * char::MAX_LEN_UTF8 {
        return Err(too_long);
    } else if is_latin1 && !bytes.is_ascii() {
        return find(&bytes.iter().copied().map(char::from).collect::<String>());
    }
    let Ok(text) = str::from_utf8(&bytes) else {
        let valid = bytes.utf8_chunks().next().map_or(0, |chunk| chunk.valid().chars().count());
        return Err(if valid >= MAX_CHARACTERS { too_long } else { Failure::Badarg });
    };
    find(text)
}
