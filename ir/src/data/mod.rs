//! Static data: symbols, literals, the records that describe code, and the program's tables.

mod atoms;
mod blob;
mod interpreted;
mod literal;
mod object;
mod open_tables;
mod records;
mod tables;

pub(crate) use atoms::AtomWords;
pub(crate) use blob::Blob;
pub(crate) use interpreted::define_interpreted;
pub(crate) use literal::{Literals, immediate, needs_runtime_layout};
pub(crate) use object::{Object, symbol_name};
pub(crate) use records::{LabelFields, Sites};
pub(crate) use tables::program_tables;
