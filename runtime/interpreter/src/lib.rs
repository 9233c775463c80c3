//! Runs [bytecode](joist_abi::bytecode). The interpreter is one more code pointer, on the same
//! frames and continuations as generated code, so nothing else in the runtime knows of it.
//!
//! Like generated code, it calls the runtime through the services and natives of `joist-abi`.

// Unsafe code is confined to the modules that allow it.
#![deny(unsafe_code)]

mod constants;
#[allow(unsafe_code)]
mod function;
#[allow(unsafe_code)]
mod link;
#[allow(unsafe_code)]
mod machine;
#[allow(unsafe_code)]
mod operands;
#[allow(unsafe_code)]
mod run;
mod sites;
#[allow(unsafe_code)]
mod stored;

pub use self::constants::leak_constant;
pub use self::function::{CompiledBinding, Function, Lambda, Link};
pub use self::link::{Lifetime, Linked};
pub use self::stored::Stored;
