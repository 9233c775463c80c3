//! joist's two intermediate forms, and everything between them.
//!
//! The [`ssa`] form has one function for each Erlang function, with terms and ordinary calls. The
//! [`frame`] form has words, loads, stores and transfers, and is all that a [`Backend`] sees.
//! This crate knows no BEAM opcode and no backend, and does no I/O.
//!
//! It is internal to joist and changes without notice; the `.jir` text format does not.

#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "codegen"), allow(dead_code, unused_imports))]

pub mod analysis;
pub mod bytecode;
mod constant;
mod error;
pub mod frame;
mod name;
mod natives;
mod profile;
pub mod ssa;
pub mod text;
mod types;
mod unit;
pub mod verify;

#[cfg(feature = "codegen")]
mod backend;
#[cfg(feature = "codegen")]
mod convention;
#[cfg(feature = "codegen")]
mod data;
#[cfg(feature = "codegen")]
mod exports;
#[cfg(feature = "codegen")]
mod lower;
#[cfg(feature = "codegen")]
pub mod optimize;
#[cfg(feature = "codegen")]
mod partition;
#[cfg(feature = "codegen")]
pub mod pipeline;

#[cfg(feature = "codegen")]
pub use backend::{Backend, BackendError, CodegenOptions, Level, OutputKind, Transfer, word_size};
pub use constant::{BitString, Constant, Float};
pub use error::LimitError;
pub use joist_abi::WordSize;
pub use name::{Atom, FunctionName};
pub use natives::NativeInfo;
