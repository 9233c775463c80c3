//! Atoms and strings, in Latin-1 or UTF-8.

use std::borrow::Cow;

use crate::ffi::Buffer;
use crate::prelude::*;

/// The places in the atom cache of OTP's distribution.
const ATOM_CACHE_SIZE: c_uint = 2039;

/// An `ErlNifCharEncoding`. With an unknown one, every function fails.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Encoding(c_int);

impl Encoding {
    const LATIN1: Self = Self(1);
    const UTF8: Self = Self(2);

    fn decode(self, bytes: &[u8]) -> Option<Cow<'_, str>> {
        match self {
            Self::LATIN1 if !bytes.is_ascii() => Some(bytes.iter().map(|it| *it as char).collect()),
            Self::LATIN1 | Self::UTF8 => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            _ => None,
        }
    }

    fn push(self, character: char, bytes: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::LATIN1 => bytes.push(character.try_into().ok()?),
            Self::UTF8 => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            _ => return None,
        }
        Some(())
    }

    fn atom_bytes(self, atom: Word) -> Option<Cow<'static, [u8]>> {
        let text = atom.term().atom_text()?;
        if self == Self::UTF8 || (self == Self::LATIN1 && text.is_ascii()) {
            return Some(text.as_bytes().into());
        }
        let mut bytes = Vec::new();
        text.chars().try_for_each(|character| self.push(character, &mut bytes))?;
        Some(bytes.into())
    }

    /// Encodes the whole characters that fit in `room`, and gives whether those are all.
    fn string_bytes(self, list: Word, room: usize, bytes: &mut Vec<u8>) -> Option<bool> {
        let mut elements = list.term().iter();
        for element in elements.by_ref() {
            let before = bytes.len();
            self.push(element.as_char()?, bytes)?;
            if bytes.len() > room {
                bytes.truncate(before);
                return Some(false);
            }
        }
        elements.rest().is_nil().then_some(true)
    }

    fn new_atom(self, bytes: &[u8]) -> Option<Atom> {
        Term::intern(&self.decode(bytes)?).ok()
    }

    fn existing_atom(self, bytes: &[u8]) -> Option<Atom> {
        Term::existing_atom(&self.decode(bytes)?)
    }

    fn string(self, env: NifEnv, bytes: &[u8]) -> Word {
        env.or_badarg(self.decode(bytes).map(|text| env.heap().string(&text)))
    }
}

/// It needs an environment only to fail.
fn make_atom(env: NifEnv, bytes: &[u8]) -> Word {
    Encoding::LATIN1.new_atom(bytes).map_or_else(|| env.or_badarg(None), Word::from)
}

api! {
    fn enif_make_atom(env: NifEnv, name: Text) -> Word {
        make_atom(env, name.bytes())
    }

    fn enif_make_atom_len(env: NifEnv, name: Array<u8>, length: usize) -> Word {
        make_atom(env, name.take(length))
    }

    fn enif_make_new_atom(_: NifEnv, name: Text, atom: Out<Word>, encoding: Encoding) -> Flag {
        atom.give(encoding.new_atom(name.bytes()))
    }

    fn enif_make_new_atom_len(
        _: NifEnv,
        name: Array<u8>,
        length: usize,
        atom: Out<Word>,
        encoding: Encoding,
    ) -> Flag {
        atom.give(encoding.new_atom(name.take(length)))
    }

    fn enif_make_existing_atom(_: NifEnv, name: Text, atom: Out<Word>, encoding: Encoding) -> Flag {
        atom.give(encoding.existing_atom(name.bytes()))
    }

    fn enif_make_existing_atom_len(
        _: NifEnv,
        name: Array<u8>,
        length: usize,
        atom: Out<Word>,
        encoding: Encoding,
    ) -> Flag {
        atom.give(encoding.existing_atom(name.take(length)))
    }

    fn enif_get_atom(
        _: NifEnv,
        atom: Word,
        out: Buffer,
        size: c_uint,
        encoding: Encoding,
    ) -> c_int {
        let bytes = encoding.atom_bytes(atom).filter(|bytes| bytes.len() < size as usize);
        bytes.inspect(|bytes| out.fill(size as usize, bytes)).map_or(0, |it| it.len() as c_int + 1)
    }

    fn enif_get_atom_length(
        _: NifEnv,
        atom: Word,
        length: Out<c_uint>,
        encoding: Encoding,
    ) -> Flag {
        length.give(encoding.atom_bytes(atom).map(|bytes| bytes.len() as c_uint))
    }

    fn enif_get_atom_cache_index(_: NifEnv, atom: Word, index: Out<c_uint>) -> Flag {
        let hash = atom.term().as_atom().map(|atom| atom.hash_exact() as c_uint);
        index.give(hash.map(|hash| hash % ATOM_CACHE_SIZE))
    }

    fn enif_max_atom_cache_index() -> c_uint {
        ATOM_CACHE_SIZE - 1
    }

    fn enif_make_string(env: NifEnv, text: Text, encoding: Encoding) -> Word {
        encoding.string(env, text.bytes())
    }

    fn enif_make_string_len(env: NifEnv, text: Array<u8>, size: usize, encoding: Encoding) -> Word {
        encoding.string(env, text.take(size))
    }

    /// Gives the bytes written with the zero, negated if the string was cut short.
    fn enif_get_string(
        _: NifEnv,
        list: Word,
        out: Buffer,
        size: c_uint,
        encoding: Encoding,
    ) -> c_int {
        let (Some(room), mut bytes) = ((size as usize).checked_sub(1), Vec::new()) else {
            return 0;
        };
        let is_whole = encoding.string_bytes(list, room, &mut bytes);
        out.fill(size as usize, &bytes);
        is_whole.map_or(0, |is_whole| (bytes.len() as c_int + 1) * if is_whole { 1 } else { -1 })
    }

    fn enif_get_string_length(_: NifEnv, list: Word, out: Out<c_uint>, encoding: Encoding) -> Flag {
        let mut bytes = Vec::new();
        let is_whole = encoding.string_bytes(list, c_uint::MAX as usize, &mut bytes) == Some(true);
        out.give(is_whole.then_some(bytes.len() as c_uint))
    }
}
