//! joist's two intermediate forms, and everything between them.
//!
//! The [`ssa`] form has one function for each Erlang function, with terms and ordinary calls. The
//! [`frame`] form has words, loads, stores and transfers, and is all that a [`Backend`] sees.
//! This crate knows no BEAM opcode and no backend, and does no I/O.
//!
//! It is internal to joist and changes without notice; the `.jir` text format does not.

#![forbid(unsafe_code)]

mod analysis;
mod backend;
mod constant;
mod convention;
mod data;
pub mod frame;
mod lower;
mod name;
mod natives;
pub mod optimize;
mod partition;
pub mod pipeline;
pub mod ssa;
pub mod text;
mod types;
mod unit;
pub mod verify;

pub use backend::{Backend, BackendError, CodegenOptions, Level, OutputKind, Transfer, word_size};
pub use constant::{BitString, Constant, Float};
pub use joist_abi::WordSize;
pub use name::{Atom, FunctionName};
pub use natives::NativeInfo;
