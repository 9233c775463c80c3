//! joist's Cranelift backend.
