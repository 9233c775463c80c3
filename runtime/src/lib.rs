//! The runtime that joist links into every program.
//!
//! It has no Rust interface: generated code reaches it through the symbols that `joist-abi` names.
//! It knows no IR and no BEAM opcode.

#![cfg(feature = "implementation")]

mod actor;
mod atom;
mod atomics;
mod binary;
mod bits;
mod call;
mod counters;
mod erlang;
mod erts_debug;
mod ets;
mod exception;
mod flags;
mod heap;
mod host;
mod file;
mod io_module;
mod joist;
mod lists;
mod map;
mod maps;
mod math;
mod native;
mod number;
mod os;
mod paced;
mod persistent_term;
mod prelude;
mod prim_buffer;
mod prim_file;
mod prim_inet;
mod process;
mod program;
mod re;
mod records;
mod reductions;
mod scheduler;
mod services;
mod startup;
mod string;
mod striped;
mod support;
mod sync;
mod term;
mod time;
mod unicode;
mod zlib;

#[global_allocator]
static ALLOCATOR: joist_sys::allocator::Allocator = joist_sys::allocator::Allocator;
