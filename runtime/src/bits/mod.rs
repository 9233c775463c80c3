//! The bit syntax and the natives on binaries.
