//! The linker's arguments for Linux.

use std::ffi::OsString;

use joist_abi::symbol::{MAIN, NEVER_UNWINDS};
use target_lexicon::Architecture;

use super::{Job, Linker};
use crate::error::Result;
use crate::{files, rust};

/// The start-up code and the C library, which lie beside a runtime that joist has built.
pub(crate) const MUSL_FILES: [&str; 4] = ["crt1.o", "crti.o", "libc.a", "crtn.o"];

/// What Rust's standard library names of an unwinder, after `_Unwind_`. The runtime never unwinds,
/// and GCC's unwinder would need glibc 2.35.
const UNWINDER: &str = "Backtrace FindEnclosingFunction GetCFA GetDataRelBase GetIP GetIPInfo \
     GetLanguageSpecificData GetRegionStart GetTextRelBase Resume SetGR SetIP";

fn common_options(job: &Job) -> Vec<OsString> {
    let main = format!("--undefined={MAIN} --defsym=main={MAIN}");
    job.options(main.split(' ').chain(["--gc-sections", "-znoexecstack", "-zrelro", "-znow"]))
}

fn without_unwinder(job: &Job) -> Vec<OsString> {
    let aliases = UNWINDER.split(' ').map(|it| format!("--defsym=_Unwind_{it}={NEVER_UNWINDS}"));
    job.options(aliases.chain([format!("--undefined={NEVER_UNWINDS}")]))
}

pub(super) fn with_glibc(job: &Job) -> Result<Vec<OsString>> {
    let mut arguments = [common_options(job), job.inputs().into()].concat();
    // Only for these processors is the code of every backend known to be position-independent.
    let can_move =
        matches!(job.target.architecture, Architecture::X86_64 | Architecture::Aarch64(_));
    arguments.push(if can_move && !job.is_static { "-pie" } else { "-no-pie" }.into());
    let flags = "-static-libgcc -Wl,--as-needed -lm -lpthread -ldl";
    arguments.extend(flags.split(' ').map(Into::into));
    // The static glibc unwinds a thread that exits.
    arguments.extend(if job.is_static { vec!["-static".into()] } else { without_unwinder(job) });
    if !job.exports.is_empty() {
        let list = format!("{{ {}; }};", job.exports.join("; "));
        files::write(&job.folder.join("exported"), list)?;
        let kept = job.exports.iter().map(|name| format!("-Wl,-u,{name}\n"));
        files::write(&job.folder.join("exports"), kept.collect::<String>())?;
        arguments.extend(["@exports", "-Wl,--dynamic-list=exported"].map(Into::into));
    }
    Ok(arguments)
}

pub(super) fn with_musl(job: &Job) -> Result<Vec<OsString>> {
    let mut arguments = [common_options(job), without_unwinder(job)].concat();
    arguments.push("-static".into());
    if let Linker::Compiler(_) = job.linker {
        return Ok([arguments, vec!["-no-pie".into()], job.inputs().into()].concat());
    }
    let beside = files::folder_of(&job.runtime);
    let folder = match MUSL_FILES.iter().all(|name| beside.join(name).is_file()) {
        true => beside.into(),
        false => rust::c_library(job.target)?,
    };
    let [start, prologue, library, epilogue] = MUSL_FILES.map(|name| folder.join(name).into());
    arguments.extend([start, prologue, "--start-group".into()]);
    arguments.extend(job.inputs());
    arguments.extend([library, "--end-group".into(), epilogue]);
    Ok(arguments)
}

/// Profilers need the names of code alone, and those of data take a twentieth of an executable.
/// No linker option tells the two apart. The runtime's names are a third shorter demangled.
/// `None` if it is not ELF that can be rewritten.
pub(super) fn with_short_symbols(executable: &[u8]) -> Option<Vec<u8>> {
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
