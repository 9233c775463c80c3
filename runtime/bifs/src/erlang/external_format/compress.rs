//! The compressed form: the size of an encoded term, and then that term as a zlib stream.

use joist_term::pace::{Pace, WORK_PER_BREAK};
use zlib_rs::DeflateFlush;

use super::tag;
use crate::zlib::{Compressor, Decompressor};

/// The version, the tag and the size.
const PREFIX: usize = 6;
const STEP_BYTES: usize = 1 << 14;
const WINDOW_BITS: i32 = 15;
const MEMORY_LEVEL: i32 = 8;

/// Compresses a whole encoding. `None` if that would make it longer.
pub(super) async fn pack(pace: &Pace, plain: &[u8], level: i32) -> Option<Vec<u8>> {
    let mut input = &plain[1..];
    let mut packed = vec![tag::VERSION, tag::COMPRESSED];
    packed.extend(u32::try_from(input.len()).ok()?.to_be_bytes());
    // Yield first: creating a compressor is too costly for an attempt that may be repeated.
    pace.spend(WORK_PER_BREAK).await;
    let mut compressor = Compressor::new(level, WINDOW_BITS, MEMORY_LEVEL, 0)?;
    let mut buffer = vec![0; STEP_BYTES];
    while !compressor.has_ended() {
        let piece = &input[..input.len().min(STEP_BYTES)];
        let is_last = piece.len() == input.len();
        let flush = if is_last { DeflateFlush::Finish } else { DeflateFlush::NoFlush };
        let step = compressor.step(piece, &mut buffer, flush).ok()?;
        input = &input[step.consumed..];
        packed.extend_from_slice(&buffer[..step.produced]);
        if packed.len() > plain.len() {
            return None;
        }
        pace.spend(4 * step.consumed).await;
    }
    Some(packed)
}

/// The encoded term without its version byte, and the number of input bytes used. Memory grows with
/// the actual output, never with the size that the header claims.
pub(super) async fn unpack(pace: &Pace, packed: &[u8]) -> Option<(Vec<u8>, usize)> {
    let ([_, _, size @ ..], mut input) = packed.split_first_chunk::<PREFIX>()?;
    let size = u32::from_be_bytes(*size) as usize;
    pace.spend(WORK_PER_BREAK).await;
    let mut decompressor = Decompressor::new(WINDOW_BITS)?;
    let mut plain = Vec::new();
    while !decompressor.has_ended() {
        let filled = plain.len();
        let room = (size - filled).saturating_add(1).min(STEP_BYTES);
        plain.try_reserve(room).ok()?;
        plain.resize(filled + room, 0);
        let step = decompressor.step(input, &mut plain[filled..]).ok()?;
        plain.truncate(filled + step.produced);
        input = &input[step.consumed..];
        if step.consumed + step.produced == 0 || plain.len() > size {
            return None;
        }
        pace.spend(step.produced).await;
    }
    (plain.len() == size).then(|| (plain, packed.len() - input.len()))
}
