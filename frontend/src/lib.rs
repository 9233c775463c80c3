//! Reads `.beam` files, decides which functions a program can reach, and translates those to SSA.
//!
//! This is the only crate that knows BEAM's opcodes, and the runtime's loader uses it too. It does
//! no I/O: modules come through a [`ModuleSource`]. It is internal to joist and changes without
//! notice.

#![forbid(unsafe_code)]
#![cfg_attr(not(feature = "reach"), allow(dead_code))]

mod beam;
mod error;
mod natives;
#[cfg(feature = "reach")]
mod reach;
#[cfg(feature = "reach")]
mod request;
mod translate;

pub use beam::{Beam, Container, decode_term};
pub use error::{BeamError, Error};
pub use natives::Natives;
#[cfg(feature = "reach")]
pub use reach::{Chains, Link, Opening, Outcome, Reached, Reason, Warning, WarningKind, reach};
#[cfg(feature = "reach")]
pub use request::{Keep, Location, ModuleSource, Provenance, Request, World};
pub use translate::{is_stub, native_wrapper, translate_function, translate_module, uses_nifs};
