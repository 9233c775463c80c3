//! The natives of OTP's `crypto` and `asn1rt_nif`, on pure-Rust crates.
//!
//! This crate reads arguments, chooses an implementation and words errors as OTP does. It holds no
//! primitive. The linker keeps only the families whose natives a program calls, so a table of one
//! family must not point to code of another.

#![forbid(unsafe_code)]

#[macro_use]
mod accelerated;
#[macro_use]
mod call;

mod asn1;
mod bytes;
mod cipher;
mod fault;
mod hash;
mod info;
mod key;
mod mac;
mod number;
mod pbkdf2;
mod random;

mod prelude {
    pub use joist_vm::prelude::*;
    pub use zeroize::Zeroizing;

    pub use crate::call::{Call, Outcome, Text};
    pub use crate::fault::Fault;
}
