//! A module's file as an open program carries it: stripped and compressed, as in a release.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use joist_frontend::Beam;
use joist_ir::ssa::{Callee, Function};
use joist_ir::{Constant, FunctionName};

use crate::build::Build;
use crate::cache::KeyBuilder;
use crate::error::{Error, Result};

/// What running the code and `module_info` need.
const CODE_CHUNKS: [&[u8]; 13] = [
    b"AtU8", b"Code", b"StrT", b"ImpT", b"ExpT", b"FunT", b"LitT", b"Line", b"Attr", b"CInf",
    b"Meta", b"Recs", b"DbgB",
];

/// What only tools read: the abstract code and the names of the private functions.
const DEBUG_CHUNKS: [&[u8]; 2] = [b"Dbgi", b"LocT"];

pub(super) struct Stripped {
    pub digest: [u8; 16],
    pub file: Vec<u8>,
}

/// The chunks to carry. Some are there only if one of the `tools` reads them, as Dialyzer, xref and
/// meck do.
pub(super) fn chunks<'p>(tools: impl Iterator<Item = &'p Function>) -> BTreeSet<&'static [u8]> {
    let read_by = |callee: &FunctionName| -> &[&'static [u8]] {
        match callee.parts() {
            ("beam_lib", "chunks" | "all_chunks", _) | ("Elixir.Code.Typespec", _, _) => {
                &DEBUG_CHUNKS
            }
            ("code", "get_doc", _) | ("Elixir.Code", "fetch_docs", _) => &[b"Docs"],
            _ => &[],
        }
    };
    let mut chunks = BTreeSet::from(CODE_CHUNKS);
    for function in tools {
        chunks.extend(function.calls().filter_map(Callee::name).flat_map(read_by));
        for constant in function.constants() {
            constant.walk(&mut |part| {
                if let Constant::ExternalFun(name) = part {
                    chunks.extend(read_by(name));
                }
            });
        }
    }
    chunks
}

impl Build {
    pub(super) fn strip(
        &self,
        path: &Path,
        contents: io::Result<Vec<u8>>,
        chunks: &BTreeSet<&[u8]>,
    ) -> Result<Stripped> {
        let bytes = contents.map_err(Error::io("read", path))?;
        let key = KeyBuilder::default().with((chunks, blake3::hash(&bytes).as_bytes()));
        let mut entry = self.cache.get_or_insert_with(key.key(), || {
            let blame =
                |problem| joist_frontend::Error::Beam { file: path.display().to_string(), problem };
            let beam = Beam::parse(bytes).map_err(blame)?;
            let is_wanted = |name: &[u8]| chunks.contains(name);
            let mut encoder =
                GzEncoder::new(beam.container().digest().to_vec(), Compression::best());
            let written = encoder.write_all(&beam.container().only(is_wanted));
            written.and_then(|()| encoder.finish()).map_err(Error::io("compress", path))
        })?;
        let file = entry.split_off(size_of::<[u8; 16]>());
        Ok(Stripped { digest: entry.try_into().expect("it was split there"), file })
    }
}
