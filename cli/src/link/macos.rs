//! The linker's arguments for macOS.
//!
//! All that a program takes from the system is in one library. Without an SDK, joist describes that
//! library to the linker itself: it has whatever the runtime and the program leave undefined.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use joist_abi::symbol::MAIN;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol};
use target_lexicon::Architecture;

use super::{Job, Linker};
use crate::error::{Error, Result};
use crate::files;

/// The first release for Apple's own processors.
const OLDEST_MACOS: &str = "11.0";

pub(super) fn arguments(job: &Job) -> Result<Vec<OsString>> {
    let exported = Vec::from_iter(job.exports.iter().map(|name| format!("_{name}")));
    files::write(&job.folder.join("exported"), exported.join("\n") + "\n__mh_execute_header")?;
    let entry = format!("-e _{MAIN} -dead_strip -exported_symbols_list exported -adhoc_codesign");
    let kept = exported.iter().flat_map(|name| ["-u", name]);
    let options = job.options(entry.split(' ').chain(kept));
    let mut arguments = [options, job.inputs().into()].concat();
    if let Linker::Compiler(_) = job.linker {
        arguments.push(format!("-mmacosx-version-min={OLDEST_MACOS}").into());
        return Ok(arguments);
    }
    let processor = match job.target.architecture {
        Architecture::Aarch64(_) => "arm64",
        _ => "x86_64",
    };
    let machine = ["-arch", processor, "-platform_version", "macos", OLDEST_MACOS, OLDEST_MACOS];
    arguments.extend(job.options(machine));
    arguments.push(system_library(job, processor)?.into());
    Ok(arguments)
}

/// A text-based stub of `libSystem`: that of the SDK in `SDKROOT`, or one that is made here.
fn system_library(job: &Job, processor: &str) -> Result<PathBuf> {
    if let Some(sdk) = std::env::var_os("SDKROOT").filter(|sdk| !sdk.is_empty()) {
        return files::absolute(&PathBuf::from(sdk).join("usr/lib/libSystem.tbd"));
    }
    let runtime = std::fs::read(&job.runtime).map_err(Error::io("read", &job.runtime))?;
    let unreadable = |_| Error::in_file(&job.runtime, "is not a library for macOS", "rebuild it");
    let names = imports(job, &runtime).map_err(unreadable)?;
    let names = Vec::from_iter(names.iter().map(|name| format!("'{name}'"))).join(", ");
    let stub = format!(
        "--- !tapi-tbd\ntbd-version: 4\ntargets: [ {processor}-macos ]\n\
         install-name: '/usr/lib/libSystem.B.dylib'\n\
         exports:\n  - targets: [ {processor}-macos ]\n    symbols: [ {names} ]\n...\n"
    );
    files::write(&job.folder.join("libSystem.tbd"), stub).map(|()| "libSystem.tbd".into())
}

/// The symbols that the runtime and the objects name, and that none of them defines.
fn imports<'a>(job: &'a Job, runtime: &'a [u8]) -> object::Result<BTreeSet<&'a str>> {
    let members = ArchiveFile::parse(runtime)?.members().map(|member| member?.data(runtime));
    let objects = job.objects.iter().map(|object| Ok(&object.bytes[..]));
    // The linker itself adds calls of these two.
    let mut named = BTreeSet::from(["dyld_stub_binder", "__tlv_bootstrap"]);
    let mut defined = BTreeSet::new();
    for bytes in members.chain(objects) {
        for symbol in object::File::parse(bytes?)?.symbols().filter(|symbol| !symbol.is_local()) {
            if symbol.is_undefined() { &mut named } else { &mut defined }.insert(symbol.name()?);
        }
    }
    // One of joist's own, or of the linker's, must not be taken for the system's.
    let is_own = |name: &str| name.starts_with("_joist") || name.starts_with("segment$");
    named.retain(|name| !defined.contains(name) && !is_own(name));
    Ok(named)
}
