//! The runtime library of another machine: beside the command, in the cache, or built with Cargo
//! from the sources that joist carries.
//!
//! Each is a folder named after its target and a hash of those sources, so that no joist links the
//! runtime of another. The folder appears by a rename.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use target_lexicon::Triple;

use super::cargo;
use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::report::Reporter;
use crate::target::System;
use crate::{files, link, rust, tool};

/// Each file's path and contents. The folder `wrapper` is the package to build.
static SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The folder of runtimes, both beside the command and in the cache.
pub(crate) const RUNTIMES: &str = "runtimes";

/// How many versions of one target's runtime the cache keeps.
const KEPT_VERSIONS: usize = 3;

fn name(target: &Triple) -> String {
    format!("{target}-{}", env!("JOIST_RUNTIME_BUILD"))
}

pub(crate) fn find(target: &Triple, cache: &Cache) -> Option<PathBuf> {
    let command = std::env::current_exe().and_then(fs::canonicalize).ok();
    let places = [command.as_deref().and_then(Path::parent), cache.folder()];
    let mut folders = places.into_iter().flatten().map(|it| it.join(RUNTIMES).join(name(target)));
    folders.find(|folder| folder.join(cargo::ARCHIVE).is_file())
}

/// Fails by the first thing that building the runtime would lack.
pub(crate) fn check_tools(target: &Triple, cache: &Cache) -> Result<()> {
    if !cache.is_writable() {
        let problem = format!("there is no cache to keep the runtime for {target} in");
        return Err(Error::fault(problem, "set JOIST_CACHE to a folder that can be written"));
    }
    rust::standard_library(target).map(drop)
}

pub(crate) fn find_or_build(
    target: &Triple,
    cache: &Cache,
    reporter: Reporter,
    offline: bool,
) -> Result<PathBuf> {
    if let Some(folder) = find(target, cache) {
        return Ok(folder);
    }
    check_tools(target, cache)?;
    let home = cache.folder().expect("a cache that can be written has a folder").join(RUNTIMES);
    let _lock = cache.lock(RUNTIMES)?;
    if let Some(built_meanwhile) = find(target, cache) {
        return Ok(built_meanwhile);
    }

    let message = format!("the runtime for {target} with cargo; this takes some minutes, once");
    reporter.status("Building", message);
    let work = home.join("build");
    let built = build(target, &work, reporter, offline).and_then(|archive| {
        let folder = home.join(name(target));
        install(target, &archive, &folder).map(|()| folder)
    });
    // It takes hundreds of megabytes, and is of use again only while joist itself is changing.
    if !cfg!(debug_assertions) {
        _ = fs::remove_dir_all(&work);
    }
    remove_old_versions(target, &home);
    built
}

fn build(target: &Triple, work: &Path, reporter: Reporter, offline: bool) -> Result<PathBuf> {
    for (name, bytes) in SOURCES {
        let path = work.join(name);
        cargo::write_if_changed(&path, bytes).map_err(Error::io("write", &path))?;
    }
    let (mut command, archive) = cargo::build(&work.join("wrapper"), &target.to_string());
    // Messages of panics name their files, and a program must not tell where its maker's cache is.
    command.env("CARGO_ENCODED_RUSTFLAGS", format!("--remap-path-prefix={}/=", work.display()));
    command.args(offline.then_some("--offline")).stdout(Stdio::piped());
    if !reporter.quiet {
        command.stderr(Stdio::inherit());
    }
    tool::run(&mut command, "Rust's build tool", rust::NO_RUST).map(|_| archive)
}

fn install(target: &Triple, archive: &Path, folder: &Path) -> Result<()> {
    let mut parts = vec![archive.to_path_buf()];
    if System::of(target)? == System::Musl {
        let from = rust::c_library(target)?;
        parts.extend(link::MUSL_FILES.map(|name| from.join(name)));
    }
    let unfinished = folder.with_file_name("unfinished");
    for leftover in [folder, &unfinished] {
        _ = fs::remove_dir_all(leftover);
    }
    fs::create_dir(&unfinished).map_err(Error::io("make", &unfinished))?;
    for part in parts {
        fs::copy(&part, unfinished.join(files::name(&part))).map_err(Error::io("copy", &part))?;
    }
    fs::rename(&unfinished, folder).map_err(Error::io("write", folder))
}

fn remove_old_versions(target: &Triple, home: &Path) {
    let mut versions = files::list(home).unwrap_or_default();
    versions.retain(|folder| files::name(folder).starts_with(&format!("{target}-")));
    versions.sort_by_key(|folder| Reverse(folder.metadata().and_then(|it| it.modified()).ok()));
    versions.iter().skip(KEPT_VERSIONS).for_each(|folder| _ = fs::remove_dir_all(folder));
}
