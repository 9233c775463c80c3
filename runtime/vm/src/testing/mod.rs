//! Hooks for the conformance suites. None changes what a program means, and each is off by default.

#[allow(unsafe_code)]
pub(crate) mod frame_log;
#[allow(unsafe_code)]
pub(crate) mod migration;
pub mod stress;
