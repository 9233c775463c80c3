//! The runtime that joist links into every program.
//!
//! It has no Rust interface: generated code reaches it through the symbols that `joist-abi` names.
//! It knows no IR and no BEAM opcode.

#![cfg(feature = "implementation")]

mod actor;
mod atom;
mod bits;
mod call;
mod collections;
mod ets;
mod exception;
mod external;
mod flags;
mod heap;
mod host;
mod io;
mod map;
mod native;
mod natives;
mod number;
mod paced;
mod portable_hash;
mod prelude;
mod process;
mod program;
mod re;
mod records;
mod reductions;
mod scheduler;
mod shared_state;
mod startup;
mod striped;
mod sync;
mod system;
mod term;
mod text;
mod time;
mod zlib;

#[global_allocator]
static ALLOCATOR: joist_sys::allocator::Allocator = joist_sys::allocator::Allocator;
