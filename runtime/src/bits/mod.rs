//! The bit syntax: building and matching bit strings.

mod build;
mod encoding;
pub mod field;
mod matching;
mod pacing;
mod room;

pub use self::encoding::{Decoded, Encoding};
pub use self::field::Writer;
pub use self::pacing::CHUNK_BYTES;
use crate::prelude::*;

/// Reads the atom `big` or `little`.
pub fn is_little(order: Term<'_>) -> Option<bool> {
    match order {
        atom!("big") => Some(false),
        atom!("little") => Some(true),
        _ => None,
    }
}
