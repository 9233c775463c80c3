//! The atoms that are created at run time. Reading takes no lock: an entry never changes, and an
//! outgrown table is never freed, since readers may still be using it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use joist_abi::atom::first_place;
use parking_lot::{Mutex, MutexGuard};

const FIRST_PLACES: usize = 256;
/// Enough doublings for the last table to hold `MAX_ATOMS` at most half full.
const GENERATIONS: usize = (2 * super::MAX_ATOMS / FIRST_PLACES).ilog2() as usize + 1;

/// An open-addressed hash table, keyed by the atom's word.
type Table = Box<[OnceLock<&'static Entry>]>;

struct Entry {
    word: usize,
    text: Box<str>,
}

static TABLES: [OnceLock<Table>; GENERATIONS] = [const { OnceLock::new() }; GENERATIONS];
static NEWEST: AtomicUsize = AtomicUsize::new(0);
static COUNT: Mutex<usize> = Mutex::new(0);

/// The slot that holds this word, or else the empty slot where it belongs.
#[inline]
fn place(table: &'static Table, word: usize) -> &'static OnceLock<&'static Entry> {
    let mut index = first_place(word as u64, table.len());
    while table[index].get().is_some_and(|entry| entry.word != word) {
        index = (index + 1) & (table.len() - 1);
    }
    &table[index]
}

#[inline]
pub fn text(word: usize) -> Option<&'static str> {
    let entry = place(TABLES[NEWEST.load(Ordering::Acquire)].get()?, word).get()?;
    // Another thread may have just filled the empty slot with a different atom.
    (entry.word == word).then_some(&entry.text)
}

/// The lock for adding atoms.
pub struct Writer(MutexGuard<'static, usize>);

impl Writer {
    pub fn acquire() -> Self {
        Self(COUNT.lock())
    }

    pub fn count(&self) -> usize {
        *self.0
    }

    /// The word must be unused, and there must be fewer than `MAX_ATOMS` atoms.
    pub fn add(&mut self, word: usize, text: &str) {
        let table = |generation: usize| {
            TABLES[generation]
                .get_or_init(|| (0..FIRST_PLACES << generation).map(|_| OnceLock::new()).collect())
        };
        let enter = |table, entry: &'static Entry| place(table, entry.word).get_or_init(|| entry);
        let mut generation = NEWEST.load(Ordering::Relaxed);
        *self.0 += 1;
        if 2 * *self.0 > table(generation).len() {
            for entry in table(generation).iter().filter_map(OnceLock::get) {
                enter(table(generation + 1), entry);
            }
            generation += 1;
        }
        enter(table(generation), Box::leak(Box::new(Entry { word, text: text.into() })));
        NEWEST.store(generation, Ordering::Release);
    }
}
