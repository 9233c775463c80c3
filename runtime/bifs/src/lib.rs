//! The natives, arranged by Erlang module: `ets:lookup/2` is in `ets/lookup.rs`.
//!
//! `erts_internal` goes with `erlang`, and `support` has what several modules share. A native sees
//! its process only as an [`Env`](joist_vm::Env), and the system only through `joist-sys`. Nothing
//! lists the natives: each is a symbol, and the linker keeps those that a program calls.

#![forbid(unsafe_code)]

mod atomics;
mod binary;
mod counters;
mod distribution;
mod erlang;
mod error_logger;
mod erts_debug;
mod ets;
mod file;
pub mod for_nifs;
pub mod for_tracing;
mod io;
mod joist;
mod lists;
mod maps;
mod math;
mod os;
mod persistent_term;
mod prim_buffer;
mod prim_file;
mod prim_inet;
mod prim_socket;
mod prim_tty;
mod re;
mod records;
mod string;
mod support;
mod unicode;
mod zlib;
mod zstd;

use joist_vm::prelude;

// What natives in other crates share.
pub use self::support::iodata;

// What the start and the end of a program need.
pub use self::erlang::halt;
pub use self::joist::host;
pub use self::support::locale::decode_argument;
pub use self::support::signals::leave_to_host as leave_signals_to_host;
