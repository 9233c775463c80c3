//! Makes one frame from input that arrives in pieces.
//!
//! `zstd-rs` compresses a range of a buffer into whole blocks, with what precedes it as history. So
//! input is gathered into jobs, and the end of each is kept for the next to refer to.

use std::sync::Arc;

use parking_lot::Mutex;
use zstd_rs::par::Job;
use zstd_rs::{
    CompressionConfig, Compressor, DictionaryFormat, EncoderDictionary, FrameHeader, Xxh64,
};

use super::Error;
use super::parameters::{MIN_WINDOW_LOG, Parameters};

/// The crate's limit.
const MAX_WINDOW_LOG: u32 = 30;
/// The largest that decoders take unless they are told otherwise.
const FAR_WINDOW_LOG: u32 = 27;
const MIN_JOB_BYTES: usize = 128 << 10;
const MAX_JOB_BYTES: usize = 32 << 20;
/// History is indexed anew for each job, so the small job of a flush gets little of it.
const MIN_HISTORY_BYTES: usize = 16 << 10;

pub struct Dictionary {
    parsed: zstd_rs::Dictionary,
    /// It wins over the context's.
    level: Option<i32>,
    /// Its tables for the level that it was last used at.
    prepared: Mutex<Option<Arc<EncoderDictionary>>>,
}

impl Dictionary {
    pub fn new(bytes: &[u8], level: Option<i32>) -> Result<Self, Error> {
        let parsed = zstd_rs::Dictionary::new(bytes, DictionaryFormat::Detect);
        let parsed = parsed.map_err(|_| Error::CorruptDictionary)?;
        Ok(Self { parsed, level, prepared: Mutex::new(None) })
    }

    pub fn id(&self) -> u32 {
        self.parsed.id()
    }

    fn prepared_for(&self, level: i32) -> Option<Arc<EncoderDictionary>> {
        self.prepared.lock().clone().filter(|prepared| prepared.level() == level)
    }

    fn prepare(&self, level: i32) -> Result<Arc<EncoderDictionary>, Error> {
        if let Some(prepared) = self.prepared_for(level) {
            return Ok(prepared);
        }
        let prepared = EncoderDictionary::new(&self.parsed, level);
        let prepared = Arc::new(prepared.map_err(|_| Error::CorruptDictionary)?);
        *self.prepared.lock() = Some(prepared.clone());
        Ok(prepared)
    }
}

pub struct Encoder {
    compressor: Compressor,
    /// Both are taken by the first job.
    header: Option<FrameHeader>,
    dictionary: Option<Arc<Dictionary>>,
    checksum: Option<Xxh64>,
    /// How much more input was pledged.
    owed: Option<u64>,
    job_bytes: usize,
    /// History, and from `start` on the next job's input.
    buffer: Vec<u8>,
    start: usize,
}

impl Encoder {
    pub fn new(
        parameters: &Parameters,
        dictionary: Option<Arc<Dictionary>>,
        size: Option<u64>,
    ) -> Result<Self, Error> {
        let level = dictionary.as_ref().and_then(|it| it.level).unwrap_or(parameters.level);
        let level = level.max(zstd_rs::MIN_LEVEL);
        let window_log = window_log(parameters, level, size);
        let config = CompressionConfig { level, window_log, ..CompressionConfig::DEFAULT };
        let content_size = size.filter(|_| parameters.writes_size);
        let named = dictionary.as_ref().filter(|_| parameters.writes_dictionary_id);
        let header = FrameHeader {
            window_size: 1 << window_log,
            content_size,
            dict_id: named.map_or(0, |it| it.id()),
            checksum: parameters.writes_checksum,
            single_segment: content_size.is_some_and(|size| size <= 1 << window_log),
            header_len: 0,
        };
        Ok(Self {
            compressor: Compressor::new(config).map_err(|_| Error::Generic)?,
            header: Some(header),
            dictionary,
            checksum: parameters.writes_checksum.then(|| Xxh64::new(0)),
            owed: size,
            job_bytes: job_bytes(window_log, size),
            buffer: Vec::new(),
            start: 0,
        })
    }

    fn pending(&self) -> usize {
        self.buffer.len() - self.start
    }

    /// How much input it takes before a job must run.
    pub fn room(&self) -> usize {
        self.job_bytes - self.pending()
    }

    pub fn push(&mut self, input: &[u8]) -> Result<(), Error> {
        if let Some(owed) = &mut self.owed {
            *owed = owed.checked_sub(input.len() as u64).ok_or(Error::WrongSize)?;
        }
        self.checksum.iter_mut().for_each(|checksum| checksum.update(input));
        self.buffer.extend_from_slice(input);
        Ok(())
    }

    /// Whether the next job takes no more than about a millisecond.
    pub fn is_quick(&self) -> bool {
        let level = self.compressor.config().level;
        let limit = match level {
            ..=4 => 64 << 10,
            5..=9 => 8 << 10,
            _ => 0,
        };
        self.pending() <= limit
            && self.dictionary.as_ref().is_none_or(|it| it.prepared_for(level).is_some())
    }

    /// Compresses all the input that it has.
    pub fn run_job(&mut self, last: bool, output: &mut Vec<u8>) -> Result<(), Error> {
        if last && self.owed.is_some_and(|owed| owed > 0) {
            return Err(Error::WrongSize);
        }
        if !last && self.pending() == 0 {
            return Ok(());
        }
        let CompressionConfig { level, window_log, .. } = *self.compressor.config();
        let first = self.header.take().inspect(|it| it.write(window_log, output)).is_some();
        let dictionary = self.dictionary.take().map(|it| it.prepare(level)).transpose()?;
        let history = self.start.min(MIN_HISTORY_BYTES.max(self.pending()));
        let source = &self.buffer[self.start - history..];
        let job = Job { start: history, end: source.len(), prefix_start: 0, first, last };
        let compressed = self.compressor.compress_job(source, &job, dictionary.as_deref(), output);
        compressed.map_err(|_| Error::Generic)?;
        if let Some(checksum) = self.checksum.as_ref().filter(|_| last) {
            output.extend((checksum.digest() as u32).to_le_bytes());
        }
        if !last && self.buffer.len() >= 2 * self.job_bytes {
            self.buffer.drain(..self.buffer.len() - self.job_bytes);
        }
        self.start = self.buffer.len();
        Ok(())
    }
}

/// The levels have the reference library's windows, which is what decoders set their limits by.
fn window_log(parameters: &Parameters, level: i32, size: Option<u64>) -> u32 {
    let wanted = match level {
        _ if parameters.window_log != 0 => parameters.window_log.unsigned_abs(),
        _ if parameters.matches_far => FAR_WINDOW_LOG,
        ..=1 => 19,
        2 => 20,
        3..=8 => 21,
        9..=16 => 22,
        17..=19 => 23,
        20 => 25,
        21 => 26,
        22.. => FAR_WINDOW_LOG,
    };
    let needed = size.and_then(u64::checked_next_power_of_two).map_or(u32::MAX, u64::ilog2);
    wanted.min(needed).clamp(MIN_WINDOW_LOG.unsigned_abs(), MAX_WINDOW_LOG)
}

fn job_bytes(window_log: u32, size: Option<u64>) -> usize {
    let window = 1 << window_log;
    let fits = size.is_some_and(|size| size <= window as u64);
    if fits { window } else { window / 4 }.clamp(MIN_JOB_BYTES, MAX_JOB_BYTES)
}
