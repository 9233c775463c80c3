//! The `joist` command as a user meets it.

mod bad_input;
mod cache;
mod crypto;
mod damage;
mod inputs;
mod nifs;
mod open_world;
mod outputs;
mod profiles;
mod projects;
mod releases;
mod sandbox;
mod start_options;
mod targets;
mod tools;
mod tracing;
mod unpacking;
