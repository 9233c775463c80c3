//! The static library that joist links into every program: `main`, and the C interface for hosts.
//!
//! It has no Rust interface: generated code reaches the runtime through the symbols that
//! `joist-abi` names.

#![cfg(feature = "implementation")]

mod host;
mod startup;

// Generated code reaches these by their symbols alone.
use joist_crypto as _;
use joist_interpreter as _;
use joist_loader as _;
use joist_nif as _;
use joist_sys::allocator::Allocator;
use joist_trace as _;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;
