//! Unicode and iolists.

mod checksums;
mod encoding;
mod gathered;
pub mod iodata;
mod iolist_natives;
pub mod unicode;

pub use self::encoding::{Decoded, Encoding};
