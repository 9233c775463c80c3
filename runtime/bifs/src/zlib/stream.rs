//! Compressors and decompressors that work in bounded steps.

use zlib_rs::{
    Deflate, DeflateConfig, DeflateError, DeflateFlush, Inflate, InflateError, InflateFlush,
    Status, Strategy,
};

const WINDOW_BYTES: usize = 1 << 15;
const GZIP_OFFSET: i32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The stream is not in a state for this, or a parameter is out of range.
    Stream,
    Data,
    Memory,
}

impl From<DeflateError> for Error {
    fn from(error: DeflateError) -> Self {
        match error {
            DeflateError::StreamError => Self::Stream,
            DeflateError::DataError => Self::Data,
            DeflateError::MemError => Self::Memory,
        }
    }
}

impl From<InflateError> for Error {
    fn from(error: InflateError) -> Self {
        match error {
            InflateError::StreamError => Self::Stream,
            InflateError::DataError | InflateError::NeedDict { .. } => Self::Data,
            InflateError::MemError => Self::Memory,
        }
    }
}

/// What one step did.
pub struct Step {
    pub consumed: usize,
    pub produced: usize,
    /// The checksum of a dictionary, without which the stream cannot go on.
    pub needs_dictionary: Option<u32>,
}

pub struct Compressor {
    stream: Deflate,
    started: bool,
    ended: bool,
}

impl Compressor {
    /// The parameters are zlib's: negative window bits mean no header, and 16 more mean gzip.
    pub fn new(level: i32, window_bits: i32, memory: i32, strategy: i32) -> Option<Self> {
        let valid = matches!(window_bits, -15..=-9 | 8..=15 | 25..=31)
            && matches!((level, memory), (-1..=9, 1..=9));
        let config = DeflateConfig {
            level,
            window_bits,
            mem_level: memory,
            strategy: Strategy::try_from(strategy).ok()?,
            ..DeflateConfig::default()
        };
        valid.then(|| Self {
            stream: Deflate::new_with_config(config),
            started: false,
            ended: false,
        })
    }

    pub fn step(
        &mut self,
        input: &[u8],
        output: &mut [u8],
        flush: DeflateFlush,
    ) -> Result<Step, Error> {
        let (read, written) = (self.stream.total_in(), self.stream.total_out());
        if self.ended && !input.is_empty() {
            return Err(Error::Stream);
        }
        self.started = true;
        self.ended |= self.stream.compress(input, output, flush)? == Status::StreamEnd;
        Ok(Step {
            consumed: (self.stream.total_in() - read) as usize,
            produced: (self.stream.total_out() - written) as usize,
            needs_dictionary: None,
        })
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub(super) fn is_half_done(&self) -> bool {
        self.started && !self.ended
    }

    /// Gives the dictionary's checksum.
    pub(super) fn set_dictionary(&mut self, dictionary: &[u8]) -> Result<u32, Error> {
        if !self.ended {
            self.stream.set_dictionary(dictionary)?;
        }
        Ok(zlib_rs::adler32::adler32(1, dictionary))
    }

    /// The stream must have been flushed.
    pub(super) fn set_level(&mut self, level: i32) -> Result<(), Error> {
        self.stream.set_level(level)?;
        Ok(())
    }

    pub(super) fn reset(&mut self) {
        self.stream.reset();
        (self.started, self.ended) = (false, false);
    }
}

pub struct Decompressor {
    stream: Inflate,
    window_bits: i32,
    ended: bool,
    /// The most recent output. Its last window is the current dictionary.
    history: Vec<u8>,
}

impl Decompressor {
    /// As for [`Compressor::new`]; 32 more window bits accept either header.
    pub fn new(window_bits: i32) -> Option<Self> {
        let valid = match window_bits {
            -15..=-8 => true,
            0..48 => matches!(window_bits % GZIP_OFFSET, 0 | 8..),
            _ => false,
        };
        valid.then(|| Self {
            stream: Inflate::new(window_bits >= 0, window_bits.unsigned_abs() as u8),
            window_bits,
            ended: false,
            history: Vec::new(),
        })
    }

    pub fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Step, Error> {
        let (read, written) = (self.stream.total_in(), self.stream.total_out());
        let mut needs_dictionary = None;
        match self.stream.decompress(input, output, InflateFlush::NoFlush) {
            Ok(status) => self.ended |= status == Status::StreamEnd,
            Err(InflateError::NeedDict { dict_id }) => needs_dictionary = Some(dict_id),
            Err(error) => return Err(error.into()),
        }
        let produced = (self.stream.total_out() - written) as usize;
        self.remember(&output[..produced]);
        Ok(Step { consumed: (self.stream.total_in() - read) as usize, produced, needs_dictionary })
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub(super) fn set_dictionary(&mut self, dictionary: &[u8]) -> Result<(), Error> {
        self.stream.set_dictionary(dictionary)?;
        self.remember(dictionary);
        Ok(())
    }

    pub(super) fn dictionary(&self) -> &[u8] {
        let window = match self.window_bits.abs() % GZIP_OFFSET {
            0 => WINDOW_BYTES,
            bits => 1 << bits,
        };
        &self.history[self.history.len().saturating_sub(window)..]
    }

    /// The library's own reset would forget that the stream is gzip.
    pub(super) fn reset(&mut self) {
        if let Some(fresh) = Self::new(self.window_bits) {
            *self = fresh;
        }
    }

    fn remember(&mut self, bytes: &[u8]) {
        if self.history.len() > 2 * WINDOW_BYTES {
            self.history.drain(..self.history.len() - WINDOW_BYTES);
        }
        self.history.extend_from_slice(&bytes[bytes.len().saturating_sub(WINDOW_BYTES)..]);
    }
}
