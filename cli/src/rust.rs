//! What joist takes from the Rust toolchain of this machine: standard libraries, musl and lld.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use target_lexicon::Triple;

use crate::error::{Error, Result};
use crate::target::HOST;
use crate::{files, tool};

pub(crate) const NO_RUST: &str = concat!(
    "install Rust ",
    env!("CARGO_PKG_RUST_VERSION"),
    " or later, or use a release archive of joist, which has the runtimes"
);

/// Where a target's libraries are, or would be. Cargo heeds the same variable.
fn library_folder(target: &Triple) -> Result<PathBuf> {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--print", "target-libdir", "--target", &target.to_string()]);
    // A project's own folder may pin a toolchain, which Cargo will not see from the cache.
    rustc.current_dir("/").stderr(Stdio::null());
    Ok(tool::run(&mut rustc, "the Rust compiler", NO_RUST)?.trim_end().into())
}

pub(crate) fn standard_library(target: &Triple) -> Result<PathBuf> {
    let folder = library_folder(target)?;
    let files = files::list(&folder).unwrap_or_default();
    if files.iter().any(|file| files::name(file).starts_with("libstd-")) {
        return Ok(folder);
    }
    let problem = format!("Rust's standard library for {target} is not installed");
    Err(Error::fault(problem, format!("run `rustup target add {target}`")))
}

/// The folder of the C library that comes with the standard library.
pub(crate) fn c_library(target: &Triple) -> Result<PathBuf> {
    Ok(standard_library(target)?.join("self-contained"))
}

/// One of lld's names in the toolchain that built joist, which takes no process to find.
pub(crate) fn known_lld(name: &str) -> Option<PathBuf> {
    Some(Path::new(env!("JOIST_RUST_LINKERS")).join(name)).filter(|path| path.exists())
}

/// The same in this machine's toolchain.
pub(crate) fn installed_lld(name: &str) -> Option<PathBuf> {
    let linkers = library_folder(&HOST).ok()?.with_file_name("bin/gcc-ld");
    Some(linkers.join(name)).filter(|path| path.exists())
}
