//! `joist doctor`: what a build would find on this machine.

use std::path::Path;
use std::process::Command;

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::options::BackendName;
use crate::otp::Otp;
use crate::report::{self, Reporter};
use crate::target::HOST;
use crate::{build, files, link, tool};

/// Installs nothing. It fails if OTP or the linker is missing.
pub(crate) fn run(otp: Option<&Path>, linker: Option<&Path>) -> Result<()> {
    let cache = Cache::open();
    let mut missing = Vec::new();
    let mut required = |found: Result<String>| {
        found.unwrap_or_else(|error| {
            missing.push(error);
            "not found".into()
        })
    };
    let otp = Otp::find(otp, false, &cache, Reporter::default())
        .map(|otp| format!("{} in {}", otp.version(), otp.root().display()));
    let backend = |name| match build::backend(name) {
        Ok((_, version)) => version,
        Err(error) => format!("not built in: {}", error.remedy().unwrap_or_default()),
    };
    let mut rows = vec![
        ("joist", format!("{} for {}", env!("CARGO_PKG_VERSION"), *HOST)),
        ("OTP", required(otp)),
        ("linker", required(describe_linker(linker))),
        ("cranelift", backend(BackendName::Cranelift)),
        ("llvm", backend(BackendName::Llvm)),
        ("cache", describe_cache(&cache)),
    ];
    for name in ["rebar3", "mix", "gleam"] {
        let absent = "not found; only its own projects need it".into();
        rows.push((name, tool::find(name).map_or(absent, |path| path.display().to_string())));
    }
    let lines = rows.iter().map(|(name, state)| format!("{name:10} {state}\n"));
    files::print(lines.collect::<String>())?;
    Error::all(missing)
}

fn describe_linker(given: Option<&Path>) -> Result<String> {
    let mut command = Command::new(link::c_compiler(&HOST, given)?);
    let version = tool::run(command.arg("--version"), "the linker", link::NO_LINKER)?;
    let faster = link::faster_linker(&HOST).filter(|_| given.is_none());
    let with = faster.map(|(name, _)| format!(", with {name}")).unwrap_or_default();
    Ok(format!("{}{with}", version.lines().next().unwrap_or_default()))
}

fn describe_cache(cache: &Cache) -> String {
    let Some(folder) = cache.folder() else { return "none: set JOIST_CACHE or HOME".into() };
    let (entries, bytes) = cache.usage();
    let access = if cache.is_writable() { "" } else { ", read-only" };
    format!("{}, {entries} entries, {}{access}", folder.display(), report::size(bytes))
}
