//! Reads `.beam` files, decides which functions a program can reach, and translates those to SSA.
//!
//! This is the only crate that knows BEAM's opcodes. It does no I/O: modules come through a
//! [`ModuleSource`]. It is internal to joist and changes without notice.

#![forbid(unsafe_code)]

mod api;
mod error;
mod natives;
mod request;

pub use api::{Beam, Chains, Link, Reached, Reason, Warning, WarningKind, decode_term, reach, translate_module};
pub use error::{BeamError, Error};
pub use natives::Natives;
pub use request::{Keep, Location, ModuleSource, Provenance, Request};
