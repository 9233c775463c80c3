//! The file as a set of named chunks.

use std::ops::Range;

use flate2::bufread::GzDecoder;
use md5::{Digest, Md5};

use super::cursor::{Cursor, MAX_BYTES, inflate, too_large};
use crate::BeamError;

const GZIP_MAGIC: [u8; 2] = [0x1F, 0x8B];
const HEADER_BYTES: usize = 12;
const MAX_CHUNKS: usize = 1024;

pub struct Container {
    bytes: Vec<u8>,
    chunks: Vec<([u8; 4], Range<usize>)>,
}

impl Container {
    /// The file may be gzip-compressed.
    pub fn parse(mut bytes: Vec<u8>) -> Result<Self, BeamError> {
        if bytes.len() > MAX_BYTES {
            return Err(too_large("the file"));
        }
        if bytes.starts_with(&GZIP_MAGIC) {
            bytes = inflate(GzDecoder::new(&bytes[..]), "the file")?;
        }
        if !bytes.starts_with(b"FOR1") || bytes.get(8..HEADER_BYTES) != Some(b"BEAM") {
            return Err(BeamError::NotBeam);
        }
        let mut file = Cursor::new(&bytes[4..], "the file");
        let length = file.count()?;
        let mut form = Cursor::new(file.take(length)?, "a chunk");
        form.take(4)?;
        let mut chunks = Vec::new();
        while !form.is_at_end() {
            if chunks.len() == MAX_CHUNKS {
                return Err(BeamError::Limit(format!("it has more than {MAX_CHUNKS} chunks")));
            }
            let name = form.array()?;
            let length = form.count()?;
            let start = form.position() + HEADER_BYTES - 4;
            form.take(length.next_multiple_of(4))?;
            chunks.push((name, start..start + length));
        }
        Ok(Self { bytes, chunks })
    }

    pub fn chunk(&self, name: &str) -> Option<&[u8]> {
        let (_, range) = self.chunks.iter().find(|chunk| chunk.0 == name.as_bytes())?;
        Some(&self.bytes[range.clone()])
    }

    /// The file with only the chunks whose names are wanted.
    pub fn only(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Vec<u8> {
        let mut form = b"BEAM".to_vec();
        for (name, range) in self.chunks.iter().filter(|chunk| is_wanted(&chunk.0)) {
            form.extend([*name, (range.len() as u32).to_be_bytes()].as_flattened());
            form.extend(&self.bytes[range.clone()]);
            form.resize(form.len().next_multiple_of(4), 0);
        }
        [b"FOR1", &(form.len() as u32).to_be_bytes()[..], &form].concat()
    }

    /// A digest of all that loading the file shows: its code, its lines and its `module_info`.
    pub fn digest(&self) -> [u8; 16] {
        let mut digest = Md5::new_with_prefix(self.md5());
        for name in ["Line", "Attr", "CInf"] {
            digest.update(self.chunk(name).unwrap_or_default());
        }
        digest.finalize().into()
    }

    pub(super) fn required(&self, name: &str) -> Result<&[u8], BeamError> {
        self.chunk(name).ok_or_else(|| BeamError::Damaged(format!("it has no {name} chunk")))
    }

    /// What `module_info(md5)` gives: a digest of the chunks that decide what the code does.
    pub fn md5(&self) -> [u8; 16] {
        let names =
            ["AtU8", "Code", "StrT", "ImpT", "ExpT", "FunT", "LitT", "Meta", "Recs", "DbgB"];
        let mut digest = Md5::new();
        for name in names {
            let chunk = self.chunk(name).unwrap_or_default();
            match chunk.split_at_checked(4) {
                // Each lambda ends in a checksum that was itself taken from the digest.
                Some((count, lambdas)) if name == "FunT" => {
                    digest.update(count);
                    for lambda in lambdas.chunks_exact(24) {
                        digest.update(&lambda[..20]);
                        digest.update([0; 4]);
                    }
                }
                _ => digest.update(chunk),
            }
        }
        digest.finalize().into()
    }
}
