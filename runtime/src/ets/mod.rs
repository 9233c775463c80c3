//! ETS: tables of tuples that lie outside all heaps.
//!
//! A [`table::Table`] is options, an owner and a [`store::Store`]. A store is locked parts, each an
//! [`index::Index`] from keys to objects. Every type of table keeps its keys in a fixed order, so
//! a traversal needs to remember only a key, and fixing a table changes nothing in the store.

mod hash_index;
mod index;
mod info;
mod lifecycle;
mod objects;
mod options;
mod rank;
mod registry;
mod select;
mod spec;
mod store;
mod table;
mod traversal;
mod tree_index;
mod update;

pub use self::registry::census;
use crate::prelude::*;

const END_OF_TABLE: Atom = atom!("$end_of_table");
const TRUE: Atom = Term::boolean(true);
