//! What the functions of `erl_nif.h` share with the natives.

pub use crate::erlang::external_format::{decode_at_once, encode_at_once};
pub use crate::erlang::identifiers::unique_integer;
pub use crate::erlang::phash::phash2_at_once;
pub use crate::erlang::system_info::TAINTS;
pub use crate::erlang::time::unique_microsecond;
pub use crate::erts_debug::internal_state::COUNT_SELECTIONS;
pub use crate::support::environment::VARIABLES;
pub use crate::support::errno::name as errno_name;
pub use crate::support::iodata::to_bytes as iodata_bytes;
pub use crate::support::locale::encode as encode_file_name;
pub use crate::support::poller::{Registration, Watcher};
pub use crate::support::time_terms::timestamp;
pub use crate::support::tracer::CALLBACK as TRACER_CALLBACK;
