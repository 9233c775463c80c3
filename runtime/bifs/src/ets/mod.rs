//! ETS: tables of tuples that are stored outside all process heaps.
//!
//! A [`table::Table`] has options, an owner and a [`store::Store`]. A store has one or more locked
//! parts, each an index from keys to objects. Every type of table keeps its keys in a fixed order,
//! so a traversal needs to remember only a key, and `safe_fixtable` changes nothing in the store.

mod delete;
mod info;
mod insert;
mod iterate;
mod lifecycle;
mod lookup;
pub mod match_spec;
mod options;
mod registry;
mod select;
mod store;
mod table;
mod traversal;
mod update;

pub use self::info::force_splits;
pub use self::registry::usage;
use crate::prelude::*;

const END_OF_TABLE: Atom = atom!("$end_of_table");
const TRUE: Atom = Term::boolean(true);
/// What an operation on one key costs, besides the words that it copies.
const REDUCTIONS: usize = 4;

const BAD_KEY: Failure<'static> = Failure::BadargBecause(atom!("badkey"));
