//! Reads big-endian fields from bytes that may be cut short or hostile.

use std::io::Read;

use crate::BeamError;

/// The most bytes that a file, or anything compressed inside it, may have.
pub const MAX_BYTES: usize = 64 << 20;

pub(crate) struct Cursor<'a> {
    bytes: &'a [u8],
    position: usize,
    /// What is being read, for messages.
    subject: &'static str,
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8], subject: &'static str) -> Self {
        Self { bytes, position: 0, subject }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn is_at_end(&self) -> bool {
        self.position == self.bytes.len()
    }

    pub fn damaged(&self, problem: &str) -> BeamError {
        BeamError::Damaged(format!("{} {problem}", self.subject))
    }

    fn cut_short(&self) -> BeamError {
        self.damaged("is cut short")
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], BeamError> {
        let taken = self.bytes[self.position..].get(..length).ok_or_else(|| self.cut_short())?;
        self.position += length;
        Ok(taken)
    }

    pub fn take_rest(&mut self) -> &'a [u8] {
        let start = std::mem::replace(&mut self.position, self.bytes.len());
        &self.bytes[start..]
    }

    pub fn array<const LENGTH: usize>(&mut self) -> Result<[u8; LENGTH], BeamError> {
        let mut array = [0; LENGTH];
        array.copy_from_slice(self.take(LENGTH)?);
        Ok(array)
    }

    pub fn u8(&mut self) -> Result<u8, BeamError> {
        if self.position == self.bytes.len() {
            return Err(self.cut_short());
        }
        self.position += 1;
        Ok(self.bytes[self.position - 1])
    }

    pub fn u16(&mut self) -> Result<u16, BeamError> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, BeamError> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn i64(&mut self) -> Result<i64, BeamError> {
        self.array().map(i64::from_be_bytes)
    }

    /// A 32-bit number of things that follow, each of at least a byte.
    pub fn count(&mut self) -> Result<usize, BeamError> {
        let count = self.u32()?;
        self.plausible(count.into())
    }

    /// Checks a count before anything is allocated for it.
    pub fn plausible(&self, count: u64) -> Result<usize, BeamError> {
        if count > (self.bytes.len() - self.position) as u64 {
            return Err(self.cut_short());
        }
        Ok(count as usize)
    }
}

pub(crate) fn too_large(subject: &str) -> BeamError {
    BeamError::Limit(format!("{subject} has more than {} MiB", MAX_BYTES >> 20))
}

pub(crate) fn inflate(decoder: impl Read, subject: &str) -> Result<Vec<u8>, BeamError> {
    let mut bytes = Vec::new();
    match decoder.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes) {
        Ok(length) if length > MAX_BYTES => Err(too_large(subject)),
        Ok(_) => Ok(bytes),
        Err(cause) => Err(BeamError::Damaged(format!("{subject} does not inflate: {cause}"))),
    }
}
