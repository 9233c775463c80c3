//! The `joist` command: it compiles an Erlang program to one native executable.
//!
//! This crate is the only one that touches files or starts other programs. It gathers the inputs,
//! has OTP compile the sources, hands the bytecode to the front end and the units to a backend,
//! and links the objects with the runtime library.
//!
//! The command line is the interface. The library is there for joist's own tests and tools, and
//! changes without notice.

#![forbid(unsafe_code)]

mod build;
mod cache;
mod codegen;
mod command;
mod doctor;
mod embedding;
mod emit;
mod error;
mod files;
mod input;
mod link;
mod load;
mod modules;
mod options;
mod otp;
mod report;
mod runtime;
mod rust;
mod saving;
mod size_report;
mod target;
mod terms;
mod tool;
mod why;

#[doc(hidden)]
pub use {build::Build, command::main, error::Error, load::Loaded, options::Options, otp::Otp};
