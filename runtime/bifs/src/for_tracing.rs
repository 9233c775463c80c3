//! What tracing shares with the natives.

pub use crate::erlang::identifiers::unique_integer;
pub use crate::erlang::system_info::TRACE_CONTROL_WORD;
pub use crate::erlang::time::unique_microsecond;
pub use crate::ets::match_spec::trace::{Dialect, ProcessAction, Subject, Verdict, compile};
pub use crate::support::time_terms::timestamp;
