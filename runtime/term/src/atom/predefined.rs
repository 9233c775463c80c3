//! The atoms that the runtime itself names. `names.txt` lists them, one on each line.

use joist_abi::{WordSize, atom as layout};

use super::Atom;
use super::table::{StaticTable, probe};
use crate::Term;

/// An atom as a constant, in an expression or a pattern. Its text must be in `names.txt`.
#[macro_export]
macro_rules! atom {
    ($text:literal) => {
        $crate::atom::Constant::<{ $crate::atom::constant_word($text) }>::ATOM
    };
}

/// Turns a word into an associated constant, which unlike a call is allowed in a pattern.
pub struct Constant<const WORD: usize>;

impl<const WORD: usize> Constant<WORD> {
    pub const ATOM: Atom = Term::immediate(WORD);
}

pub const fn constant_word(text: &str) -> usize {
    let word = layout::word(text, WordSize::NATIVE) as usize;
    assert!(PREDEFINED.contains(word), "add this atom to runtime/term/src/atom/names.txt");
    word
}

const NAMES: &str = include_str!("names.txt");
const PLACES: usize = (count_names() * 3 / 2 + 1).next_power_of_two();
/// Each text loses its line break and gains two bytes of length.
const TEXT_BYTES: usize = NAMES.len() + count_names();

struct Tables {
    words: [usize; PLACES],
    offsets: [u32; PLACES],
    texts: [u8; TEXT_BYTES],
}

static TABLES: Tables = build_tables();

// SAFETY: `build_tables` lays them out as a program's.
pub(super) static PREDEFINED: StaticTable =
    unsafe { StaticTable::new(&TABLES.words, &TABLES.offsets, TABLES.texts.as_ptr()) };

/// The first line, and the lines after it.
const fn split_line(lines: &str) -> (&str, &str) {
    let mut length = 0;
    while lines.as_bytes()[length] != b'\n' {
        length += 1;
    }
    let (line, rest) = lines.split_at(length);
    (line, rest.split_at(1).1)
}

const fn count_names() -> usize {
    let (mut rest, mut count) = (NAMES, 0);
    while !rest.is_empty() {
        (rest, count) = (split_line(rest).1, count + 1);
    }
    count
}

const fn build_tables() -> Tables {
    let mut tables = Tables { words: [0; PLACES], offsets: [0; PLACES], texts: [0; TEXT_BYTES] };
    let (mut rest, mut offset) = (NAMES, 0);
    while !rest.is_empty() {
        let name;
        (name, rest) = split_line(rest);
        let word = layout::word(name, WordSize::NATIVE) as usize;
        let place = probe(&tables.words, word);
        assert!(tables.words[place] == 0, "two lines of names.txt have one word");
        (tables.words[place], tables.offsets[place]) = (word, offset as u32);

        let (length, text) = tables.texts.split_at_mut(offset).1.split_at_mut(2);
        length.copy_from_slice(&(name.len() as u16).to_le_bytes());
        text.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        offset += 2 + name.len();
    }
    tables
}

#[test]
#[cfg_attr(miri, ignore = "slow")]
fn the_names_are_sorted_and_each_leads_back_to_its_text() {
    assert!(NAMES.lines().is_sorted());
    assert!(NAMES.lines().all(|name| PREDEFINED.text(constant_word(name)) == Some(name)));
}
