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
mod erlang;
mod ets;
mod exception;
mod external;
mod file;
mod flags;
mod heap;
mod host;
mod joist;
mod map;
mod native;
mod natives;
mod number;
mod os;
mod paced;
mod portable_hash;
mod prelude;
mod prim_buffer;
mod prim_file;
mod prim_inet;
mod process;
mod program;
mod records;
mod reductions;
mod regex;
mod scheduler;
mod shared_state;
mod startup;
mod striped;
mod support;
mod sync;
mod term;
mod text;
mod time;
mod zlib;

#[global_allocator]
static ALLOCATOR: joist_sys::allocator::Allocator = joist_sys::allocator::Allocator;
