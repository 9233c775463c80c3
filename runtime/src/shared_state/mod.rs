//! Persistent terms, atomics and counters.

mod atomics;
mod counters;
mod persistent;
