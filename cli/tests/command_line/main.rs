//! The `joist` command as a user meets it.

mod bad_input;
mod cache;
mod inputs;
mod outputs;
mod sandbox;
mod tools;
