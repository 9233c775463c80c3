//! Reads the headers of frames and dictionaries, as RFC 8878 lays them out.

use joist_term::map;
use zstd_rs::FrameHeader;

use super::Error;
use super::parameters::MAX_WINDOW_LOG;
use crate::prelude::*;
use crate::support::iodata;

const FRAME_MAGIC: [u8; 4] = 0xFD2F_B528_u32.to_le_bytes();
const DICTIONARY_MAGIC: [u8; 4] = 0xEC30_A437_u32.to_le_bytes();
/// The low four bits of its first byte may be anything.
const SKIPPABLE_MAGIC: [u8; 4] = 0x184D_2A50_u32.to_le_bytes();
const VARIANT_BITS: u8 = 0x0F;
const MAX_BLOCK_BYTES: u64 = 128 << 10;

natives! {
    leaf "zstd" "get_frame_header_nif" 1 => describe;
    leaf "zstd" "getDictId_fromFrame_nif" 1 => |env, data| {
        let header = parse(&iodata::to_bytes(data).or_badarg()?);
        Ok(env.integer(header.map_or(0, |header| header.dict_id)))
    };
    leaf "zstd" "getDictId_fromDict_nif" 1 => |env, data| {
        let bytes = iodata::to_bytes(data).or_badarg()?;
        Ok(env.integer(bytes.strip_prefix(&DICTIONARY_MAGIC).and_then(number).unwrap_or(0)))
    };
}

fn number(bytes: &[u8]) -> Option<u32> {
    bytes.first_chunk().copied().map(u32::from_le_bytes)
}

pub fn may_begin_skippable_frame(bytes: &[u8]) -> bool {
    let masks = [!VARIANT_BITS, !0, !0, !0];
    bytes.iter().zip(masks).zip(SKIPPABLE_MAGIC).all(|((byte, mask), magic)| byte & mask == magic)
}

/// Whether the bytes agree with a magic number, as far as they go.
fn may_begin_frame(bytes: &[u8]) -> bool {
    bytes.iter().zip(FRAME_MAGIC).all(|(&byte, magic)| byte == magic)
        || may_begin_skippable_frame(bytes)
}

pub fn max_block_bytes(header: &FrameHeader) -> u64 {
    header.window_size.min(MAX_BLOCK_BYTES)
}

/// The error is `WrongSize` if the header is not all there.
pub fn parse(bytes: &[u8]) -> Result<FrameHeader, Error> {
    if !may_begin_frame(bytes) {
        return Err(Error::UnknownFrame);
    }
    if may_begin_skippable_frame(bytes) {
        let size = bytes.get(SKIPPABLE_MAGIC.len()..).and_then(number).ok_or(Error::WrongSize)?;
        return Ok(FrameHeader {
            window_size: 0,
            content_size: Some(size.into()),
            dict_id: (bytes[0] & VARIANT_BITS).into(),
            checksum: false,
            single_segment: false,
            header_len: SKIPPABLE_MAGIC.len() + size_of_val(&size),
        });
    }
    match FrameHeader::parse(bytes) {
        Ok(it) if !it.single_segment && it.window_size >= 2 << MAX_WINDOW_LOG => {
            Err(Error::WindowTooLarge)
        }
        Ok(header) => Ok(header),
        Err(zstd_rs::Error::Truncated) => Err(Error::WrongSize),
        Err(_) => Err(Error::UnsupportedFrame),
    }
}

fn describe<'p>(env: Env<'p>, data: Term<'p>) -> NativeResult<'p> {
    let bytes = iodata::to_bytes(data).or_badarg()?;
    let header = parse(&bytes).map_err(|error| error.raise(env))?;
    let is_skippable = may_begin_skippable_frame(&bytes);
    let kind = if is_skippable { atom!("ZSTD_skippableFrame") } else { atom!("ZSTD_frame") };
    let size = header.content_size.map_or(atom!("undefined"), |size| env.integer(size));
    let fields = [
        (atom!("frameContentSize"), size),
        (atom!("windowSize"), env.integer(header.window_size)),
        (atom!("blockSizeMax"), env.integer(max_block_bytes(&header))),
        (atom!("frameType"), kind),
        (atom!("headerSize"), env.integer(header.header_len)),
        (atom!("dictID"), env.integer(header.dict_id)),
        (atom!("checksumFlag"), header.checksum.into()),
    ];
    Ok(env.tuple(&[atom!("ok"), map::from_pairs(env.heap(), &fields)]))
}
