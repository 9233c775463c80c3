//! The tag bytes of the external term format.

pub const VERSION: u8 = 131;

pub const RECORD: u8 = 67;
pub const FLOAT: u8 = 70;
pub const BITS: u8 = 77;
pub const COMPRESSED: u8 = 80;
pub const PID: u8 = 88;
pub const NARROW_PORT: u8 = 89;
pub const REFERENCE: u8 = 90;
pub const BYTE: u8 = 97;
pub const INTEGER: u8 = 98;
pub const FLOAT_TEXT: u8 = 99;
pub const LATIN1_ATOM: u8 = 100;
pub const OLDEST_REFERENCE: u8 = 101;
pub const OLD_PORT: u8 = 102;
pub const OLD_PID: u8 = 103;
pub const SHORT_TUPLE: u8 = 104;
pub const TUPLE: u8 = 105;
pub const NIL: u8 = 106;
pub const STRING: u8 = 107;
pub const LIST: u8 = 108;
pub const BINARY: u8 = 109;
pub const SHORT_BIG: u8 = 110;
pub const BIG: u8 = 111;
pub const LOCAL_FUN: u8 = 112;
pub const EXTERNAL_FUN: u8 = 113;
pub const OLD_REFERENCE: u8 = 114;
pub const SHORT_LATIN1_ATOM: u8 = 115;
pub const MAP: u8 = 116;
pub const ATOM: u8 = 118;
pub const SHORT_ATOM: u8 = 119;
pub const PORT: u8 = 120;
pub const LOCAL: u8 = 121;

/// The length of the text after [`FLOAT_TEXT`], which is padded with zeros.
pub const FLOAT_TEXT_BYTES: usize = 31;
