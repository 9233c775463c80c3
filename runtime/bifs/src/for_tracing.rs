//! What tracing shares with the natives.

pub use crate::erlang::seq_trace::set as set_sequential_token;
pub use crate::erlang::system_info::TRACE_CONTROL_WORD;
pub use crate::erlang::system_monitor;
pub use crate::ets::match_spec::Program;
pub use crate::ets::match_spec::trace::{Dialect, ProcessAction, Subject, Verdict};
pub use crate::support::time_terms::Stamp;
pub use crate::support::tracer::Tracer;
