//! Hooks for the conformance suites. None changes what a program means, and each is off by default.

pub(crate) mod frame_log;
pub(crate) mod migration;
pub mod stress;
