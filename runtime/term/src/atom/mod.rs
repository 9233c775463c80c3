//! Atoms. An atom's word is a hash of its text, so the tables only map words back to texts. There
//! are three: the program's, the runtime's, and one for atoms that are created at run time.

mod dynamic;
mod order;
#[allow(unsafe_code)]
mod predefined;
mod recent;
#[allow(unsafe_code)]
mod table;

use std::sync::OnceLock;

use joist_abi::{WordSize, atom as layout};
use joist_sys::exit::{RESOURCE_STATUS, fatal};

pub(crate) use self::order::order_of_alike;
use self::predefined::PREDEFINED;
#[doc(hidden)]
pub use self::predefined::{Constant, constant_word};
pub use self::table::StaticTable;
use crate::{Failure, Term};

/// A term that is known to be an atom.
pub type Atom = Term<'static>;

pub const MAX_CHARACTERS: usize = 255;
pub const MAX_ATOMS: usize = 1 << 20;

/// The atoms that the compiler saw, and their number.
static PROGRAM: OnceLock<(StaticTable, usize)> = OnceLock::new();

/// Only the first call takes effect. It must come before any atom is interned.
pub fn install_program_atoms(table: StaticTable, count: usize) {
    PROGRAM.get_or_init(|| (table, count));
}

#[inline]
fn program() -> &'static (StaticTable, usize) {
    PROGRAM.get().unwrap_or(&(StaticTable::EMPTY, 0))
}

#[inline(never)]
fn text_of(word: usize) -> Option<&'static str> {
    program().0.text(word).or_else(|| dynamic::text(word)).or_else(|| PREDEFINED.text(word))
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
    let (table, count) = program();
    let only_predefined = PREDEFINED.words().filter(|word| !table.contains(*word)).count();
    count + only_predefined + dynamic::Writer::acquire().count()
}

impl Term<'_> {
    pub fn existing_atom(text: &str) -> Option<Atom> {
        let key = recent::Key::of(text);
        let found = key.and_then(recent::Key::find).or_else(|| {
            search(text).ok().inspect(|word| key.into_iter().for_each(|key| key.note(*word)))
        });
        found.map(Term::immediate)
    }

    /// The atom with this text, made if it is new. Too long a text is `system_limit`.
    pub fn intern(text: &str) -> Result<Atom, Failure<'static>> {
        Self::intern_leaving(0, text)
    }

    /// As [`Term::intern`], but also `system_limit` unless room for `spare` more is left.
    pub fn intern_leaving(spare: usize, text: &str) -> Result<Atom, Failure<'static>> {
        if let Some(atom) = Self::existing_atom(text) {
            return Ok(atom);
        }
        if text.len() > MAX_CHARACTERS && text.chars().count() > MAX_CHARACTERS {
            return Err(Failure::SystemLimit);
        }
        let mut table = dynamic::Writer::acquire();
        if spare > 0 && table.count() + program().1 + spare >= MAX_ATOMS {
            return Err(Failure::SystemLimit);
        }
        Ok(Term::immediate(search(text).unwrap_or_else(|free| {
            if table.count() + program().1 >= MAX_ATOMS {
                fatal(RESOURCE_STATUS, "the atom table is full (1048576 atoms)");
            }
            table.add(free, text);
            free
        })))
    }

    /// A quick test for an atom that starts with an ASCII character. It may accept other atoms.
    #[inline(always)]
    pub fn may_be_atom_starting_with(self, character: u8) -> bool {
        let first = joist_abi::atom::first_character(self.word() as u64);
        self.is_atom() && (usize::BITS < 64 || first == character)
    }

    /// The text, if this is an atom.
    #[inline]
    pub fn atom_text(self) -> Option<&'static str> {
        self.as_atom().and_then(|atom| recent::text_of(atom.word()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::atom;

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
        let texts: Vec<String> = (0..if cfg!(miri) { 150 } else { 3000 })
            .map(|number| format!("made {number}"))
            .collect();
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
