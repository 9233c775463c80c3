//! Reads `.beam` files, decides which functions a program can reach, and translates those to SSA.
//!
//! This is the only crate that knows BEAM's opcodes. It does no I/O: modules come through a
//! [`ModuleSource`]. It is internal to joist and changes without notice.

#![forbid(unsafe_code)]

mod beam;
mod error;
mod natives;
mod reach;
mod request;
mod translate;

pub use beam::{Beam, decode_term};
pub use error::{BeamError, Error};
pub use natives::Natives;
pub use reach::{Chains, Link, Reached, Reason, Warning, WarningKind, reach};
pub use request::{Keep, Location, ModuleSource, Provenance, Request};
pub use translate::translate_module;
