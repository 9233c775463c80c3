//! Links objects and the runtime library into an executable, with the system's C compiler.
//!
//! The linker runs in a scratch folder and sees the objects under fixed names, so the same objects
//! give the same bytes.

use std::path::{Path, PathBuf};
use std::process::Command;

use joist_abi::symbol;
use joist_ir::ssa::Program;
use target_lexicon::{BinaryFormat, OperatingSystem};

use crate::build::Build;
use crate::codegen::Object;
use crate::error::{Error, Result};
use crate::{files, tool};

pub(crate) const DEFAULT_LINKER: &str = "cc";
pub(crate) const NO_LINKER: &str =
    "install a C compiler (gcc on Debian, `xcode-select --install` on macOS), or use --linker";

impl Build {
    pub(crate) fn link(&self, program: &Program, objects: &[Object]) -> Result<Vec<u8>> {
        self.reporter.stage("link", || {
            let scratch = files::scratch()?;
            let folder = scratch.path();
            files::write(&folder.join("objects"), write_objects(objects, folder)?.join("\n"))?;
            let runtime = self.runtime.file(folder)?;
            let exports = self.export_flags(program, folder)?;
            let attempt = |choice: &[String]| {
                let mut command = self.c_compiler()?;
                command.current_dir(folder).args(choice).args(["-o", "program", "@objects"]);
                command.arg(&runtime).args(self.link_flags()?).args(exports);
                self.reporter.detail(format!("{command:?}"));
                tool::run(&mut command, "the linker", NO_LINKER)
            };
            // A C compiler may be too old for the faster linker, or not know it at all.
            let faster = self.options.linker.is_none().then(faster_linker).flatten();
            let first = faster.map(|(_, choice)| attempt(&choice));
            let messages = first.and_then(Result::ok).map_or_else(|| attempt(&[]), Ok)?;
            messages.lines().for_each(|line| self.reporter.detail(line));
            let program = folder.join("program");
            let bytes = std::fs::read(&program)
                .map_err(Error::io("read what the linker wrote,", &program))?;
            let trimmed = (!self.options.debug_lines).then(|| with_short_symbols(&bytes));
            Ok(trimmed.flatten().unwrap_or(bytes))
        })
    }

    pub(crate) fn c_compiler(&self) -> Result<Command> {
        Ok(Command::new(match &self.options.linker {
            // A path must still be right from the scratch folder.
            Some(path) if path.components().count() > 1 => files::absolute(path)?,
            Some(name) => name.clone(),
            None => PathBuf::from(DEFAULT_LINKER),
        }))
    }

    /// A library of NIFs finds the functions of `erl_nif.h` in the executable.
    fn export_flags(&self, program: &Program, folder: &Path) -> Result<Option<&'static str>> {
        let can_load =
            program.externals.iter().any(|it| it.name.parts() == ("joist", "load_nif", 5));
        if !can_load || self.options.link_statically {
            return Ok(None);
        }
        let names = self.runtime.nif_interface()?;
        let is_elf = self.codegen.target.binary_format == BinaryFormat::Elf;
        let prefix = if is_elf { "" } else { "_" };
        let mut flags: Vec<_> = names.iter().map(|name| format!("-Wl,-u,{prefix}{name}")).collect();
        if is_elf {
            files::write(&folder.join("exported"), format!("{{ {}; }};", names.join("; ")))?;
            flags.push("-Wl,--dynamic-list=exported".into());
        }
        files::write(&folder.join("exports"), flags.join("\n"))?;
        Ok(Some("@exports"))
    }

    fn link_flags(&self) -> Result<Vec<String>> {
        let (main, target) = (symbol::MAIN, &self.codegen.target);
        let mut flags = match target.binary_format {
            BinaryFormat::Elf => format!(
                "-Wl,--undefined={main},--defsym=main={main},--gc-sections,-z,noexecstack \
                 -static-libgcc -Wl,--as-needed -lm -lpthread -ldl"
            ),
            BinaryFormat::Macho if !self.options.link_statically => {
                format!("-Wl,-u,_{main},-alias,_{main},_main,-dead_strip")
            }
            BinaryFormat::Macho => return Err(Error::Usage("macOS has no --static".into())),
            _ => {
                let problem = format!("joist cannot link an executable for {target}");
                return Err(Error::fault(problem, "use --emit obj"));
            }
        };
        // At a fixed address the static terms need no relocation, which would touch every page.
        if target.operating_system == OperatingSystem::Linux {
            flags += " -no-pie";
        }
        if self.options.link_statically {
            flags += " -static";
        }
        if !self.options.debug_lines {
            flags += " -Wl,-S";
        }
        Ok(flags.split(' ').map(str::to_owned).collect())
    }
}

/// Profilers need the names of code alone, and those of data take a twentieth of an executable.
/// No linker option tells the two apart. The runtime's names are a third shorter demangled.
/// `None` if it is not ELF that can be rewritten.
fn with_short_symbols(executable: &[u8]) -> Option<Vec<u8>> {
    let mut elf = object::build::elf::Builder::read(executable).ok()?;
    for symbol in elf.symbols.iter_mut() {
        symbol.delete = matches!(symbol.st_type(), object::elf::STT_OBJECT | object::elf::STT_FILE)
            || symbol.name.starts_with(b"GCC_except_table");
        if let Some(Ok(name)) = str::from_utf8(&symbol.name).ok().map(rustc_demangle::try_demangle)
        {
            symbol.name = format!("{name:#}").into_bytes().into();
        }
    }
    let mut bytes = Vec::new();
    elf.write(&mut bytes).ok()?;
    Some(bytes)
}

/// Writes the objects into a folder, and gives their names.
pub(crate) fn write_objects(objects: &[Object], folder: &Path) -> Result<Vec<String>> {
    let write = |(number, object): (usize, &Object)| {
        let name = format!("{number}.o");
        files::write(&folder.join(&name), &object.bytes).map(|()| name)
    };
    objects.iter().enumerate().map(write).collect()
}

/// The name of a linker that is faster than the default one, and the flags that choose it.
pub(crate) fn faster_linker() -> Option<(&'static str, Vec<String>)> {
    let with_rust = env!("JOIST_RUST_LINKERS");
    if !cfg!(target_os = "linux") {
        None
    } else if tool::find("ld.lld").is_some() {
        Some(("lld", vec!["-fuse-ld=lld".into()]))
    } else if Path::new(with_rust).join("ld.lld").exists() {
        Some(("Rust's lld", vec![format!("-B{with_rust}"), "-fuse-ld=lld".into()]))
    } else {
        tool::find("ld.gold").map(|_| ("gold", vec!["-fuse-ld=gold".into()]))
    }
}
