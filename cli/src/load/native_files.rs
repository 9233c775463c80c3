//! Warns of NIFs that the program will not be able to load, and port programs that it will not be
//! able to run. It is no error, since a module may do without them.

use std::collections::BTreeSet;

use joist_frontend::uses_nifs;
use joist_ir::ssa::Program;
use object::{Architecture, BinaryFormat, Object, ObjectKind, ObjectSection};
use target_lexicon::Triple;

use crate::build::Build;
use crate::target::System;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Nifs,
    PortProgram,
}

/// Machine code among the files that the program carries.
struct NativeFile {
    path: String,
    role: Role,
    architecture: Architecture,
    format: BinaryFormat,
    /// The C library whose dynamic loader it names, if it names one.
    c_library: Option<System>,
}

impl NativeFile {
    fn read((path, bytes): (&[u8], &[u8])) -> Option<Self> {
        let path = String::from_utf8_lossy(path.strip_prefix(b"lib/")?).into_owned();
        let file = object::File::parse(bytes).ok()?;
        let is_init = |export: &object::Export| matches!(export.name(), b"nif_init" | b"_nif_init");
        let loader = file.section_by_name(".interp").and_then(|section| section.data().ok());
        let is_library = [".so", ".dll", ".dylib"].iter().any(|ending| path.ends_with(ending));
        // A position-independent executable is of the same kind as a library.
        let is_pie = file.format() == BinaryFormat::Elf && !is_library && file.entry() != 0;
        let role = match file.kind() {
            _ if is_library && file.exports().ok()?.iter().any(is_init) => Role::Nifs,
            ObjectKind::Executable => Role::PortProgram,
            ObjectKind::Dynamic if is_pie && !path.contains(".so.") => Role::PortProgram,
            _ => return None,
        };
        let c_library = loader.map(|name| match String::from_utf8_lossy(name).contains("musl") {
            true => System::Musl,
            false => System::Glibc,
        });
        let (architecture, format) = (file.architecture(), file.format());
        Some(Self { path, role, architecture, format, c_library })
    }

    /// A package may have a file for each machine, so one that fits serves for all of its kind.
    fn kind(&self) -> (Option<&str>, Role) {
        (self.path.split('/').next(), self.role)
    }

    fn fits(&self, target: &Triple, system: System) -> bool {
        use target_lexicon::Architecture as Target;
        let format = match system {
            System::Glibc | System::Musl => BinaryFormat::Elf,
            System::Windows => BinaryFormat::Pe,
            System::Macos => BinaryFormat::MachO,
        };
        format == self.format
            && self.c_library.is_none_or(|needed| needed == system)
            && matches!(
                (target.architecture, self.architecture),
                (Target::X86_64, Architecture::X86_64)
                    | (Target::X86_32(_), Architecture::I386)
                    | (Target::Aarch64(_), Architecture::Aarch64)
                    | (Target::Arm(_), Architecture::Arm)
                    | (Target::Riscv64(_), Architecture::Riscv64)
            )
    }

    fn warning(&self, target: &Triple) -> String {
        let Self { path, architecture, format, .. } = self;
        let needs = match self.c_library {
            Some(System::Musl) => ", musl",
            Some(_) => ", glibc",
            None => "",
        };
        let (what, fate) = match self.role {
            Role::Nifs => ("has NIFs", "load"),
            Role::PortProgram => ("is a program", "run there"),
        };
        format!(
            "{path} {what} for another machine ({architecture:?}, {format:?}{needs}) and will not \
             {fate}; compile it for {target}"
        )
    }
}

impl Build {
    pub(super) fn check_native_files<'f>(
        &self,
        program: &Program,
        files: impl Iterator<Item = (&'f [u8], &'f [u8])>,
    ) {
        let target = &self.codegen.target;
        let Ok(system) = System::of(target) else { return };
        let mut files: Vec<_> = files.filter_map(NativeFile::read).collect();
        if let Some(obstacle) = self.obstacle_to_nifs() {
            let libraries = files.extract_if(.., |file| file.role == Role::Nifs);
            self.warn_of_no_nifs(obstacle, program, libraries.map(|library| library.path));
        }
        let fitting = files.iter().filter(|file| file.fits(target, system));
        let served: BTreeSet<_> = fitting.map(NativeFile::kind).collect();
        for file in files.iter().filter(|file| !served.contains(&file.kind())) {
            self.reporter.warning(file.warning(target));
        }
    }

    /// Names the modules that use NIFs, and these libraries, where a flag or the target rules NIFs
    /// out.
    pub(crate) fn warn_of_no_nifs(
        &self,
        obstacle: &str,
        program: &Program,
        libraries: impl IntoIterator<Item = String>,
    ) {
        let users = program.functions.iter().filter(|function| uses_nifs(function));
        let modules: BTreeSet<_> = users.map(|function| function.name.module.to_string()).collect();
        for name in modules.into_iter().chain(libraries) {
            self.reporter.warning(format!("{name} has NIFs, which will not load {obstacle}"));
        }
    }
}
