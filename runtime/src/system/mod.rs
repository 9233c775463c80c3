//! What a program can ask about the system as a whole, which is one node that is never connected.

mod identifiers;
mod info;
mod node;
mod statistics;

pub use self::info::built_with;
