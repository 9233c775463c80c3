//! The virtual machine beneath compiled code: processes, their frames and signals, timers and
//! schedulers, and the services that generated code calls.
//!
//! It implements no Erlang library. Other crates declare natives with [`natives!`], and each native
//! sees its process through an [`Env`].

// Unsafe code is confined to the modules that allow it.
#![deny(unsafe_code)]

pub mod actor;
#[allow(unsafe_code)]
pub mod code;
#[allow(unsafe_code)]
mod env;
#[allow(unsafe_code)]
pub mod exception;
pub mod flags;
#[allow(unsafe_code)]
pub mod native;
#[allow(unsafe_code)]
mod process;
pub mod scheduler;
#[allow(unsafe_code)]
mod services;
#[allow(unsafe_code)]
pub mod striped;
mod sync;
pub mod testing;
pub mod time;
pub mod trace;

pub use self::env::Env;

/// What nearly every native needs.
pub mod prelude {
    pub use joist_term::prelude::*;

    pub use crate::native::{NativeResult, Step, StepResult};
    pub use crate::{Env, natives};
}
