//! A module's file as an open program carries it: stripped and compressed, as in a release.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use joist_frontend::{Beam, ModuleSource, Provenance};
use joist_ir::Atom;
use joist_ir::ssa::{Callee, Function, Program};

use crate::build::Build;
use crate::cache::KeyBuilder;
use crate::error::{Error, Result};
use crate::modules::Modules;

/// What running the code and `module_info` need.
const CODE_CHUNKS: [&[u8]; 13] = [
    b"AtU8", b"Code", b"StrT", b"ImpT", b"ExpT", b"FunT", b"LitT", b"Line", b"Attr", b"CInf",
    b"Meta", b"Recs", b"DbgB",
];

/// What tools read: the abstract code, and the names of the private functions.
const DEBUG_CHUNKS: [&[u8]; 2] = [b"Dbgi", b"LocT"];

pub(super) struct Stripped {
    pub digest: [u8; 16],
    pub file: Vec<u8>,
}

/// Whether a tool in the program reads the chunks of `.beam` files, as Dialyzer, xref and meck do.
/// The compilers do so too, but only to word a warning or an error.
pub(super) fn reads_debug_info(program: &Program, modules: &Modules) -> bool {
    let is_tool = |function: &&Function| {
        let (module, text) = (&function.name.module, function.name.module.as_str());
        let application = modules.otp_application(module).map_or("", Atom::as_str);
        let is_elixirs = text.starts_with("elixir_") || text.starts_with("Elixir.");
        modules.provenance(module) == Some(&Provenance::Input)
            || !(is_elixirs || matches!(application, "erts" | "kernel" | "stdlib" | "compiler"))
    };
    let mut callees = program.functions.iter().filter(is_tool).flat_map(Function::calls);
    let reads = |callee: &Callee| {
        callee
            .name()
            .is_some_and(|it| matches!(it.parts(), ("beam_lib", "chunks" | "all_chunks", _)))
    };
    callees.any(reads)
}

impl Build {
    pub(super) fn strip(
        &self,
        modules: &Modules,
        module: &Atom,
        keeps_debug_info: bool,
    ) -> Result<Stripped> {
        let path = modules.file(module).expect("it is a module of the table");
        let bytes = modules.read(module).map_err(Error::io("read", path))?;
        let key = KeyBuilder::default().with((
            CODE_CHUNKS,
            keeps_debug_info,
            blake3::hash(&bytes).as_bytes(),
        ));
        let mut entry = self.cache.get_or_insert_with(key.key(), || {
            let blame =
                |problem| joist_frontend::Error::Beam { file: path.display().to_string(), problem };
            let beam = Beam::parse(bytes).map_err(blame)?;
            let is_wanted = |name: &[u8]| {
                CODE_CHUNKS.contains(&name) || (keeps_debug_info && DEBUG_CHUNKS.contains(&name))
            };
            let mut encoder =
                GzEncoder::new(beam.container().digest().to_vec(), Compression::best());
            let written = encoder.write_all(&beam.container().only(is_wanted));
            written.and_then(|()| encoder.finish()).map_err(Error::io("compress", path))
        })?;
        let file = entry.split_off(size_of::<[u8; 16]>());
        Ok(Stripped { digest: entry.try_into().expect("it was split there"), file })
    }
}
