//! The code registry: which modules and functions the program has, and calls through it.

pub(crate) mod call;
mod cell;
pub mod files;
pub mod instrument;
mod lambda;
mod left_out;
mod lookup;
pub mod profile;
pub mod program;
mod registry;
mod stubs;
pub mod usage;

use joist_term::{Atom, atom};

pub use self::cell::ExportCell;
pub use self::lambda::absent_lambda_entry;
pub use self::left_out::report_left_out;
pub use self::lookup::find_entry;
pub use self::registry::{Compiled, FoundLambda, LambdaId, Registry, install_registry, registry};

pub const MAX_ARITY: usize = 255;

/// The modules that OTP builds into its virtual machine, without their line numbers.
pub const PRELOADED: [Atom; 22] = [
    atom!("persistent_term"),
    atom!("counters"),
    atom!("atomics"),
    atom!("erts_dirty_process_signal_handler"),
    atom!("erts_trace_cleaner"),
    atom!("erts_literal_area_collector"),
    atom!("erl_tracer"),
    atom!("erts_internal"),
    atom!("erlang"),
    atom!("erl_prim_loader"),
    atom!("prim_zip"),
    atom!("prim_net"),
    atom!("prim_socket"),
    atom!("socket_registry"),
    atom!("zlib"),
    atom!("prim_file"),
    atom!("prim_inet"),
    atom!("prim_eval"),
    atom!("prim_buffer"),
    atom!("init"),
    atom!("erl_init"),
    atom!("erts_code_purger"),
];
