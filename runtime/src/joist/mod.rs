//! The natives of the module `joist`, by subject.

mod records;
mod environment;
mod files;
mod halt;
mod signals;
mod standard_streams;
mod subprocesses;
