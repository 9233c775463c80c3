//! RSA.

mod encryption;
mod keys;
mod options;
mod padding;
mod signature;

pub use self::encryption::crypt;
pub use self::signature::{sign, verify};
