//! Decompresses frames from input that arrives in pieces.
//!
//! `rusty_zstd` takes all that it is given, and waits for the rest of a block of any size. Since a
//! stream that ends early is no error, it would pass a damaged header in silence. So this follows
//! the frames and blocks too, and gives it at most one block at a time.

use rusty_zstd::{DecompressOptions, Decompressor, Dictionary};

use super::{Error, header};

const BLOCK_HEADER_BYTES: usize = 3;
const CHECKSUM_BYTES: u64 = 4;
const RUN_LENGTH_BLOCK: u32 = 1;
const SCRATCH_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expecting {
    FrameHeader,
    BlockHeader,
    /// The checksum counts as part of the last block.
    Block {
        left: u64,
        is_last: bool,
    },
    Skipped {
        left: u64,
    },
}

pub struct Decoder {
    decompressor: Decompressor,
    expecting: Expecting,
    /// What has come of a header.
    header: Vec<u8>,
    max_block_bytes: u64,
    has_checksum: bool,
    /// How much more output the frame's header allows.
    allowed: u64,
    scratch: Vec<u8>,
}

impl Decoder {
    pub fn new(window_max: u64, dictionary: Option<&Dictionary>) -> Self {
        let options = DecompressOptions { window_max, force_ignore_checksum: false };
        let mut decompressor = Decompressor::with_options(options);
        dictionary.into_iter().for_each(|it| decompressor.set_dictionary(it.clone()));
        Self {
            decompressor,
            expecting: Expecting::FrameHeader,
            header: Vec::new(),
            max_block_bytes: 0,
            has_checksum: false,
            allowed: 0,
            scratch: vec![0; SCRATCH_BYTES],
        }
    }

    pub fn is_between_frames(&self) -> bool {
        self.expecting == Expecting::FrameHeader && self.header.is_empty()
    }

    /// Takes some of the input, which must not be empty, and returns how much.
    pub fn step(&mut self, input: &[u8], output: &mut Vec<u8>) -> Result<usize, Error> {
        let taken = match &mut self.expecting {
            Expecting::FrameHeader | Expecting::BlockHeader => 1,
            Expecting::Block { left, .. } | Expecting::Skipped { left } => {
                let taken = (*left).min(input.len() as u64);
                *left -= taken;
                taken as usize
            }
        };
        match self.expecting {
            Expecting::FrameHeader => self.read_frame_header(input[0], output)?,
            Expecting::BlockHeader => self.read_block_header(input[0], output)?,
            Expecting::Block { .. } => self.feed(&input[..taken], output)?,
            Expecting::Skipped { .. } => {}
        }
        self.expecting = match self.expecting {
            Expecting::Block { left: 0, is_last: false } => Expecting::BlockHeader,
            Expecting::Block { left: 0, .. } | Expecting::Skipped { left: 0 } => {
                Expecting::FrameHeader
            }
            unfinished => unfinished,
        };
        Ok(taken)
    }

    fn read_frame_header(&mut self, byte: u8, output: &mut Vec<u8>) -> Result<(), Error> {
        self.header.push(byte);
        let frame = match header::parse(&self.header) {
            Err(Error::WrongSize) => return Ok(()),
            parsed => parsed?,
        };
        let bytes = std::mem::take(&mut self.header);
        if header::may_begin_skippable_frame(&bytes) {
            self.expecting = Expecting::Skipped { left: frame.content_size.unwrap_or(0) };
            return Ok(());
        }
        self.max_block_bytes = header::max_block_bytes(&frame);
        self.has_checksum = frame.checksum;
        self.allowed = frame.content_size.unwrap_or(u64::MAX);
        self.expecting = Expecting::BlockHeader;
        self.feed(&bytes, output)
    }

    fn read_block_header(&mut self, byte: u8, output: &mut Vec<u8>) -> Result<(), Error> {
        self.header.push(byte);
        let Some(&[low, middle, high]) = self.header.first_chunk::<BLOCK_HEADER_BYTES>() else {
            return Ok(());
        };
        self.header.clear();
        let fields = u32::from_le_bytes([low, middle, high, 0]);
        let (is_last, kind, size) = (fields & 1 == 1, (fields >> 1) & 3, u64::from(fields >> 3));
        if size > self.max_block_bytes {
            return Err(Error::Corruption);
        }
        let payload = if kind == RUN_LENGTH_BLOCK { 1 } else { size };
        let trailer = if is_last && self.has_checksum { CHECKSUM_BYTES } else { 0 };
        self.expecting = Expecting::Block { left: payload + trailer, is_last };
        self.feed(&[low, middle, high], output)
    }

    fn feed(&mut self, mut input: &[u8], output: &mut Vec<u8>) -> Result<(), Error> {
        loop {
            let status = self.decompressor.stream(input, &mut self.scratch, false)?;
            let produced = status.output_produced;
            self.allowed = self.allowed.checked_sub(produced as u64).ok_or(Error::Corruption)?;
            output.extend_from_slice(&self.scratch[..produced]);
            if produced < self.scratch.len() {
                return Ok(());
            }
            input = &[];
        }
    }
}

impl From<rusty_zstd::Error> for Error {
    fn from(error: rusty_zstd::Error) -> Self {
        use rusty_zstd::Error as Cause;
        match error {
            Cause::BadMagic | Cause::TrailingBytes => Self::UnknownFrame,
            Cause::ReservedBitSet => Self::UnsupportedFrame,
            Cause::WindowTooLarge => Self::WindowTooLarge,
            Cause::ChecksumMismatch => Self::Checksum,
            Cause::DictionaryNeeded { .. } | Cause::DictionaryMismatch { .. } => {
                Self::WrongDictionary
            }
            _ => Self::Corruption,
        }
    }
}
