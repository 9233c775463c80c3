//! The natives of `joist`, which the runtime's own Erlang modules call.

mod environment;
mod files;
mod halt;
mod signals;
mod standard_streams;
mod subprocesses;
