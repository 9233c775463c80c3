//! Code that the natives of several modules share. It declares no native.

pub mod binaries;
pub mod float_text;
pub mod identifier;
pub mod integer_text;
pub mod iodata;
pub mod packet;
pub mod records;
