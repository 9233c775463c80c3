//! The natives of the module `joist`, by subject.

mod environment;
mod files;
mod halt;
pub mod host;
mod program;
mod records;
mod signals;
mod standard_streams;
mod subprocesses;
