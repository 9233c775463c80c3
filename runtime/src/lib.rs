//! The runtime that joist links into every program.
