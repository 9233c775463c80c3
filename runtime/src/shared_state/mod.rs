//! Persistent terms, atomics and counters.
