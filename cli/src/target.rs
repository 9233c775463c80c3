//! The machines that joist makes executables for, and `joist targets`.

use std::sync::LazyLock;

use target_lexicon::{BinaryFormat, Environment, OperatingSystem, Triple};

use crate::cache::Cache;
use crate::error::{Error, Result};
use crate::files;
use crate::link::Linker;
use crate::report::Reporter;
use crate::runtime::cross;

pub(crate) static HOST: LazyLock<Triple> =
    LazyLock::new(|| env!("JOIST_HOST").parse().expect("Cranelift runs on this target"));

/// The targets that need no flag but `--target`.
const SUPPORTED: [&str; 7] = [
    "x86_64-unknown-linux-gnu",
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-gnu",
    "aarch64-unknown-linux-musl",
    "x86_64-pc-windows-gnu",
    "aarch64-apple-darwin",
    "x86_64-apple-darwin",
];

/// What decides how a target's executables are linked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum System {
    /// Linux with a shared C library.
    Glibc,
    Musl,
    Windows,
    Macos,
}

impl System {
    pub fn of(target: &Triple) -> Result<Self> {
        let is_musl = target.environment.to_string().starts_with("musl");
        match (target.binary_format, target.operating_system, target.environment) {
            (_, OperatingSystem::Linux, _) => Ok(if is_musl { Self::Musl } else { Self::Glibc }),
            (_, OperatingSystem::Windows, Environment::Gnu) => Ok(Self::Windows),
            (BinaryFormat::Macho, ..) => Ok(Self::Macos),
            _ => Err(Error::fault(
                format!("joist cannot link an executable for {target}"),
                "choose one that `joist targets` lists, or use --emit obj",
            )),
        }
    }
}

pub(crate) fn check_supported(target: &Triple) -> Result<()> {
    if SUPPORTED.contains(&target.to_string().as_str()) {
        return Ok(());
    }
    Err(Error::fault(
        format!("this joist has no runtime library for {target}"),
        "choose one that `joist targets` lists, give one with --runtime, or use --emit obj",
    ))
}

/// Whether this machine's kernel and processor are the target's.
pub(crate) fn runs_here(target: &Triple) -> bool {
    (target.architecture, target.operating_system) == (HOST.architecture, HOST.operating_system)
}

/// Prints each target with what a build for it lacks here.
pub(crate) fn list() -> Result<()> {
    let cache = Cache::open();
    let mut table = String::new();
    for name in SUPPORTED {
        let target: Triple = name.parse().expect("the list is well formed");
        let is_built = target == *HOST || cross::find(&target, &cache).is_some();
        let problems = [
            if is_built { None } else { cross::check_tools(&target, &cache).err() },
            Linker::find(&target, None).err(),
        ];
        let mut notes = Vec::from_iter(
            problems
                .iter()
                .flatten()
                .map(|problem| format!("{problem}: {}", problem.remedy().unwrap_or_default())),
        );
        if notes.is_empty() {
            notes.push(match is_built {
                true if target == *HOST => "ready (this machine)".into(),
                true => "ready".into(),
                false => "ready; the first build compiles its runtime".into(),
            });
        }
        table += &format!("{name:28}{}\n", notes.join(&format!("\n{:28}", "")));
    }
    files::print(table)
}

/// Builds the runtime of each target that has none yet, and prints the folder that holds it.
pub(crate) fn prepare(targets: &[Triple]) -> Result<()> {
    let cache = Cache::open();
    targets.iter().try_for_each(check_supported)?;
    targets.iter().try_for_each(|target| {
        let folder = cross::find_or_build(target, &cache, Reporter::default(), false)?;
        files::print(format!("{}\n", folder.display()))
    })
}
