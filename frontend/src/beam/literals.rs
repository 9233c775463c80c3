//! The literal table. Each literal is decoded when code first uses it.

use std::ops::Range;
use std::sync::OnceLock;

use flate2::bufread::ZlibDecoder;
use joist_ir::Constant;

use super::budget::{Budget, ITEM_WORK};
use super::cursor::{Cursor, inflate};
use super::term::decode_within;
use super::{Lazy, force};
use crate::BeamError;

const SUBJECT: &str = "the literal table";

#[derive(Default)]
pub(super) struct Literals {
    bytes: Vec<u8>,
    entries: Vec<(Range<usize>, Lazy<Constant>)>,
}

impl Literals {
    pub fn parse(chunk: &[u8], budget: &Budget) -> Result<Self, BeamError> {
        let mut header = Cursor::new(chunk, SUBJECT);
        // The size after inflating, or 0 since OTP 28, which does not compress.
        let bytes = match header.u32()? {
            0 => header.take_rest().to_vec(),
            _ => inflate(ZlibDecoder::new(header.take_rest()), SUBJECT)?,
        };
        let mut cursor = Cursor::new(&bytes, SUBJECT);
        let mut entries = Vec::new();
        for _ in 0..cursor.count()? {
            budget.spend(ITEM_WORK)?;
            let length = cursor.count()?;
            let start = cursor.position();
            cursor.take(length)?;
            entries.push((start..start + length, OnceLock::new()));
        }
        Ok(Self { bytes, entries })
    }

    /// Those that can be decoded.
    pub fn all(&self, budget: &Budget) -> impl Iterator<Item = &Constant> {
        (0..self.entries.len() as u32).filter_map(move |index| self.get(index, budget).ok())
    }

    pub fn encoded_bytes(&self, index: u32) -> Result<usize, BeamError> {
        Ok(super::entry(&self.entries, index, "literal")?.0.len())
    }

    pub fn get(&self, index: u32, budget: &Budget) -> Result<&Constant, BeamError> {
        let (range, decoded) = super::entry(&self.entries, index, "literal")?;
        force(decoded, || decode_within(&self.bytes[range.clone()], budget))
    }
}
