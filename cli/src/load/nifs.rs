//! Warns of NIFs that the program will not be able to load. It is no error, since a module may do
//! without its library.

use std::collections::BTreeSet;

use joist_frontend::uses_nifs;
use joist_ir::ssa::Program;
use object::{Architecture, BinaryFormat, Object};
use target_lexicon::Triple;

use crate::build::Build;

/// A library of NIFs among the files that the program carries.
struct Library {
    path: String,
    machine: (Architecture, BinaryFormat),
}

impl Library {
    fn read((path, bytes): (&[u8], &[u8])) -> Option<Self> {
        let file = object::File::parse(path.ends_with(b".so").then_some(bytes)?).ok()?;
        let is_init = |export: &object::Export| matches!(export.name(), b"nif_init" | b"_nif_init");
        let path = String::from_utf8_lossy(path.strip_prefix(b"lib/")?).into_owned();
        let machine = (file.architecture(), file.format());
        file.exports().ok()?.iter().any(is_init).then_some(Self { path, machine })
    }

    fn application(&self) -> Option<&str> {
        self.path.split('/').next()
    }

    fn fits(&self, target: &Triple) -> bool {
        use target_lexicon::Architecture as Target;
        let is_mach_o = target.binary_format == target_lexicon::BinaryFormat::Macho;
        is_mach_o == (self.machine.1 == BinaryFormat::MachO)
            && matches!(
                (target.architecture, self.machine.0),
                (Target::X86_64, Architecture::X86_64)
                    | (Target::X86_32(_), Architecture::I386)
                    | (Target::Aarch64(_), Architecture::Aarch64)
                    | (Target::Arm(_), Architecture::Arm)
                    | (Target::Riscv64(_), Architecture::Riscv64)
            )
    }
}

impl Build {
    pub(super) fn check_nifs<'f>(
        &self,
        program: &Program,
        files: impl Iterator<Item = (&'f [u8], &'f [u8])>,
    ) {
        let libraries: Vec<_> = files.filter_map(Library::read).collect();
        if self.options.link_statically {
            let paths = libraries.into_iter().map(|library| library.path);
            return self.warn_of_no_nifs("--static", program, paths);
        }
        // A package may have one for each machine.
        let target = &self.codegen.target;
        let fitting = libraries.iter().filter(|library| library.fits(target));
        let served: BTreeSet<_> = fitting.map(Library::application).collect();
        for library in libraries.iter().filter(|it| !served.contains(&it.application())) {
            let Library { path, machine: (architecture, format) } = library;
            self.reporter.warning(format!(
                "{path} has NIFs for another machine ({architecture:?}, {format:?}) and will not \
                 load; compile it for {target}"
            ));
        }
    }

    /// Names the modules that use NIFs, and these libraries, where a flag rules NIFs out.
    pub(crate) fn warn_of_no_nifs(
        &self,
        flag: &str,
        program: &Program,
        libraries: impl IntoIterator<Item = String>,
    ) {
        let users = program.functions.iter().filter(|function| uses_nifs(function));
        let modules: BTreeSet<_> = users.map(|function| function.name.module.to_string()).collect();
        for name in modules.into_iter().chain(libraries) {
            self.reporter.warning(format!("{name} has NIFs, which will not load with {flag}"));
        }
    }
}
