//! Atoms. A word is a function of the text, so the tables only lead back from words to texts:
//! the program's, the runtime's, and one for the atoms that are made while the program runs.

mod dynamic;

use joist_abi::{WordSize, atom as layout};

use crate::exception::Failure;
use crate::program;
use crate::term::Term;
use joist_sys::exit::{RESOURCE_STATUS, fatal};

/// A term that is known to be an atom.
pub type Atom = Term<'static>;

pub const MAX_CHARACTERS: usize = 255;
pub const MAX_ATOMS: usize = 1 << 20;

/// An atom as a constant, in an expression or a pattern. The build script looks for this macro's
/// name followed by a string without escapes, so the text cannot come from another macro.
macro_rules! atom {
    ($text:literal) => {
        $crate::atom::Constant::<{ $crate::atom::constant_word($text) }>::ATOM
    };
}
pub(crate) use atom;

/// Turns a word into a path, which unlike a call may stand in a pattern.
pub struct Constant<const WORD: usize>;

impl<const WORD: usize> Constant<WORD> {
    pub const ATOM: Atom = Term::immediate(WORD);
}

pub const fn constant_word(text: &str) -> usize {
    let word = layout::word(text, WordSize::NATIVE) as usize;
    assert!(RUNTIME_ATOMS.place(word).is_some(), "the build script did not find this atom");
    word
}

/// An open-addressed table in static data.
#[derive(Clone, Copy)]
pub struct StaticTable {
    words: &'static [usize],
    offsets: &'static [u32],
    texts: *const u8,
}

// SAFETY: the texts are never written.
unsafe impl Sync for StaticTable {}

include!(concat!(env!("OUT_DIR"), "/atoms.rs"));

impl StaticTable {
    /// # Safety
    /// The three are laid out as [`joist_abi::program::Program`] says.
    pub unsafe fn new(words: &'static [usize], offsets: &'static [u32], texts: *const u8) -> Self {
        Self { words, offsets, texts }
    }

    #[inline]
    const fn place(&self, word: usize) -> Option<usize> {
        if self.words.is_empty() {
            return None;
        }
        let mut place = layout::first_place(word as u64, self.words.len());
        while self.words[place] != word {
            if self.words[place] == 0 {
                return None;
            }
            place = (place + 1) & (self.words.len() - 1);
        }
        Some(place)
    }

    #[inline]
    fn text(&self, word: usize) -> Option<&'static str> {
        let offset = self.offsets[self.place(word)?] as usize;
        // SAFETY: at each offset lie a length and that many bytes of UTF-8.
        unsafe {
            let start = self.texts.add(offset);
            let length = u16::from_le_bytes(start.cast::<[u8; 2]>().read());
            Some(str::from_utf8_unchecked(std::slice::from_raw_parts(start.add(2), length.into())))
        }
    }
}

#[inline]
fn text_of(word: usize) -> Option<&'static str> {
    program::atoms().text(word).or_else(|| dynamic::text(word)).or_else(|| RUNTIME_ATOMS.text(word))
}

/// The word of the atom with this text, or else the free word that it would take.
fn search(text: &str) -> Result<usize, usize> {
    let mut word = layout::word(text, WordSize::NATIVE);
    loop {
        match text_of(word as usize) {
            None => return Err(word as usize),
            Some(found) if found == text => return Ok(word as usize),
            Some(_) => word = layout::next(word, WordSize::NATIVE),
        }
    }
}

/// How many atoms exist.
pub fn count() -> usize {
    let program_atoms = program::atoms();
    let only_here = |word: &&usize| **word != 0 && program_atoms.place(**word).is_none();
    let runtime_count = RUNTIME_ATOMS.words.iter().filter(only_here).count();
    program::atom_count() + runtime_count + dynamic::Writer::acquire().count()
}

impl Term<'_> {
    pub fn existing_atom(text: &str) -> Option<Atom> {
        search(text).ok().map(Term::immediate)
    }

    /// The atom with this text, made if it is new. Too long a text is `system_limit`.
    pub fn intern(text: &str) -> Result<Atom, Failure<'static>> {
        if let Some(atom) = Self::existing_atom(text) {
            return Ok(atom);
        }
        if text.len() > MAX_CHARACTERS && text.chars().count() > MAX_CHARACTERS {
            return Err(Failure::SystemLimit);
        }
        let mut table = dynamic::Writer::acquire();
        Ok(Term::immediate(search(text).unwrap_or_else(|free| {
            if table.count() + program::atom_count() >= MAX_ATOMS {
                fatal(RESOURCE_STATUS, "the atom table is full (1048576 atoms)");
            }
            table.add(free, text);
            free
        })))
    }

    /// The text, if this is an atom.
    #[inline]
    pub fn atom_text(self) -> Option<&'static str> {
        self.as_atom().and_then(|atom| text_of(atom.word()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_and_interned_atoms_agree() {
        assert!(matches!(Term::intern("ok"), Ok(atom!("ok"))));
        assert_eq!(atom!("ok").atom_text(), Some("ok"));
        assert_eq!(Term::existing_atom("not made yet"), None);
        let made = Term::intern("not made yet").unwrap();
        assert_eq!(Term::existing_atom("not made yet"), Some(made));
        assert_eq!(made.atom_text(), Some("not made yet"));
    }

    #[test]
    fn threads_agree_on_atoms_while_the_table_grows() {
        let texts: Vec<String> = (0..3000).map(|number| format!("made {number}")).collect();
        let make = || texts.iter().map(|text| Term::intern(text).unwrap()).collect::<Vec<_>>();
        let (ours, theirs) = std::thread::scope(|scope| {
            let other = scope.spawn(make);
            (make(), other.join().unwrap())
        });
        assert_eq!(ours, theirs);
        assert!(ours.iter().zip(&texts).all(|(atom, text)| atom.atom_text() == Some(text)));
    }

    #[test]
    fn the_limit_counts_characters() {
        assert!(Term::intern(&"é".repeat(255)).is_ok());
        assert!(matches!(Term::intern(&"e".repeat(256)), Err(Failure::SystemLimit)));
    }

    #[test]
    fn an_atom_whose_word_is_taken_gets_the_next() {
        let word = layout::word("latecomer", WordSize::NATIVE) as usize;
        dynamic::Writer::acquire().add(word, "latch");
        let atom = Term::intern("latecomer").unwrap();
        assert_ne!(atom.word(), word);
        assert_eq!(atom.atom_text(), Some("latecomer"));
    }
}
