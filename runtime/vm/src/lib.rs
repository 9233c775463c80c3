//! The virtual machine beneath compiled code: processes, their frames and signals, timers and
//! schedulers, and the services that generated code calls.
//!
//! It implements no Erlang library. Other crates declare natives with [`natives!`], and each native
//! sees its process through an [`Env`].

pub mod actor;
pub mod code;
mod env;
pub mod exception;
pub mod flags;
pub mod native;
pub mod node;
mod process;
pub mod scheduler;
mod services;
pub mod striped;
mod sync;
pub mod testing;
pub mod time;

pub use self::env::Env;

/// What nearly every native needs.
pub mod prelude {
    pub use joist_term::prelude::*;

    pub use crate::native::{NativeResult, Step, StepResult};
    pub use crate::{Env, natives};
}
