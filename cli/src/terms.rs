//! Taking apart the Erlang terms of `.app` and configuration files.

use std::path::Path;

use joist_ir::{Atom, Constant};

use crate::error::{Error, Result};

pub(crate) const CONFIG_SHAPE: &str = "it must hold one list, such as [{myapp, [{key, value}]}].";

/// The elements of a proper list.
pub(crate) fn elements(term: &Constant) -> Option<&[Constant]> {
    match term {
        Constant::Nil => Some(&[]),
        Constant::List(elements, tail) if **tail == Constant::Nil => Some(elements),
        _ => None,
    }
}

/// The elements of a tuple.
pub(crate) fn parts(term: &Constant) -> Option<&[Constant]> {
    if let Constant::Tuple(parts) = term { Some(parts) } else { None }
}

/// The entries of a `sys.config`, from the terms that were read from it.
pub(crate) fn config_items<'t>(file: &Path, contents: &'t [Constant]) -> Result<&'t [Constant]> {
    let list = if let [list] = contents { elements(list) } else { None };
    list.ok_or_else(|| Error::in_text(file, "is not a configuration file", CONFIG_SHAPE))
}

/// `{Key, Value}`, where the key is an atom.
pub(crate) fn pair(term: &Constant) -> Option<(&Atom, &Constant)> {
    let [key, value] = parts(term)? else { return None };
    Some((key.as_atom()?, value))
}

pub(crate) fn make_pair(key: &Atom, value: Constant) -> Constant {
    Constant::tuple([Constant::Atom(key.clone()), value])
}

/// The value of the first pair with this key.
pub(crate) fn lookup<'t>(pairs: &'t [Constant], key: &str) -> Option<&'t Constant> {
    pairs.iter().filter_map(pair).find(|(name, _)| name.as_str() == key).map(|(_, value)| value)
}

/// The list under a key, which is empty if there is none.
pub(crate) fn list_at<'t>(pairs: &'t [Constant], key: &str) -> &'t [Constant] {
    lookup(pairs, key).and_then(elements).unwrap_or_default()
}

/// The characters of a string, a binary or an atom.
pub(crate) fn text(term: &Constant) -> Option<String> {
    let character = |term: &Constant| char::from_u32(term.as_integer()?.try_into().ok()?);
    match term {
        Constant::Atom(atom) => Some(atom.as_str().into()),
        Constant::Bits(bits) => String::from_utf8(bits.bytes().into()).ok(),
        _ => elements(term)?.iter().map(character).collect(),
    }
}

pub(crate) fn atom_list<'a>(atoms: impl IntoIterator<Item = &'a Atom>) -> Constant {
    Constant::proper_list(atoms.into_iter().cloned().map(Constant::Atom))
}
