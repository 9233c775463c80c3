//! Erlang terms, the heaps that hold them, and the garbage collector. It knows nothing of
//! processes.
//!
//! Safe code cannot corrupt a heap, because the types say where each term lies:
//!
//! - [`Term<'p>`] may be stored on the [`Heap<'p>`] with the same lifetime, and on no other heap
//!   that is collected. `Term<'static>` is an immediate or a literal, and may be stored anywhere.
//! - [`Foreign`] lies somewhere else, such as in a table or a message. It can be read and copied.
//! - [`OwnedTerm`] has its own memory, and is how a term outlives a native or changes threads.
//!
//! The one exception is OTP's own: calling a fun that was forged, as [`Heap::fun`] says.

// Unsafe code is confined to the modules that allow it.
#![deny(unsafe_code)]

pub mod atom;
#[allow(unsafe_code)]
pub mod code;
mod compare;
pub mod encoding;
mod failure;
pub mod field;
mod hash;
#[allow(unsafe_code)]
pub mod heap;
pub mod map;
mod node;
pub mod number;
pub mod pace;
mod print;
#[allow(unsafe_code)]
pub mod reductions;
#[allow(unsafe_code)]
mod repr;
pub mod stripe;
pub mod testing;
#[cfg(test)]
#[allow(unsafe_code)]
mod tests;

pub use joist_abi::term::Kind;

pub use self::atom::Atom;
pub use self::failure::{Class, Failure, OrBadarg};
pub use self::heap::Heap;
pub use self::node::Node;
pub use self::repr::layout::{NONE, WORD_BYTES};
pub use self::repr::*;

/// What nearly all code that handles terms needs.
pub mod prelude {
    pub use crate::{
        Atom, Bits, Class, Failure, Foreign, Heap, Kind, ListBuilder, OrBadarg, OwnedTerm, Term,
        atom, scratch_heap,
    };
}
